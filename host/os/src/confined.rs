//! The one way that the host reads a workspace's file. A cloned repository decides what its names
//! lead to: a link, a pipe, a device or a file of any size.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, Read, Take};
use std::path::Path;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};

/// The start of a file.
pub struct FileHead {
    /// As many bytes as were asked for, at most.
    pub bytes: Vec<u8>,
    /// Whether the file has more.
    pub is_cut: bool,
}

impl FileHead {
    /// The bytes, if they are the whole file.
    pub fn whole(self) -> Option<Vec<u8>> {
        (!self.is_cut).then_some(self.bytes)
    }
}

/// An open folder, which was reached through no link. Its methods block.
pub struct ConfinedFolder(Dir);

/// What a name in a folder is.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A link, a pipe, a socket or a device.
    Other,
}

/// An open regular file. It ends where it ended when it was opened.
pub struct ConfinedFile {
    /// As of then.
    pub metadata: Metadata,
    content: Take<File>,
}

impl ConfinedFolder {
    /// Opens a folder below `root`.
    pub fn open(root: &Path, relative: &Path) -> io::Result<Self> {
        let top = Self(Dir::open_ambient_dir(root, cap_std::ambient_authority())?);
        relative.iter().try_fold(top, |folder, name| folder.open_folder(name.as_ref()))
    }

    /// Opens one of its entries.
    pub fn open_folder(&self, name: &Path) -> io::Result<Self> {
        self.0.open_dir_nofollow(name).map(Self)
    }

    /// Opens one of its entries.
    pub fn open_file(&self, name: &Path) -> io::Result<ConfinedFile> {
        // Opening a pipe would wait for a writer.
        let mut options = OpenOptions::new();
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        let file = self.0.open_with(name, &options)?.into_std();
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Ok(ConfinedFile { content: file.take(metadata.len()), metadata })
    }

    /// The name and the kind of each entry.
    pub fn entries(&self) -> io::Result<impl Iterator<Item = (OsString, EntryKind)>> {
        crate::sys::files::entries(&self.0)
    }
}

impl ConfinedFile {
    /// Opens a regular file below `root`. No link is followed. This blocks.
    pub fn open(root: &Path, relative: &Path) -> io::Result<Self> {
        let (folder, name) = open_parent(root, relative)?;
        folder.open_file(name)
    }
}

impl Read for ConfinedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

/// Reads up to `max_bytes` of a regular file below `root`. No link is followed. This blocks.
pub fn read_confined(root: &Path, relative: &Path, max_bytes: u64) -> io::Result<FileHead> {
    let ConfinedFile { metadata, content } = ConfinedFile::open(root, relative)?;
    let mut bytes = Vec::with_capacity(metadata.len().min(max_bytes) as usize + 1);
    content.into_inner().take(max_bytes).read_to_end(&mut bytes)?;
    Ok(FileHead { bytes, is_cut: metadata.len() > max_bytes })
}

/// What a link below `root` says. No link on the way to it is followed. This blocks.
pub fn read_link_confined(root: &Path, relative: &Path) -> io::Result<std::path::PathBuf> {
    let (folder, name) = open_parent(root, relative)?;
    folder.0.read_link_contents(name)
}

fn open_parent<'a>(root: &Path, relative: &'a Path) -> io::Result<(ConfinedFolder, &'a Path)> {
    let folder = ConfinedFolder::open(root, relative.parent().unwrap_or(relative))?;
    Ok((folder, relative.file_name().ok_or(io::ErrorKind::InvalidInput)?.as_ref()))
}
