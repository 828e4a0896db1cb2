//! Which files of a large diff a reviewer wants first.

const GENERATED_FOLDERS: &[&str] =
    &["__snapshots__", "dist", "generated", "node_modules", "third_party", "vendor"];
const GENERATED_ENDINGS: &[&str] =
    &["-lock.json", "-lock.yaml", ".lock", ".map", ".min.css", ".min.js", ".snap", ".sum", ".svg"];
/// As the name of a file or of a folder.
const CHANGE_LOGS: &[&str] = &["changelog", "changelogs", "changes", "newsfragments"];
const TEXT_ENDINGS: &[&str] = &[
    ".adoc", ".csv", ".json", ".md", ".mdx", ".po", ".rst", ".toml", ".txt", ".xml", ".yaml",
    ".yml",
];

/// The most relevant first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relevance {
    Source,
    /// Documentation, configuration and data.
    Text,
    /// Change logs, and all that is hidden behind a dot, such as `.github`.
    Housekeeping,
    Generated,
}

impl Relevance {
    pub fn of(path: &str) -> Self {
        let lower = path.to_lowercase();
        let ends_with_any = |endings: &[&str]| endings.iter().any(|end| lower.ends_with(end));
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let is_text = ends_with_any(TEXT_ENDINGS);
        let is_change_log = |name: &str| {
            (is_text || !lower.contains('.'))
                && name
                    .split(['.', '-', '_'])
                    .next()
                    .is_some_and(|stem| CHANGE_LOGS.contains(&stem))
        };
        if ends_with_any(GENERATED_ENDINGS)
            || folders.split('/').any(|folder| GENERATED_FOLDERS.contains(&folder))
        {
            Self::Generated
        } else if folders
            .split('/')
            .chain([name])
            .any(|name| name.starts_with('.') || is_change_log(name))
        {
            Self::Housekeeping
        } else if is_text {
            Self::Text
        } else {
            Self::Source
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Relevance::{self, Generated, Housekeeping, Source, Text};

    #[test]
    fn a_path_tells_how_relevant_its_file_is() {
        for (path, expected) in [
            ("src/changes.rs", Source),
            ("Makefile", Source),
            ("docs/guide.md", Text),
            (".github/scripts/release.py", Housekeeping),
            ("packages/a/CHANGELOG.md", Housekeeping),
            ("CHANGES", Housekeeping),
            ("changelog.d/12.md", Housekeeping),
            ("package-lock.json", Generated),
            ("vendor/a/b.go", Generated),
        ] {
            assert_eq!(Relevance::of(path), expected, "{path}");
        }
    }
}
