//! Paths, permissions, and telling files apart.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use rustix::fs::{
    AtFlags, CWD, FileType, Mode, OFlags, RenameFlags, openat, renameat_with, statat,
};
use rustix::process::geteuid;

use crate::confined::EntryKind;

/// The policy of every home on this machine, where only an administrator can write.
pub fn system_policy_file() -> PathBuf {
    "/etc/toolbay/policy.toml".into()
}

/// The path that git's bytes name.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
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

/// What changes with a file's content. The inode's own change time is in it, which no program can set.
pub fn version_of(file: &Metadata) -> impl Iterator<Item = u64> {
    let times =
        [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::cast_unsigned);
    times.into_iter().chain([file.len(), file.ino()])
}

/// Runs a change to a file. Unix lets it through whoever has the file open.
pub fn retry_while_in_use<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    change()
}

/// Makes the names in a folder durable. This blocks.
pub fn sync_folder(folder: &Dir) -> io::Result<()> {
    folder.open(".")?.sync_all()
}

/// Opens what stands for a folder when processes take turns in it. Closing it unlocks it.
pub fn lock_file_of(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

pub(crate) fn entries(folder: &Dir) -> io::Result<impl Iterator<Item = (OsString, EntryKind)>> {
    // cap-std's own listing opens the folder twice, which a walk of many small folders feels.
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let listing = rustix::fs::Dir::new(openat(folder, ".", flags, Mode::empty())?)?;
    Ok(listing.map_while(Result::ok).filter_map(move |entry| {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            // Some file systems do not list the kind.
            FileType::Unknown => {
                let stat = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
                FileType::from_raw_mode(stat.st_mode)
            }
            listed => listed,
        };
        let kind = match kind {
            FileType::RegularFile => EntryKind::File,
            FileType::Directory => EntryKind::Folder,
            _ => EntryKind::Other,
        };
        (name != "." && name != "..").then(|| (name.to_owned(), kind))
    }))
}
