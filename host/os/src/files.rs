//! Paths, permissions, and telling files apart.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, DirEntry, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{CWD, RenameFlags, renameat_with};
/// Error numbers, which WASI passes on to a guest.
pub use rustix::io::Errno;
use rustix::process::geteuid;

/// Whether one watch on the root is the way to see a whole tree. Linux needs one for each folder.
pub const WATCHES_RECURSIVELY: bool = cfg!(target_os = "macos");

/// The path that git's bytes name.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The bytes that git uses for a path.
pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// Creates a folder, and those above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Makes sure that a folder exists and that no other user can reach into it.
pub fn secure_folder(folder: &Path) -> io::Result<()> {
    create_private_folder(folder)?;
    // The link too, if it is one: in a shared folder, another user may have planted it.
    let metadata = folder.metadata()?;
    if [folder.symlink_metadata()?.uid(), metadata.uid()] != [geteuid().as_raw(); 2] {
        return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Swaps two files in one step. Some file systems cannot.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

/// Whether a file is a program.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Tells a file or folder from another that has taken its name.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// For evicting the oldest files of a cache. One from the future, which is from before the clock
/// was set back, counts as the oldest: otherwise each new file would be the first to go.
pub fn age(file: &DirEntry) -> Duration {
    let modified = file.metadata().and_then(|file| file.modified());
    modified.ok().and_then(|time| time.elapsed().ok()).unwrap_or(Duration::MAX)
}

/// What changes with a file's content. The inode's own change time is in it, which no program can set.
pub fn version_of(file: &Metadata) -> impl Iterator<Item = u64> {
    let times =
        [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::cast_unsigned);
    times.into_iter().chain([file.len(), file.ino()])
}
