//! Which files of a workspace are searched.

use std::path::Path;
use std::sync::Arc;

use globset::GlobSet;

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
