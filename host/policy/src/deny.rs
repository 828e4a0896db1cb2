//! `deny_paths`: the files that no tool of a persona may see.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Where keys and secrets usually live. A persona adds to these, or lifts one with `!`.
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    ".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template", ".envrc",
    "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
    ".ssh/", ".gnupg/", ".aws/", ".kube/",
    ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
];

/// Patterns in gitignore syntax. They ignore letter case, as some file systems do.
#[derive(Debug, serde::Serialize)]
#[serde(transparent)]
pub struct DenyPaths {
    patterns: Vec<String>,
    #[serde(skip)]
    matcher: Gitignore,
}

impl DenyPaths {
    pub(crate) fn defaults() -> Arc<Self> {
        static SHARED: LazyLock<Arc<DenyPaths>> =
            LazyLock::new(|| DenyPaths::new([]).expect("tested").into());
        SHARED.clone()
    }

    /// The defaults, and then `patterns`. An error has the index of the pattern at fault.
    pub(crate) fn new<'a>(
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, (usize, String)> {
        let mut builder = GitignoreBuilder::new("");
        builder.case_insensitive(true).map_err(|error| (0, error.to_string()))?;
        let mut all = Vec::new();
        for (position, typed) in DEFAULTS.iter().copied().chain(patterns).enumerate() {
            let at_fault = |message| (position.saturating_sub(DEFAULTS.len()), message);
            let pattern = as_meant(typed).map_err(at_fault)?;
            builder.add_line(None, &pattern).map_err(|error| at_fault(format!("{error}.")))?;
            all.push(pattern);
        }
        let matcher = builder.build().map_err(|error| (0, format!("{error}.")))?;
        Ok(Self { patterns: all, matcher })
    }

    /// Whether a relative path is denied. As in git, nothing escapes from a denied folder.
    pub fn denies(&self, path: &Path, is_folder: bool) -> bool {
        path.ancestors()
            .filter(|step| !step.as_os_str().is_empty())
            .any(|step| self.matcher.matched(step, is_folder || step != path).is_ignore())
    }
}

/// Git lets a pattern match nothing. Here that would silently expose a file, so the usual
/// slips are corrected where the meaning is plain, and refused where it is not.
fn as_meant(typed: &str) -> Result<String, String> {
    let pattern = typed.trim();
    if pattern.starts_with("~/") || pattern.split('/').any(|part| part == "..") {
        return Err(format!(
            "{pattern:?} can never match: patterns are relative to the workspace or the granted folder."
        ));
    }
    if pattern.split('\\').skip(1).any(|rest| !rest.starts_with(['#', '!', ' ', '[', ']', '?'])) {
        return Err(format!("{pattern:?} has a backslash. Separate folders with /."));
    }
    Ok(pattern.strip_prefix("./").map_or_else(|| pattern.to_owned(), |rest| format!("/{rest}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_gitignore_rules_on_top_of_the_defaults() {
        let patterns = ["secrets/", "!secrets/open.txt", "./local.toml", "!public.pem", " *.db "];
        let deny = DenyPaths::new(patterns).unwrap();
        for (path, denied) in [
            (".env", true),
            ("app/.ENV.production", true),
            (".env.example", false),
            ("certs/site.pem", true),
            ("certs/public.pem", false),
            ("a/secrets/b/c", true),
            ("secrets/open.txt", true),
            ("secrets", false),
            ("local.toml", true),
            ("sub/local.toml", false),
            ("app.db", true),
            ("src/main.rs", false),
        ] {
            assert_eq!(deny.denies(Path::new(path), false), denied, "{path}");
        }
    }

    #[test]
    fn refuses_patterns_that_could_never_match() {
        for pattern in ["~/.secrets", "../keys", r"secrets\prod", r"secrets\*", "[z-a]"] {
            assert_eq!(DenyPaths::new(["fine", pattern]).unwrap_err().0, 1, "{pattern}");
        }
    }
}
