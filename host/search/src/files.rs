//! Which files of a workspace are searched, and reading them.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::UTF_8;
use globset::GlobSet;
use memchr::memchr;
use toolbay_os::read_confined;

use crate::notebook;
use crate::syntax::has_grammar;

/// How much of a file is read.
const MAX_BYTES: u64 = 8 << 20;
/// Most of a notebook is its images, and a part of it is no JSON.
const MAX_NOTEBOOK_BYTES: u64 = 64 << 20;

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

/// Whether a workspace's `ignore` leaves out a path. `**/build/**` is meant to exclude the folder
/// too, and `*.png` or `build` to apply at any depth.
pub(crate) fn is_ignored(ignore: &GlobSet, path: &str, is_folder: bool) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    !ignore.is_empty()
        && (ignore.is_match(path)
            || ignore.is_match(name)
            || is_folder && ignore.is_match(format!("{path}/")))
}

pub(crate) fn is_version_control(name: &str) -> bool {
    matches!(name, ".git" | ".hg" | ".svn" | ".jj")
}

/// Folders that hold only what tools have put there, whether or not a `.gitignore` says so.
pub(crate) fn is_generated_folder(folder: &Path, name: &str) -> bool {
    is_version_control(name)
        || matches!(name, "node_modules" | "__pycache__" | ".tox" | ".gradle" | ".next")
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

/// A file's text as it is indexed.
#[derive(Default)]
pub(crate) struct Decoded {
    /// None if it is not text.
    pub text: Option<String>,
    /// It seems to be in another encoding, so that some or all of its text is lost.
    pub is_misread: bool,
}

/// The text of the first 8 MiB of a file below a folder, or a notebook's cells. None if it is not
/// text.
pub fn read_text(root: &Path, path: &str) -> io::Result<Option<String>> {
    Ok(decode(root, path)?.text)
}

pub(crate) fn decode(root: &Path, path: &str) -> io::Result<Decoded> {
    let is_notebook = notebook::is_notebook(path);
    let max_bytes = if is_notebook { MAX_NOTEBOOK_BYTES } else { MAX_BYTES };
    let file = read_confined(root, path.as_ref(), max_bytes)?;
    let (text, _, has_errors) = UTF_8.decode(&file.bytes);
    let text = with_plain_lines(text);
    let is_misread = if text.is_some() { has_errors && !file.is_cut } else { has_grammar(path) };
    let cells = text.as_deref().filter(|_| is_notebook).and_then(notebook::script_of);
    Ok(Decoded { text: cells.or(text), is_misread })
}

/// The note on a file in another encoding.
pub fn not_utf8(path: &str) -> String {
    format!("{path} is not UTF-8, so some of its text is misread. Save it as UTF-8.")
}

/// With `\n` between its lines. None if the bytes are not text.
pub(crate) fn text_of(bytes: &[u8]) -> Option<String> {
    with_plain_lines(UTF_8.decode(bytes).0)
}

fn with_plain_lines(text: Cow<'_, str>) -> Option<String> {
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

/// Ends the key in the name of a document's stored text. Every system allows it in a name.
pub(crate) const KEY_END: char = '\u{2063}';

/// The part of a path that says something of its content. A file that stands for a document is
/// named by an id, [`KEY_END`], and its title.
pub(crate) fn telling_part(path: &str) -> &str {
    path.rsplit(KEY_END).next().unwrap_or(path)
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
