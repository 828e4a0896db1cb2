//! Writing a changed document so that what has not changed keeps its text: comments, quotes and order.

use serde_json::{Value, json};
use toolbay_sdk::Result;

use crate::yaml::{parse, render};

/// The text of `new`, given that of `old`, and whether it had to be written afresh.
pub(crate) fn rewrite(text: &str, old: &Value, new: &Value) -> Result<(String, bool)> {
    let mut unix = text.replace("\r\n", "\n");
    if !unix.is_empty() && !unix.ends_with('\n') {
        unix.push('\n');
    }
    // Lines are a guess at the structure, which anchors and flow style defeat. So the result is read back.
    let is_faithful = |candidate: &String| parse(candidate).is_ok_and(|value| value == *new);
    let patched = patch(&unix, old, new).filter(is_faithful);
    let is_fresh = patched.is_none();
    let rewritten = match patched {
        Some(patched) => patched,
        None => render(new)
            .ok()
            .filter(is_faithful)
            .ok_or("The result cannot be stored: a file holds YAML of at most 2 MiB, nested at most 64 deep.")?,
    };
    Ok((if text.contains("\r\n") { rewritten.replace('\n', "\r\n") } else { rewritten }, is_fresh))
}

/// A member or an item, with the comments and empty lines before it.
#[derive(Default)]
struct Entry {
    lead: String,
    text: String,
}

fn patch(text: &str, old: &Value, new: &Value) -> Option<String> {
    let (entries, tail) = entries(text, old.is_array());
    let mut patched = String::new();
    match (old, new) {
        (Value::Null, _) if entries.is_empty() => return Some(tail + &render(new).ok()?),
        (Value::Object(old), Value::Object(new)) if old.len() == entries.len() => {
            for (entry, (key, before)) in entries.iter().zip(old) {
                patched += &entry.lead;
                match new.get(key) {
                    Some(after) if after == before => patched += &entry.text,
                    Some(after) => {
                        patched += &patch_member(&entry.text, before, after)
                            .or_else(|| replace_member(&entry.text, key, after))?
                    }
                    None => {}
                }
            }
            for (key, added) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
                patched += &render(&json!({ key: added })).ok()?;
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == entries.len() => {
            for (index, after) in new.iter().enumerate() {
                let kept = entries.get(index).zip(old.get(index));
                patched += kept.map_or("", |(entry, _)| &entry.lead);
                let item = kept.and_then(|(entry, before)| {
                    if before == after {
                        Some(entry.text.clone())
                    } else {
                        patch_item(&entry.text, before, after)
                    }
                });
                patched += &item.or_else(|| render(&json!([after])).ok())?;
            }
        }
        _ => return None,
    }
    Some(patched + &tail)
}

fn patch_member(text: &str, old: &Value, new: &Value) -> Option<String> {
    let (head, body) = text.split_once('\n').filter(|_| old.is_object() || old.is_array())?;
    let first = body.lines().find(|line| !is_remark(line.trim_start()))?;
    let indent = &first[..first.len() - first.trim_start().len()];
    Some(format!("{head}\n{}", indented(body, indent, |inner| patch(inner, old, new))?))
}

/// A key such as `17` would come back in quotes, as another key.
fn replace_member(text: &str, key: &str, new: &Value) -> Option<String> {
    let is_bare = text.strip_prefix(key).is_some_and(|rest| rest.starts_with(':'));
    if is_bare {
        Some(render(&json!({ "k": new })).ok()?.replacen('k', key, 1))
    } else {
        render(&json!({ key: new })).ok()
    }
}

fn patch_item(text: &str, old: &Value, new: &Value) -> Option<String> {
    let patched =
        indented(&format!("  {}", text.strip_prefix("- ")?), "  ", |inner| patch(inner, old, new))?;
    Some(format!("- {}", patched.strip_prefix("  ")?))
}

/// Changes a block as if it were not indented.
fn indented(
    block: &str,
    indent: &str,
    change: impl FnOnce(&str) -> Option<String>,
) -> Option<String> {
    let inner: String =
        block.split_inclusive('\n').map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
    let restore = |line: &str| if line == "\n" { line.into() } else { format!("{indent}{line}") };
    Some(change(&inner)?.split_inclusive('\n').map(restore).collect())
}

fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with('#') || line.trim_end() == "---"
}

/// The entries at the left margin, and what follows the last.
fn entries(text: &str, is_list: bool) -> (Vec<Entry>, String) {
    let (mut entries, mut remarks) = (Vec::<Entry>::new(), String::new());
    for line in text.split_inclusive('\n') {
        let is_item = line.starts_with("- ") || line == "-\n";
        let starts_entry = !line.starts_with([' ', '\t']) && is_item == is_list;
        match entries.last_mut() {
            _ if is_remark(line) => remarks += line,
            Some(entry) if !starts_entry => entry.text += &(std::mem::take(&mut remarks) + line),
            _ => entries.push(Entry { lead: std::mem::take(&mut remarks), text: line.into() }),
        }
    }
    (entries, remarks)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::dotted;

    #[test]
    fn only_the_changed_lines_change() {
        let text = "# Mine\nversion: 1.10  # not 1.1\ntasks:\n  # Urgent\n  - name: 'a'\n    done: false\n\nsite:\n    zip: 01234\n    town: x\n";
        for (path, value, from, to) in [
            ("tasks.0.done", json!(true), "done: false", "done: true"),
            ("tasks.1", json!("b"), "false\n", "false\n  - b\n"),
            ("site.town", json!("z z"), "town: x", "town: z z"),
            ("new", json!(1), "town: x\n", "town: x\nnew: 1\n"),
        ] {
            for line_end in ["\n", "\r\n"] {
                let (old, saved) = (parse(text).unwrap(), text.replace('\n', line_end));
                let mut new = old.clone();
                *dotted::place(&mut new, path).unwrap() = value.clone();
                assert_eq!(
                    rewrite(&saved, &old, &new).unwrap().0,
                    text.replace(from, to).replace('\n', line_end)
                );
            }
        }
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let text = "[-a:#'\"\\\\\n\r\t 0.e~|>&*!é\u{85}\u{2028}]{0,8}";
        let leaf = prop_oneof![
            text.prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            Just(Value::Null)
        ];
        leaf.prop_recursive(3, 12, 3, move |inner| {
            let members = proptest::collection::vec((text, inner.clone()), 0..3);
            prop_oneof![
                proptest::collection::vec(inner, 0..3).prop_map(Value::from),
                members.prop_map(Value::from_iter)
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_series_of_changes_can_be_written(changes in proptest::collection::vec(("[ab](\\.[ab0]){0,2}", any_value()), 1..5)) {
            let mut text = String::new();
            for (path, value) in changes {
                let old = parse(&text).unwrap();
                let mut new = old.clone();
                if dotted::place(&mut new, &path).map(|place| *place = value).is_ok() {
                    text = rewrite(&text, &old, &new).unwrap().0;
                    prop_assert_eq!(parse(&text).unwrap(), new);
                }
            }
        }
    }

    #[test]
    fn any_text_and_any_style_come_back_as_they_were_meant() {
        for text in [
            "{a: [1, 2], b: 2}",
            "b: &x [1]\na: *x",
            "a:\n- |\n  # one\n\n  two\nb: 1",
            "# empty",
            "",
        ] {
            for item in [
                "null",
                "1e3",
                "yes",
                " a\n\n# b\n",
                "é: \"'\t\r",
                "- a",
                &"long words ".repeat(30),
            ] {
                let old = parse(text).unwrap();
                let mut new = old.clone();
                dotted::list(&mut new, "a").unwrap().push(item.into());
                assert_eq!(parse(&rewrite(text, &old, &new).unwrap().0).unwrap(), new, "{text}");
            }
        }
    }
}
