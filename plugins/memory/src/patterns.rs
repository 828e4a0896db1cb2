//! Errors that recur in a project. They only ever advise.

use serde_json::{Value, json};
use toolbay_sdk::{Result, data};

use crate::dotted::{self, items, text};
use crate::fixes::{contains, normalize_tool_name};
use crate::keys::PATTERNS;
use crate::store::{Memory, now};

const LIST: &str = "usage_patterns";
/// From this many observations on, an error is a pattern, and from the next it is pointed out.
const RECURRING: u64 = 2;
const MAX_KEPT: usize = 200;
const MAX_CHARACTERS: usize = 160;

/// An error's first line, with `*` for the words that differ from case to case: numbers, paths and quoted text.
fn generalized(error: &str) -> String {
    let line = error.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let mut is_quoted = false;
    let mut words: Vec<&str> = Vec::new();
    for word in line.split_whitespace() {
        let inner = word.trim_end_matches(['.', ',', ':', ';', ')']);
        let varies = is_quoted
            || inner.contains(|c: char| c.is_ascii_digit() || "/\\.\"`".contains(c))
            || inner.starts_with('\'');
        is_quoted ^= word.matches(['"', '`']).count() % 2 == 1;
        if !(varies && words.last() == Some(&"*")) {
            words.push(if varies { "*" } else { word });
        }
    }
    words.join(" ").chars().take(MAX_CHARACTERS).collect()
}

fn observations(pattern: &Value) -> u64 {
    pattern["observations"].as_u64().unwrap_or(0)
}

/// Counts an error, where the persona may write. Returns a line on it if it has recurred and has no fix.
pub(crate) fn observe(tool: &str, error: &str, fixes: &[String]) -> Result<Option<String>> {
    let (memory, general) = (Memory::open()?, generalized(error));
    let document = memory.document(PATTERNS)?;
    let is_same = |pattern: &Value| pattern["tool"] == tool && pattern["error_pattern"] == general;
    let pattern = if data::is_writable() {
        document.change(|content| {
            let (patterns, (date, time)) = (dotted::list(content, LIST)?, now());
            if !patterns.iter().any(is_same) {
                let rank = |index: &usize| (observations(&patterns[*index]), text(&patterns[*index]["last_seen"]));
                if let Some(rarest) = (0..patterns.len()).min_by_key(rank).filter(|_| patterns.len() >= MAX_KEPT) {
                    patterns.remove(rarest);
                }
                patterns.push(json!({ "tool": tool, "error_pattern": general, "project": memory.context.project, "prevention_steps": [] }));
            }
            let pattern = patterns.iter_mut().find(|pattern| is_same(pattern)).ok_or("it was just added")?;
            let count = observations(pattern) + 1;
            pattern["observations"] = count.into();
            pattern["confidence"] = ((100.0 * count as f64 / (count as f64 + 2.0)).floor() / 100.0).into();
            pattern["last_seen"] = format!("{date}T{time}").into();
            if items(&pattern["prevention_steps"]).is_empty() {
                pattern["prevention_steps"] = fixes.into();
            }
            Ok(pattern.clone())
        })?
    } else {
        items(&document.read()?.unwrap_or_default()[LIST])
            .iter()
            .find(|pattern| is_same(pattern))
            .cloned()
            .unwrap_or_default()
    };
    Ok((observations(&pattern) > RECURRING && fixes.is_empty()).then(|| {
        let steps: Vec<&str> = items(&pattern["prevention_steps"]).iter().map(text).collect();
        let next = if steps.is_empty() {
            "Once you know the fix, learn_tool_fix records it.".into()
        } else {
            steps.join(" ")
        };
        format!(
            "{tool} has failed like this {} times in this project (confidence {}). {next}",
            observations(&pattern),
            pattern["confidence"]
        )
    }))
}

pub(crate) fn matching(tool: Option<&str>, error: Option<&str>) -> Result<Vec<Value>> {
    let content = Memory::open()?.document(PATTERNS)?.read()?.unwrap_or_default();
    let matches = |pattern: &&Value| {
        let known = text(&pattern["error_pattern"]);
        observations(pattern) >= RECURRING
            && tool.is_none_or(|tool| pattern["tool"] == normalize_tool_name(tool))
            && error.is_none_or(|error| {
                contains(known, &generalized(error)) || contains(&generalized(error), known)
            })
    };
    Ok(items(&content[LIST]).iter().filter(matches).cloned().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_of_one_kind_have_one_pattern() {
        for (error, expected) in [
            ("There is no file src/a.rs.\nTry again.", "There is no file *"),
            ("pod \"web one\" isn't ready after 30 s", "pod * isn't ready after * s"),
            ("The branch is behind.", "The branch is behind."),
        ] {
            assert_eq!(generalized(error), expected);
        }
    }
}
