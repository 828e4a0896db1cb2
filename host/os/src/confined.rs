//! The one way that the host reads a workspace's file. A cloned repository decides what its names
//! lead to: a link, a pipe, a device or a file of any size.

use std::io::{self, Read};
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

/// Reads up to `max_bytes` of a regular file below `root`. No link is followed. This blocks.
pub fn read_confined(root: &Path, relative: &Path, max_bytes: u64) -> io::Result<FileHead> {
    let (folder, name) = open_parent(root, relative)?;
    // Opening a pipe would wait for a writer.
    let mut options = OpenOptions::new();
    let file =
        folder.open_with(name, options.read(true).follow(FollowSymlinks::No).nonblock(true))?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(max_bytes) as usize + 1);
    file.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(FileHead { bytes, is_cut: metadata.len() > max_bytes })
}

/// What a link below `root` says. No link on the way to it is followed. This blocks.
pub fn read_link_confined(root: &Path, relative: &Path) -> io::Result<std::path::PathBuf> {
    let (folder, name) = open_parent(root, relative)?;
    folder.read_link_contents(name)
}

fn open_parent<'a>(root: &Path, relative: &'a Path) -> io::Result<(Dir, &'a Path)> {
    let mut folder = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
    for name in relative.parent().into_iter().flatten() {
        folder = folder.open_dir_nofollow(name)?;
    }
    Ok((folder, relative.file_name().ok_or(io::ErrorKind::InvalidInput)?.as_ref()))
}
