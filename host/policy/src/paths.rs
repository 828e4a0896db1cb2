//! The spellings of a path, and writing to one safely.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;
pub use toolbay_os::create_private_folder;
use toolbay_os::exchange;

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
    let (file, temporary) = write_beside(file, content.as_ref())?;
    temporary.persist(&file)?;
    sync_folder_of(&file)
}

/// The same for a file that an editor may save at any moment. False, with the file left alone, if
/// it no longer holds `original`. A missing file counts as empty.
pub fn replace_if_unchanged(file: &Path, original: &str, content: &str) -> io::Result<bool> {
    let (file, temporary) = write_beside(file, content.as_bytes())?;
    let is_original = |file: &Path| read_or_empty(file).map(|text| text == original);
    if !is_original(&file)? {
        return Ok(false);
    }
    match exchange(temporary.path(), &file) {
        // Only the file that was really swapped out shows whether a save came in between.
        Ok(()) if is_original(temporary.path()).unwrap_or(false) => drop(temporary),
        Ok(()) => return exchange(temporary.path(), &file).map(|()| false),
        Err(_) if original.is_empty() && !file.exists() => match temporary.persist_noclobber(&file)
        {
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                return Ok(false);
            }
            created => drop(created?),
        },
        Err(_) => drop(temporary.persist(&file)?),
    }
    sync_folder_of(&file).map(|()| true)
}

/// The text of a file, which is empty if the file is missing.
pub fn read_or_empty(file: &Path) -> io::Result<String> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text,
    }
}

/// Where a path leads, and a durable temporary file that is ready to take its place.
fn write_beside(file: &Path, content: &[u8]) -> io::Result<(PathBuf, NamedTempFile)> {
    let file = resolve(&std::path::absolute(file)?);
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_private_folder(folder)?;
    let mut temporary = NamedTempFile::new_in(folder)?;
    temporary.write_all(content)?;
    if let Ok(old) = file.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    Ok((file, temporary))
}

fn sync_folder_of(file: &Path) -> io::Result<()> {
    std::fs::File::open(file.parent().ok_or(io::ErrorKind::InvalidInput)?)?.sync_all()
}
