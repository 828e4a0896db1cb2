//! From text to the terms that are indexed and searched. No text ever meets a query parser.
//!
//! An identifier counts whole and in its parts, without case, accents or English endings. Chinese,
//! Japanese and Korean count by characters and pairs of them, which needs no dictionary.

use std::borrow::Cow;
use std::collections::HashMap;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are hashes or encoded data.
const MAX_WORD_BYTES: usize = 80;
const REMEMBERED_WORDS: usize = 50_000;

/// Terms with a space after each.
#[derive(Debug, Default, Clone)]
pub(crate) struct Terms {
    pub text: String,
    /// How many words they stand for.
    pub length: u32,
}

impl Terms {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator(' ')
    }

    fn push(&mut self, term: &str) {
        self.text.extend([term, " "]);
    }
}

#[derive(Default)]
pub(crate) struct Analyzer {
    /// Code repeats its words, and stemming is the slow part.
    known: HashMap<Box<str>, Terms>,
}

impl Analyzer {
    pub fn terms(&mut self, text: &str) -> Terms {
        let mut terms = Terms::default();
        for word in words(&fold(text)) {
            if !self.known.contains_key(word) {
                if self.known.len() == REMEMBERED_WORDS {
                    self.known.clear();
                }
                self.known.insert(word.into(), of_word(word));
            }
            let known = &self.known[word];
            terms.text.push_str(&known.text);
            terms.length += known.length;
        }
        terms
    }
}

/// Runs of signs such as `>>>` or `?.`, by their first three. They serve queries that have no word.
pub(crate) fn operators(text: &str) -> impl Iterator<Item = &str> {
    let is_sign = |c: char| {
        matches!(
            c,
            '<' | '>'
                | '='
                | '!'
                | '&'
                | '|'
                | '+'
                | '?'
                | '.'
                | ':'
                | '@'
                | '%'
                | '^'
                | '~'
                | '-'
                | '$'
        )
    };
    text.split(move |c| !is_sign(c)).filter(|run| run.len() > 1).map(|run| &run[..run.len().min(3)])
}

/// Runs of letters, digits and underscores, which also end where the script changes to or from CJK.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_inside =
        |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii() && is_combining_mark(c);
    let runs = text.split(move |c| !is_inside(c));
    let by_script = runs.flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let script = is_cjk(rest.chars().next()?);
            let (word, after) =
                rest.split_at(rest.find(|c| is_cjk(c) != script).unwrap_or(rest.len()));
            rest = after;
            Some(word)
        })
    });
    by_script.filter(|word| word.len() <= MAX_WORD_BYTES || word.starts_with(is_cjk))
}

/// One spelling for what a user would type alike: without accents, and in NFKC.
pub(crate) fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let plain = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc();
    plain.collect::<String>().replace('ß', "ss").into()
}

/// The one term for a name as a whole: `codeBlocks`, `code_blocks` and `codeblock` share it.
pub(crate) fn whole(name: &str) -> String {
    Stemmer::new(Algorithm::English).stem(&symbol(name)).into_owned()
}

/// A name as it is compared with definitions: exactly, but for case and underscores.
pub(crate) fn symbol(name: &str) -> String {
    fold(name).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The parts of an identifier: `parseHTTP2_frame` has `parse`, `HTTP`, `2` and `frame`.
pub(crate) fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let characters: Vec<(usize, char)> = piece.char_indices().collect();
        let mut start = 0;
        for (index, pair) in characters.windows(2).enumerate() {
            let ((_, before), (at, here)) = (pair[0], pair[1]);
            let rest = &characters[index + 2..];
            // The `s` of `URLs` starts no word.
            let starts_word = rest.first().is_some_and(|(_, next)| next.is_lowercase())
                && !matches!(rest, [(_, 's')]);
            if here.is_uppercase() && (before.is_lowercase() || starts_word)
                || here.is_numeric() != before.is_numeric()
            {
                parts.push(&piece[std::mem::replace(&mut start, at)..at]);
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

fn of_word(word: &str) -> Terms {
    let mut terms = Terms::default();
    if word.starts_with(is_cjk) {
        let starts: Vec<usize> =
            word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        starts
            .windows(2)
            .chain(starts.windows(3))
            .for_each(|span| terms.push(&word[span[0]..span[span.len() - 1]]));
        terms.length = starts.len() as u32 - 1;
        return terms;
    }
    let whole_word = whole(word);
    if whole_word.is_empty() {
        return terms;
    }
    terms.push(&whole_word);
    let parts = parts(word);
    // A number such as 0x1f has no parts.
    if parts.len() > 1 && !word.starts_with(|c: char| c.is_ascii_digit()) {
        parts.iter().filter(|part| part.len() > 1).for_each(|part| terms.push(&whole(part)));
    }
    terms.length = terms.iter().count() as u32;
    terms
}

fn is_cjk(c: char) -> bool {
    c >= '\u{3040}'
        && matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{2ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_count_whole_and_in_parts() {
        for (text, expected) in [
            ("cleanupScopeMappings()", "cleanupscopemap cleanup scope map "),
            ("__code_blocks__ codeblocks", "codeblock code block codeblock "),
            ("parseHTTP2Frame URLs", "parsehttp2fram pars http frame url "),
            ("Café cafe\u{301} GRÖSSE größe", "cafe cafe gross gross "),
            ("404 0x1F ___", "404 0x1f "),
            ("用户名id", "用 户 名 用户 户名 id "),
        ] {
            assert_eq!(Analyzer::default().terms(text).text, expected, "{text}");
        }
    }
}
