//! Following the links, `.` and `..` in a path that need not exist.

use std::path::{Component, Path, PathBuf};

use crate::paths::{canonical, plain, respell};

/// How many links a path may pass through, as on Linux.
pub const MAX_LINKS: usize = 40;

/// Removes `.` and `..` from an absolute path without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in plain(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// A path as given, again after each link on its way is followed, and as the disk spells it. It
/// need not exist.
///
/// Guarding a file means guarding all of them: whoever replaces a link decides where it leads.
pub fn spellings(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let next = |path: &PathBuf| follow_first_link(path).or_else(|| respell(path));
    std::iter::successors(Some(normalize(path)), next).take(MAX_LINKS)
}

/// Where a path leads once every link is followed. It need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    canonical(path).ok().or_else(|| spellings(path).last()).unwrap_or_else(|| path.to_owned())
}

fn follow_first_link(path: &Path) -> Option<PathBuf> {
    let links = path.ancestors().filter_map(|step| Some((step, step.read_link().ok()?)));
    let (link, target) = links.last()?;
    Some(normalize(&link.parent()?.join(target).join(path.strip_prefix(link).ok()?)))
}
