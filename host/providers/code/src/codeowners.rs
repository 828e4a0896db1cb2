//! CODEOWNERS, as GitHub or GitLab reads it.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use indexmap::{IndexMap, IndexSet};
use toolbay_search::ancestors;

/// Longer patterns match nothing. Compiling one takes a thousand times its length.
const MAX_PATTERN_BYTES: usize = 1000;
/// How many bytes of patterns are compiled for one path. Few lines of a real file come close to it.
const MAX_COMPILED_BYTES: usize = 20_000;

/// The same file means different things to the two.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    GitHub,
    /// A pattern with no leading `/` matches at any depth, and `!` excludes.
    GitLab,
}

impl Dialect {
    /// `file` is the path of the CODEOWNERS in its repository. This blocks.
    pub fn of(top: &Path, file: &str, text: &str) -> Self {
        let is_gitlabs = |line: &str| line.starts_with('!') || section_of(line).is_some();
        let is_gitlab = text.lines().map(str::trim).any(is_gitlabs)
            || !file.starts_with(".github/")
                && [".gitlab", ".gitlab-ci.yml"].iter().any(|name| top.join(name).exists());
        if is_gitlab { Self::GitLab } else { Self::GitHub }
    }
}

/// The line that decides in one section.
struct Match<'a> {
    number: usize,
    /// The owners on that line, and those of its section.
    own: &'a str,
    defaults: &'a str,
    /// No later line of the section takes an exclusion back.
    is_exclusion: bool,
}

/// A path's owners, and the numbers of the lines that decide. In each section the last match does.
pub(crate) fn owners_of(
    text: &str,
    dialect: Dialect,
    path: &str,
    is_folder: bool,
) -> (Vec<String>, Vec<usize>) {
    let (mut section, mut defaults) = (String::new(), "");
    let mut allowance = MAX_COMPILED_BYTES;
    let mut matched: IndexMap<String, Match<'_>> = IndexMap::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some((name, rest)) = section_of(line) {
            (section, defaults) =
                (name[..name.floor_char_boundary(MAX_PATTERN_BYTES)].to_lowercase(), rest);
        } else if let Some((pattern, own)) = split_pattern(line) {
            let excluded = pattern.strip_prefix('!');
            if matches(excluded.unwrap_or(pattern), dialect, path, is_folder, &mut allowance)
                && matched.get(&section).is_none_or(|earlier| !earlier.is_exclusion)
            {
                let is_exclusion = excluded.is_some();
                matched.insert(section.clone(), Match { number, own, defaults, is_exclusion });
            }
        }
    }
    let named = matched.values().filter(|it| !it.is_exclusion).flat_map(|it| {
        Some(owners(it.own)).filter(|own| !own.is_empty()).unwrap_or_else(|| owners(it.defaults))
    });
    (
        IndexSet::<&str>::from_iter(named).into_iter().map(str::to_owned).collect(),
        matched.values().map(|it| it.number).collect(),
    )
}

/// A section's name, and the rest of its line.
fn section_of(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.trim_start_matches('^').strip_prefix('[')?.split_once(']')?;
    (rest.is_empty() || rest.starts_with([' ', '\t', '['])).then_some((name, rest))
}

/// At the first space that no backslash protects.
fn split_pattern(line: &str) -> Option<(&str, &str)> {
    let mut spaces = line.match_indices([' ', '\t']).map(|(at, _)| at);
    let end = spaces.find(|&at| !line[..at].ends_with('\\')).unwrap_or(line.len());
    (!line.is_empty() && !line.starts_with('#')).then(|| line.split_at(end))
}

fn owners(rest: &str) -> Vec<&str> {
    let words = rest.split(|c: char| c.is_whitespace() || c == ',');
    words.take_while(|word| !word.starts_with('#')).filter(|word| word.contains('@')).collect()
}

/// As in `.gitignore`, except that `docs/*` ends at the folder's own files and brackets are plain.
fn matches(
    pattern: &str,
    dialect: Dialect,
    path: &str,
    is_folder: bool,
    allowance: &mut usize,
) -> bool {
    let body = pattern.trim_matches('/');
    if matches!(body, "" | "**") || pattern == "*" {
        return true;
    }
    // Compiling every line of a long file would be slow.
    if pattern.len() > MAX_PATTERN_BYTES.min(*allowance)
        || !body.split(['*', '?', '\\', '/']).all(|literal| path.contains(literal))
    {
        return false;
    }
    *allowance -= pattern.len();
    let is_anchored = pattern.starts_with('/') || dialect == Dialect::GitHub && body.contains('/');
    let anywhere = if is_anchored { "" } else { "**/" };
    let plain: String = body
        .replace("\\[", "[")
        .replace("\\]", "]")
        .chars()
        .flat_map(|c| "[]{}".contains(c).then_some('\\').into_iter().chain([c]))
        .collect();
    let glob = format!("{anywhere}{plain}");
    let glob = GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build();
    let Ok(glob) = glob.and_then(|glob| GlobSet::new([glob])) else { return false };

    // A folder is owned as the files in it are.
    let file = if is_folder {
        format!("{path}/\0").trim_start_matches('/').to_owned()
    } else {
        path.to_owned()
    };
    let is_shallow = pattern.ends_with("/*");
    let mut candidates = ancestors(&file)
        .take(if is_shallow { 1 } else { usize::MAX })
        .skip(usize::from(pattern.ends_with('/')));
    candidates.any(|candidate| !candidate.is_empty() && glob.is_match(candidate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_match_of_each_section_decides() {
        let text = "# all\n* @all\n*.js @js # inline @no\n/build/logs/ @logs\ndocs/* d@example.com\napps/ @apps\n\
                    /apps/free\n**/tmp @tmp\n/my\\ app/[id]/ @space @two\n^[Database][2] @dba\n*.sql\n/a.sql @a";
        for (path, expected) in [
            ("/", "@all"),
            ("a/b.js", "@js"),
            ("a/b.JS", "@all"),
            ("build/logs/x/y", "@logs"),
            ("x/build/logs/y", "@all"),
            ("docs/a.md", "d@example.com"),
            ("docs/", "d@example.com"),
            ("docs/deep/a.md", "@all"),
            ("x/apps/y/z.js", "@apps"),
            ("apps/", "@apps"),
            ("apps", "@all"),
            ("apps/free/a", ""),
            ("a/b/tmp/c", "@tmp"),
            ("my app/[id]/page", "@space @two"),
            ("x/y.sql", "@all @dba"),
            ("a.sql", "@all @a"),
        ] {
            let (owners, _) =
                owners_of(text, Dialect::GitHub, path.trim_end_matches('/'), path.ends_with('/'));
            assert_eq!(owners.join(" "), expected, "{path}");
        }
    }
}
