//! Which files of a workspace are searched, and reading them.

use std::io;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::UTF_8;
use globset::GlobSet;
use memchr::memchr;
use toolbay_os::read_confined;

/// How much of a file is read.
const MAX_BYTES: u64 = 8 << 20;

/// Whether an absolute path, a folder or not, may be seen.
pub type Visibility = Arc<dyn Fn(&Path, bool) -> bool + Send + Sync>;

/// What a workspace's configuration and persona say about its index.
#[derive(Clone)]
pub struct Rules {
    /// Folders that are apps; if there are none, apps are detected.
    pub app_globs: GlobSet,
    /// Paths that are left out.
    pub ignore: GlobSet,
    /// What the persona may see.
    pub visibility: Visibility,
    /// Changes whenever any of the above does.
    pub fingerprint: String,
}

/// Folders that hold only what tools have put there, whether or not a `.gitignore` says so.
pub(crate) fn is_generated_folder(folder: &Path, name: &str) -> bool {
    matches!(name, ".git" | ".hg" | ".svn" | ".jj" | "node_modules" | "__pycache__" | ".tox" | ".gradle" | ".next")
        // Cargo, pytest, mypy and others mark their folders so, and Python its environments.
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists())
}

/// Logs, lock files, minified code and well-known binaries, which need not even be opened.
pub(crate) fn is_noise(name: &str) -> bool {
    const ENDINGS: &str = "log lock sum map svg png jpg jpeg gif ico webp pdf zip gz xz zst tar jar class \
                           o a so dylib dll exe wasm pyc woff woff2 ttf mp3 mp4 onnx sqlite db swp";
    let name = name.to_ascii_lowercase();
    // A rotated log is `app.log.1`.
    let stem =
        name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('.').unwrap_or(&name);
    stem.rsplit_once('.')
        .is_some_and(|(_, ending)| ENDINGS.split_whitespace().any(|noise| noise == ending))
        || [".min.js", ".min.css", "nohup.out", "-lock.json", "-lock.yaml", "~", crate::Hints::FILE]
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// What a file is for, the most useful to a search first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Source,
    /// Documentation, configuration and data.
    Text,
    /// Tests, examples and benchmarks, which mention everything and define little.
    Test,
    /// Other people's code, and change logs.
    Peripheral,
}

impl Role {
    pub fn of(path: &str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_in = |names: &[&str]| {
            folders
                .split('/')
                .any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
        };
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_any =
            |word: &str, names: &[&str]| names.iter().any(|name| word.eq_ignore_ascii_case(name));
        // These languages' test runners go by the prefix. Elsewhere it names helpers just as often.
        let is_test_name = stem.starts_with("test_")
            && is_any(ending, &["py", "rb", "c", "cc", "cpp"])
            || is_any(stem, &["test", "tests", "conftest"])
            || ["_test", "_tests", ".test", ".spec", "_spec", "Test", "Tests", ".stories"]
                .iter()
                .any(|end| stem.ends_with(end));

        if is_in(&["vendor", "third_party", "third-party", "dist"])
            || is_any(stem, &["changelog", "changes", "license", "copying"])
        {
            Self::Peripheral
        } else if is_test_name || is_in(TEST_FOLDERS) {
            Self::Test
        } else if is_any(
            ending,
            &["md", "mdx", "rst", "txt", "adoc", "json", "yaml", "yml", "xml", "csv", "tsv", "po"],
        ) {
            Self::Text
        } else {
            Self::Source
        }
    }
}

#[rustfmt::skip]
const TEST_FOLDERS: &[&str] = &[
    "test", "tests", "__tests__", "__mocks__", "spec", "e2e", "testdata", "fixtures", "selftests",
    "example", "examples", "samples", "bench", "benches", "benchmarks",
];

/// The text of the first 8 MiB of a file below a folder. None if it is not text.
pub fn read_text(root: &Path, path: &str) -> io::Result<Option<String>> {
    Ok(text_of(&read_confined(root, path.as_ref(), MAX_BYTES)?.bytes))
}

/// With `\n` between its lines. None if the bytes are not text.
pub(crate) fn text_of(bytes: &[u8]) -> Option<String> {
    let (text, ..) = UTF_8.decode(bytes);
    if memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_some() {
        return None;
    }
    Some(if memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n")
    } else {
        text.into_owned()
    })
}

/// Whether a relative path is `folder` or lies below it. Everything lies below the empty path.
pub fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A relative path, each folder above it, and the empty path.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// The part of a path that says something of its content. A file that stands for a document is
/// named by an id, a tab, and its title.
pub(crate) fn telling_part(path: &str) -> &str {
    path.rsplit('\t').next().unwrap_or(path)
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Stands for a file's content.
pub(crate) fn stamp(file: &std::fs::Metadata) -> u64 {
    xxhash_rust::xxh3::xxh3_64(
        &crate::os::version_of(file).flat_map(u64::to_le_bytes).collect::<Vec<u8>>(),
    )
}
