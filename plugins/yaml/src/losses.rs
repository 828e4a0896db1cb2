//! Text that YAML takes for syntax, such as the `#36` in `summary: mended in #36`.

use std::ops::Range;

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::{Options, parse};

const MAX_NAMED_LOSSES: usize = 10;

/// A key or a value as it is written, and what lies between it and the next.
#[derive(Default)]
struct Scalar {
    range: Range<usize>,
    /// Its text, if it is neither quoted nor a block.
    plain: Option<String>,
    /// Punctuation, comments, anchors and tags.
    after: Range<usize>,
}

/// An empty one comes first, for what precedes the others. None if the text is not YAML.
fn scalars(text: &str) -> Option<Vec<Scalar>> {
    let (mut scalars, mut last) = (Vec::new(), Scalar::default());
    for event in Parser::new_from_str(text) {
        let (Event::Scalar(value, style, ..), span) = event.ok()? else { continue };
        let (range, is_plain) = (span.byte_range()?, style == ScalarStyle::Plain);
        // A value that is left out has an event too.
        let is_written =
            !is_plain || text.get(range.clone())?.chars().next() == value.chars().next();
        if is_written && !range.is_empty() && range.start >= last.range.end {
            scalars.push(Scalar { after: last.range.end..range.start, ..last });
            last = Scalar { range, plain: is_plain.then(|| value.into_owned()), after: 0..0 };
        }
    }
    scalars.push(Scalar { after: last.range.end..text.len(), ..last });
    Some(scalars)
}

/// What a plain scalar means, if that is not the text itself.
fn typed(plain: &str) -> Option<Value> {
    let options = Options { max_scalar_bytes: 100, underscored_numbers_as_strings: true };
    let is_one_word = plain.len() < 100 && !plain.contains(' ');
    let value = is_one_word.then(|| parse(plain, options).ok()).flatten();
    value.filter(|value| value.is_number() || value.is_boolean() || value.is_null())
}

/// Quotes each value that ends in what YAML would read as a comment, if `is_text` says so of what
/// follows the `#`. The value must be plain text, or start with the `#`.
pub fn quote_hash_words(text: &str, is_text: impl Fn(&str) -> bool) -> String {
    let (mut continued, mut whole) = (Vec::new(), Vec::new());
    for Scalar { range, plain, after } in scalars(text).unwrap_or_default() {
        let mut start = after.start;
        for line in text[after.clone()].split_inclusive('\n') {
            let (written, line_start) = (line.trim_end(), start);
            start += line.len();
            let Some((before, _)) = written.split_once('#').filter(|(_, rest)| is_text(rest))
            else {
                continue;
            };
            let end = line_start + written.len();
            if before.trim_end().ends_with([':', '-']) {
                whole.push((line_start + before.len()..end, written[before.len()..].to_owned()));
            } else if let Some(plain) = &plain
                && line_start == after.start
                && before.trim().is_empty()
                && typed(plain).is_none()
            {
                continued.push((range.start..end, format!("{plain}{written}")));
            }
        }
    }
    // In `key: #note`, the value may be on the next line, and the note a real comment.
    let candidates = [[&continued[..], &whole[..]].concat(), continued];
    let mut quoted = candidates.into_iter().map(|values| with_quoted(text, values));
    quoted.find(|quoted| quoted == text || scalars(quoted).is_some()).unwrap_or_else(|| text.into())
}

fn with_quoted(text: &str, mut values: Vec<(Range<usize>, String)>) -> String {
    values.sort_by_key(|(range, _)| range.start);
    let (mut quoted, mut done) = (String::new(), 0);
    for (range, value) in values {
        quoted += &format!("{}{}", &text[done..range.start], Value::from(value));
        done = range.end;
    }
    quoted + &text[done..]
}

/// The parts of a text that its value lacks: comments, tags, anchors that nothing refers to, and
/// numbers that come back in another spelling.
pub fn losses(text: &str) -> Vec<&str> {
    let (mut lost, mut aliases) = (Vec::new(), Vec::new());
    for Scalar { range, plain, after } in scalars(text).unwrap_or_default() {
        let written = &text[range];
        let number = plain.as_deref().and_then(typed).filter(Value::is_number);
        if number.map(|number| number.to_string()).is_some_and(|spelled| spelled != written) {
            lost.push(written);
        }
        for (number, line) in text[after].lines().enumerate() {
            let (syntax, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
            for word in syntax.split([' ', '\t', '[', ']', '{', '}', ',']) {
                match word.as_bytes() {
                    [b'*', ..] => aliases.push(&word[1..]),
                    [b'!', b'!', ..] if word != "!!null" => {}
                    [b'!' | b'&', ..] => lost.push(word),
                    _ => {}
                }
            }
            let stands_alone = syntax.trim().is_empty() && (number > 0 || written.is_empty());
            let is_ruler = comment.chars().all(|c| c.is_ascii_punctuation() || c.is_whitespace());
            if !(comment.is_empty() || stands_alone && is_ruler) {
                lost.push(comment.trim_end());
            }
        }
    }
    aliases.sort_unstable();
    lost.retain(|part| {
        part.strip_prefix('&').is_none_or(|name| aliases.binary_search(&name).is_err())
    });
    lost
}

/// A sentence for the caller whose text has these losses, if it has any.
pub fn loss_warning(losses: &[impl AsRef<str>]) -> Option<String> {
    let quote = |part: &_| format!("`{:.200}`", AsRef::<str>::as_ref(part));
    let mut named: Vec<String> = losses.iter().take(MAX_NAMED_LOSSES).map(quote).collect();
    if losses.len() > MAX_NAMED_LOSSES {
        named.push(format!("and {} more", losses.len() - MAX_NAMED_LOSSES));
    }
    (!named.is_empty()).then(|| {
        format!(
            "YAML drops or respells these parts, as comments, tags or numbers: {}. To keep one as \
             it is written, put its whole value in double quotes.",
            named.join(", ")
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_with_a_hash_stays_in_its_value() {
        for (text, expected) in [
            ("a: mended in #36 last week\r\nb: 1", "a: \"mended in #36 last week\"\r\nb: 1"),
            (
                "- é \"x\" #1\n- #2 too\n- b: #fff",
                "- \"é \\\"x\\\" #1\"\n- \"#2 too\"\n- b: \"#fff\"",
            ),
            ("a: one\n  two #3", "a: \"one two #3\""),
            ("see #4", "\"see #4\""),
            ("a: #note\n  b: see #5", "a: #note\n  b: \"see #5\""),
        ] {
            assert_eq!(quote_hash_words(text, |rest| !rest.starts_with(' ')), expected);
        }
        for text in ["a: b # note", "port: 80 #usual", "#top\na: |\n  x #1\nb: 'y #2'", "{a: x #1"]
        {
            assert_eq!(quote_hash_words(text, |rest| !rest.starts_with(' ')), text);
        }
    }

    #[test]
    fn each_part_that_a_value_lacks_is_found() {
        for (text, expected) in [
            ("# Title\na: PR # 36\nb:\n####\nc: 'x' #7", &["# Title", "# 36", "#7"][..]),
            ("a: C #\nb: what #?\nc: !!null d", &["#", "#?", "!!null"]),
            ("a: !important call\nb: &more text", &["!important", "&more"]),
            ("a: 1.10\nb: +4912\nc: [1e3, 1.5, 007, 2]", &["1.10", "+4912", "1e3"]),
            ("a: &x [1]\nb: *x\nc: !!str d\ne: |\n  # kept\nf: \"g\\n #h\"\ni: ~\nj: C#", &[]),
        ] {
            assert_eq!(losses(text), expected, "{text}");
        }
    }
}
