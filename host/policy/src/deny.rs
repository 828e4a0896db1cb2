//! `deny_paths`: the files that no tool of a persona may see.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toolbay_os::{fold, guest_bytes, path_of};

use crate::config::{PatternError, check_length};

/// Where keys and secrets usually live. A persona adds to these, or lifts one with `!`.
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    ".env", ".env.*", "!.env.example", "!.env.sample", "!.env.template", ".envrc",
    "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
    ".ssh/", ".gnupg/", ".aws/", ".kube/",
    ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
];

/// Patterns in gitignore syntax. They ignore letter case and how an accent is encoded, as some
/// file systems do.
#[derive(Debug, serde::Serialize)]
#[serde(transparent)]
pub struct DenyPaths {
    patterns: Vec<String>,
    #[serde(skip)]
    matcher: Gitignore,
    /// Only the absolute patterns and the exceptions, so that no other can shadow the former.
    #[serde(skip)]
    absolute: Gitignore,
    #[serde(skip)]
    is_anchored: bool,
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
    ) -> Result<Self, (usize, PatternError)> {
        let mut builder = GitignoreBuilder::new("");
        builder.case_insensitive(true).map_err(|error| (0, error.into()))?;
        let (mut absolute, mut all) = (builder.clone(), Vec::new());
        for (position, typed) in DEFAULTS.iter().copied().chain(patterns).enumerate() {
            let at_fault = |error| (position.saturating_sub(DEFAULTS.len()), error);
            let pattern = check_length(typed).and_then(|()| as_meant(typed)).map_err(at_fault)?;
            // The matcher itself ignores only the case of ASCII.
            let folded = (!pattern.is_ascii()).then(|| fold(&pattern));
            for line in [&*pattern].into_iter().chain(folded.as_deref()) {
                builder.add_line(None, line).map_err(|error| at_fault(error.into()))?;
                if line.starts_with('!') || is_absolute(line) {
                    absolute.add_line(None, line).map_err(|error| at_fault(error.into()))?;
                }
            }
            all.push(pattern);
        }
        let matcher = builder.build().map_err(|error| (0, error.into()))?;
        let absolute = absolute.build().map_err(|error| (0, error.into()))?;
        let is_anchored = all.iter().any(|pattern| pattern.trim_end_matches('/').contains('/'));
        Ok(Self { patterns: all, matcher, absolute, is_anchored })
    }

    /// The patterns besides the defaults.
    pub fn added(&self) -> &[String] {
        &self.patterns[DEFAULTS.len()..]
    }

    /// Whether some pattern depends on the folder that it is matched from.
    pub fn is_anchored(&self) -> bool {
        self.is_anchored
    }

    /// Whether a pattern spells out an absolute path. To git, `/home/me/app/key` would be a path in
    /// the workspace, but that is not what its author meant.
    pub fn denies_absolute(&self, path: &Path, is_folder: bool) -> bool {
        let path = guest_bytes(path);
        path.strip_prefix(b"/")
            .is_some_and(|path| matches(&self.absolute, path_of(path), is_folder))
    }

    /// Whether a relative path is denied.
    pub fn denies(&self, path: &Path, is_folder: bool) -> bool {
        matches(&self.matcher, path, is_folder)
    }
}

/// As in git, nothing escapes from a denied folder.
fn matches(patterns: &Gitignore, path: &Path, is_folder: bool) -> bool {
    let is_match = |path: &Path| {
        let mut steps = path.ancestors().filter(|step| !step.as_os_str().is_empty());
        steps.any(|step| patterns.matched(step, is_folder || step != path).is_ignore())
    };
    let beyond_ascii = path.to_str().filter(|text| !text.is_ascii());
    is_match(path) || beyond_ascii.is_some_and(|text| is_match(Path::new(&*fold(text))))
}

fn is_absolute(pattern: &str) -> bool {
    pattern.starts_with('/') && pattern.trim_end_matches('/').rfind('/') > Some(0)
}

/// Git lets a pattern match nothing. Here that would silently expose a file, so the usual
/// slips are corrected where the meaning is plain, and refused where it is not.
fn as_meant(typed: &str) -> Result<String, PatternError> {
    let pattern = typed.trim();
    if pattern.starts_with("~/") || pattern.split('/').any(|part| part == "..") {
        return Err(PatternError::NeverMatches(pattern.into()));
    }
    if pattern.split('\\').skip(1).any(|rest| !rest.starts_with(['#', '!', ' ', '[', ']', '?'])) {
        return Err(PatternError::Backslash(pattern.into()));
    }
    // Absolute patterns are matched in the tree that a guest sees.
    match pattern.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z', b':', b'/'] => return Ok(format!("/{pattern}**")),
        [b'a'..=b'z' | b'A'..=b'Z', b':', b'/', ..] => return Ok(format!("/{pattern}")),
        [b'/', b'/', ..] => return Ok(format!("/UNC{}", &pattern[1..])),
        _ => {}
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
    fn a_later_pattern_does_not_shadow_an_absolute_one() {
        let deny = DenyPaths::new(["/srv/keys", "keys/"]).unwrap();
        assert!(deny.denies_absolute(Path::new("/srv/keys/a"), false));
        assert!(!deny.denies_absolute(Path::new("/opt/keys/a"), false));
    }

    #[test]
    fn no_case_or_encoding_of_a_name_gets_past_a_pattern() {
        let deny = DenyPaths::new(["Schlüssel/", "cafe\u{301}.txt", "straße.*"]).unwrap();
        let denied =
            ["SCHLÜSSEL/a", "schlu\u{308}ssel/a", "CAFÉ.txt", "STRASSE.md", "a.\u{212a}ey"];
        for path in denied {
            assert!(deny.denies(Path::new(path), false), "{path}");
        }
        assert!(!deny.denies(Path::new("cafe.txt"), false));
    }

    #[test]
    fn an_absolute_pattern_may_start_at_a_drive_or_a_share() {
        let deny = DenyPaths::new(["c:/keys", "E:/", "//files/team/hr/"]).unwrap();
        let denies = |seen| deny.denies_absolute(&toolbay_os::host_path(seen).unwrap(), false);
        assert!(denies("/C:/Keys/a") && denies("/E:/a") && denies("/UNC/files/team/hr/a"));
        assert!(!denies("/D:/keys/a") && !denies("/C:/app/keys/a"));
    }

    #[test]
    fn refuses_patterns_that_could_never_match() {
        for pattern in ["~/.secrets", "../keys", r"secrets\prod", r"secrets\*", "[z-a]"] {
            assert_eq!(DenyPaths::new(["fine", pattern]).unwrap_err().0, 1, "{pattern}");
        }
    }
}
