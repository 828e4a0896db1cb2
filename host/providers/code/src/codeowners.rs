//! CODEOWNERS, as GitHub reads it, with GitLab's sections.

use globset::GlobBuilder;
use indexmap::{IndexMap, IndexSet};
use toolbay_search::ancestors;

/// A path's owners, and the numbers of the lines that name them. In each section the last match
/// decides.
pub(crate) fn owners_of(text: &str, path: &str, is_folder: bool) -> (Vec<String>, Vec<usize>) {
    let (mut section, mut defaults) = (String::new(), Vec::new());
    let mut deciding: IndexMap<String, (usize, Vec<&str>)> = IndexMap::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if let Some((name, rest)) =
            line.trim_start_matches('^').strip_prefix('[').and_then(|rest| rest.split_once(']'))
            && (rest.is_empty() || rest.starts_with([' ', '\t', '[']))
        {
            (section, defaults) = (name.to_lowercase(), owners(rest));
        } else if let Some((_, rest)) =
            split_pattern(line).filter(|(pattern, _)| matches(pattern, path, is_folder))
        {
            let named = Some(owners(rest)).filter(|named| !named.is_empty());
            deciding.insert(section.clone(), (number, named.unwrap_or_else(|| defaults.clone())));
        }
    }
    let owners: IndexSet<&str> =
        deciding.values().flat_map(|(_, owners)| owners).copied().collect();
    (
        owners.into_iter().map(str::to_owned).collect(),
        deciding.values().map(|(number, _)| *number).collect(),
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
fn matches(pattern: &str, path: &str, is_folder: bool) -> bool {
    let body = pattern.trim_matches('/');
    if matches!(body, "" | "**") || pattern == "*" {
        return true;
    }
    let anywhere = if pattern.starts_with('/') || body.contains('/') { "" } else { "**/" };
    let plain: String = body
        .replace("\\[", "[")
        .replace("\\]", "]")
        .chars()
        .flat_map(|c| "[]{}".contains(c).then_some('\\').into_iter().chain([c]))
        .collect();
    // Compiling every line of a long file would be slow.
    let has_literals = body.split(['*', '?', '\\', '/']).all(|literal| path.contains(literal));
    let glob = has_literals.then(|| {
        GlobBuilder::new(&format!("{anywhere}{plain}"))
            .literal_separator(true)
            .backslash_escape(true)
            .build()
            .ok()
    });
    let Some(glob) = glob.flatten().map(|glob| glob.compile_matcher()) else { return false };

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
