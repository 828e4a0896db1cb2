//! A persona's lists of tools, in which `*` stands for any characters.

use indexmap::IndexSet;
use serde::Serialize;

/// The value of `allow_tools`, `deny_tools` or `confirm_tools`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ToolPatterns(IndexSet<String>);

impl ToolPatterns {
    pub(crate) fn new(written: &[String]) -> Self {
        Self(written.iter().map(|pattern| listed_as(pattern)).collect())
    }

    pub(crate) fn extend(&mut self, written: &[String]) {
        self.0.extend(Self::new(written).0);
    }

    /// Whether one of the patterns matches all that another does. Only a `*` can match its `*`.
    pub(crate) fn covers(&self, written: &str) -> bool {
        self.contains(&listed_as(written))
    }

    /// Whether one of the patterns matches a tool's listed name.
    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, name))
    }

    /// The patterns that match none of these names, and so are likely mistyped.
    pub fn unmatched<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(|pattern| !names.iter().any(|name| matches(pattern, name)))
    }
}

/// A tool has several spellings, and a rule on one must hold for all.
pub(crate) fn listed_as(written: &str) -> String {
    written.trim().to_lowercase().replace(['.', '-'], "_")
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    between.is_some_and(|between| {
        middle.split('*').try_fold(between, |left, piece| Some(left.split_once(piece)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_characters_and_every_spelling_counts() {
        for (pattern, name, expected) in [
            ("git_push", "git_push", true),
            ("git_push", "git_push_all", false),
            ("git_*", "git_push", true),
            ("git_*", "my_git_push", false),
            ("*", "git_push", true),
            ("*_get_*", "tracker_get_issue", true),
            ("*a*b*", "ba", false),
            ("ab*ba", "aba", false),
            (" Workspace.Owners ", "workspace_owners", true),
            ("tracker_get-issue", "tracker_get_issue", true),
        ] {
            let patterns = ToolPatterns::new(&[pattern.into()]);
            assert_eq!(patterns.contains(name), expected, "{pattern} on {name}");
        }
    }
}
