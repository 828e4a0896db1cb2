//! CODEOWNERS, as GitHub reads it, with GitLab's sections.

use globset::{GlobBuilder, GlobSet};
use indexmap::{IndexMap, IndexSet};
use toolbay_search::ancestors;

/// Longer patterns match nothing. Compiling one takes a thousand times its length.
const MAX_PATTERN_BYTES: usize = 1000;
/// How many bytes of patterns are compiled for one path. Few lines of a real file come close to it.
const MAX_COMPILED_BYTES: usize = 20_000;

/// A path's owners, and the numbers of the lines that name them. In each section the last match
/// decides.
pub(crate) fn owners_of(text: &str, path: &str, is_folder: bool) -> (Vec<String>, Vec<usize>) {
    let (mut section, mut defaults) = (String::new(), "");
    let mut allowance = MAX_COMPILED_BYTES;
    let mut deciding: IndexMap<String, (usize, &str, &str)> = IndexMap::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some((name, rest)) =
            line.trim_start_matches('^').strip_prefix('[').and_then(|rest| rest.split_once(']'))
            && (rest.is_empty() || rest.starts_with([' ', '\t', '[']))
        {
            (section, defaults) =
                (name[..name.floor_char_boundary(MAX_PATTERN_BYTES)].to_lowercase(), rest);
        } else if let Some((_, rest)) = split_pattern(line)
            .filter(|(pattern, _)| matches(pattern, path, is_folder, &mut allowance))
        {
            deciding.insert(section.clone(), (number, rest, defaults));
        }
    }
    let named = deciding.values().flat_map(|(_, own, defaults)| {
        Some(owners(own)).filter(|own| !own.is_empty()).unwrap_or_else(|| owners(defaults))
    });
    (
        IndexSet::<&str>::from_iter(named).into_iter().map(str::to_owned).collect(),
        deciding.values().map(|(number, ..)| *number).collect(),
    )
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
fn matches(pattern: &str, path: &str, is_folder: bool, allowance: &mut usize) -> bool {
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
    let anywhere = if pattern.starts_with('/') || body.contains('/') { "" } else { "**/" };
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
                super::owners_of(text, path.trim_end_matches('/'), path.ends_with('/'));
            assert_eq!(owners.join(" "), expected, "{path}");
        }
    }
}
