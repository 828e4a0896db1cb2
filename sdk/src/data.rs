//! Folders of the plugin's own, for one that declares `needs(data = "read")` or `"write"`.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::Path;

pub use crate::bindings::toolbay::plugin::data::{
    Entry, Lock, Part, folder, is_writable, scan, take_lock,
};

/// Writes a file whole or not at all, with the folders above it. Once this returns, it survives a crash.
pub fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    // The dot keeps it from the host's watcher.
    let staged = folder.join(format!(".{:016x}.tmp", RandomState::new().hash_one(file)));
    let write = || {
        let mut written = File::create_new(&staged)?;
        written.write_all(content)?;
        written.sync_all()?;
        fs::rename(&staged, file)
    };
    write().inspect_err(|_| _ = fs::remove_file(&staged))?;
    File::open(folder)?.sync_all()
}

/// Makes a folder and those above it, so that they survive a crash.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else {
        return Ok(());
    };
    create_folder(parent)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => File::open(parent)?.sync_all(),
    }
}
