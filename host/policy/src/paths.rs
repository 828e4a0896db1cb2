//! The spellings of a path, and writing to one safely.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;
pub use toolbay_os::{Unplaceable, canonical, create_private_folder};
use toolbay_os::{check_reach, exchange, plain, rename, respell, sync_folder_at};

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

/// Makes a path that a user typed absolute: `~` is their home, and a relative path starts at `base`.
pub fn expand(path: &Path, base: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => normalize(&home.join(rest)),
        _ => normalize(&base.join(plain(path))),
    }
}

/// The same for a path that a tool was called with, if it is safe to look at.
pub fn expand_argument(path: &Path, base: &Path) -> Result<PathBuf, Unplaceable> {
    let path = expand(path, base);
    check_reach(&path, base).map(|()| path)
}

/// Where a path leads that a file in a workspace names, from that file's folder. This blocks.
pub fn follow_pointer(folder: &Path, named: &Path) -> Option<PathBuf> {
    let path = plain(&folder.join(named)).into_owned();
    check_reach(&path, folder).ok().and_then(|()| canonical(path).ok())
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

/// Writes a file atomically and durably, and through a link, as into a folder of dotfiles. A new one is private.
pub fn replace(file: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let (file, temporary) = write_beside(file, content.as_ref())?;
    move_into_place(temporary, &file)?;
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
        Err(_) => move_into_place(temporary, &file)?,
    }
    sync_folder_of(&file).map(|()| true)
}

/// The text of a file, which is empty if the file is missing.
pub fn read_or_empty(file: &Path) -> io::Result<String> {
    match fs::read_to_string(file) {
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

/// Puts a temporary file in place of another, atomically.
pub fn move_into_place(temporary: NamedTempFile, file: &Path) -> io::Result<()> {
    let temporary = temporary.into_temp_path().keep()?;
    rename(&temporary, file).inspect_err(|_| _ = fs::remove_file(&temporary))
}

fn sync_folder_of(file: &Path) -> io::Result<()> {
    sync_folder_at(file.parent().ok_or(io::ErrorKind::InvalidInput)?)
}
