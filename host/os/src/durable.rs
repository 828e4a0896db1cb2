//! Replacing a file so that a crash leaves either its old content or its new. Everything here blocks.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::files::{rename, sync_folder_at};
use crate::links::resolve;
use crate::sys::files::{create_private_folder, exchange};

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
