//! Paths, permissions, and telling files apart.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::{Duration, Instant};
use std::{io, thread};

use cap_fs_ext::OpenOptionsMaybeDirExt;
use cap_std::fs::{Dir, OpenOptions};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, FILE_FLAG_BACKUP_SEMANTICS, READ_CONTROL, WRITE_DAC,
};
use windows_sys::Win32::System::Com::CoTaskMemFree;
use windows_sys::Win32::UI::Shell::{FOLDERID_ProgramFiles, SHGetKnownFolderPath};

use super::security::{Descriptor, is_own_file};
use super::win32::{checked, from_wide, is_any_of, wide};
use crate::confined::EntryKind;
use crate::programs::has_program_ending;

/// How long a change waits for another program to close a file. A virus scanner opens each new one.
const IN_USE_PATIENCE: Duration = Duration::from_secs(3);
const IN_USE_RETRY: Duration = Duration::from_millis(10);

/// The policy of every home on this machine, where only an administrator can write. Any user could
/// plant one in `ProgramData`, or change the variable that names a folder.
pub fn system_policy_file() -> PathBuf {
    let mut text = null_mut();
    // SAFETY: the call allocates a text with a final NUL if it succeeds. It must be freed either way.
    let folder = unsafe {
        let result = SHGetKnownFolderPath(&FOLDERID_ProgramFiles, 0, null_mut(), &mut text);
        let folder = (result == 0).then(|| from_wide(text));
        CoTaskMemFree(text.cast());
        folder
    };
    PathBuf::from(folder.unwrap_or(r"C:\Program Files".into())).join(r"toolbay\policy.toml")
}

/// The path that git's bytes name. If they are not UTF-8, it is one that no file can have.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or("?"))
}

/// Creates a folder, and those above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let Some((above, name)) = path.parent().zip(path.file_name()).filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    create_private_folder(above)?;
    #[expect(clippy::disallowed_methods, reason = "only with its prefix may the path be long")]
    let (long, descriptor) = (wide(above.canonicalize()?.join(name)), Descriptor::private()?);
    // SAFETY: the path ends in NUL, and the descriptor outlives the call.
    let created = checked(unsafe { CreateDirectoryW(long.as_ptr(), &descriptor.attributes()) });
    created.or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Makes sure that a folder exists and that no other user can reach into it.
pub fn secure_folder(folder: &Path) -> io::Result<()> {
    create_private_folder(folder)?;
    let opened = open_for(READ_CONTROL | WRITE_DAC, folder)?;
    if !is_own_file(&opened)? {
        return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
    }
    Descriptor::private()?.apply_to(&opened)
}

/// Opens a file or a folder with only these rights.
fn open_for(rights: u32, path: &Path) -> io::Result<File> {
    File::options().access_mode(rights).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// Swaps two files in one step. Windows cannot.
pub fn exchange(_one: &Path, _other: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether a file is a program.
pub fn is_executable(path: &Path) -> bool {
    has_program_ending(path) && path.is_file()
}

/// Tells a file or folder from another that has taken its name.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    use cap_fs_ext::MetadataExt;
    let metadata = cap_std::fs::Metadata::from_file(&open_for(0, path).ok()?).ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// What changes with a file's content.
pub fn version_of(file: &Metadata) -> impl Iterator<Item = u64> {
    [file.last_write_time(), file.creation_time(), file.len()].into_iter()
}

/// Runs a change to a file, and again for a few seconds while another program has that open.
pub fn retry_while_in_use<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let deadline = Instant::now() + IN_USE_PATIENCE;
    loop {
        match change() {
            Err(error)
                if is_any_of(&error, &[ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION])
                    && Instant::now() < deadline =>
            {
                thread::sleep(IN_USE_RETRY);
            }
            result => return result,
        }
    }
}

/// Makes the names in a folder durable. This blocks.
pub fn sync_folder(folder: &Dir) -> io::Result<()> {
    // NTFS flushes a folder that is open for writing. Shares and other file systems refuse, and
    // have no other way.
    let opened = folder.open_with(".", OpenOptions::new().write(true).maybe_dir(true));
    let _ = opened.and_then(|folder| folder.sync_all());
    Ok(())
}

/// Opens what stands for a folder when processes take turns in it. Closing it unlocks it.
pub fn lock_file_of(folder: &Path) -> io::Result<File> {
    // Windows locks no folder.
    File::options().create(true).truncate(false).write(true).open(folder.join(".lock"))
}

pub(crate) fn entries(folder: &Dir) -> io::Result<impl Iterator<Item = (OsString, EntryKind)>> {
    Ok(folder.entries()?.map_while(Result::ok).filter_map(|entry| {
        let kind = match entry.file_type().ok()? {
            kind if kind.is_file() => EntryKind::File,
            kind if kind.is_dir() => EntryKind::Folder,
            _ => EntryKind::Other,
        };
        Some((entry.file_name(), kind))
    }))
}
