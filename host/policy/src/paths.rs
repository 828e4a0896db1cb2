//! The spellings of a path, and writing to one safely.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

pub use toolbay_os::create_private_folder;

/// How many links a path may pass through, as on Linux.
pub const MAX_LINKS: usize = 40;

/// Removes `.` and `..` from an absolute path without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// Makes a path that a user typed absolute: `~` is their home, and a relative path starts at `base`.
pub fn expand(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => normalize(&home.join(rest)),
        _ => normalize(&base.join(path)),
    }
}

/// A path as given, and again after each link on its way is followed. It need not exist.
///
/// Guarding a file means guarding all of them: whoever replaces a link decides where it leads.
pub fn spellings(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::iter::successors(Some(normalize(path)), |path| follow_first_link(path)).take(MAX_LINKS)
}

/// Where a path leads once every link is followed. It need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().ok().or_else(|| spellings(path).last()).unwrap_or_else(|| path.to_owned())
}

fn follow_first_link(path: &Path) -> Option<PathBuf> {
    let links = path.ancestors().filter_map(|step| Some((step, step.read_link().ok()?)));
    let (link, target) = links.last()?;
    Some(normalize(&link.parent()?.join(target).join(path.strip_prefix(link).ok()?)))
}

/// Writes a file atomically and durably, and through a link, as into a folder of dotfiles. A new one is private.
pub fn replace(file: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let file = resolve(&std::path::absolute(file)?);
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_private_folder(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(content.as_ref())?;
    if let Ok(old) = file.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&file)?;
    std::fs::File::open(folder)?.sync_all()
}
