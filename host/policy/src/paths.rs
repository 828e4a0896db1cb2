//! Making the paths that users, tools and files name absolute.

use std::path::{Path, PathBuf};

pub use toolbay_os::{
    MAX_LINKS, Unplaceable, canonical, create_private_folder, normalize, resolve, spellings,
};
use toolbay_os::{check_reach, plain};

/// Makes a path absolute, with no `.` or `..` in it. A relative one starts at `base`.
pub fn absolute_from(path: &Path, base: &Path) -> PathBuf {
    normalize(&base.join(plain(path)))
}

/// Makes a path that a user typed absolute: `~` is their home, and a relative path starts at `base`.
pub fn expand(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => normalize(&home.join(rest)),
        _ => absolute_from(path, base),
    }
}

/// The same for a path that a tool was called with, if it is safe to look at.
pub fn expand_argument(path: &Path, base: &Path) -> Result<PathBuf, Unplaceable> {
    let path = expand(path, base);
    check_reach(&path, base).map(|()| path)
}

/// The path that a file in `folder` names, if it is safe to look at for a caller in `base`. Any `..`
/// stays in it, since a link may come first.
pub fn pointer_target(folder: &Path, named: &Path, base: &Path) -> Option<PathBuf> {
    let path = plain(&folder.join(named)).into_owned();
    check_reach(&path, base).is_ok().then_some(path)
}

/// Where a path leads that a file in a workspace names, from that file's folder. This blocks.
pub fn follow_pointer(folder: &Path, named: &Path) -> Option<PathBuf> {
    canonical(pointer_target(folder, named, folder)?).ok()
}
