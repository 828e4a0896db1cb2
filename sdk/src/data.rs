//! Folders of the plugin's own, for one that declares `needs(data = "read")` or `"write"`.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;

pub use crate::bindings::toolbay::plugin::data::{
    Entry, Lock, Part, folder, is_writable, scan, take_lock,
};

/// `EIO`, which is all that wasi-libc says of any write that fails.
const UNEXPLAINED: i32 = 29;

/// Writes a file whole or not at all, with the folders above it. Once this returns, it survives a crash.
pub fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    // The dot keeps it from the host's watcher.
    let staged = folder.join(format!(".{:016x}.tmp", RandomState::new().hash_one(file)));
    write_new(&staged, content)?;
    fs::rename(&staged, file).inspect_err(|_| _ = fs::remove_file(&staged))?;
    File::open(folder)?.sync_all()
}

/// Writes a file that is not there yet, and waits until its content is on the disk. If that fails, it is removed.
pub fn write_new(file: &Path, mut content: impl Read) -> io::Result<()> {
    let mut written = io::BufWriter::with_capacity(1 << 20, File::create_new(file)?);
    let result =
        io::copy(&mut content, &mut written).and_then(|_| written.into_inner()?.sync_all());
    result.map_err(|error| {
        let _ = fs::remove_file(file);
        match error.raw_os_error() {
            Some(UNEXPLAINED) => io::Error::other("the write failed, and the disk may be full"),
            _ => error,
        }
    })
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
