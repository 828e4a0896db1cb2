//! The one tree under `/` that a guest sees.
//!
//! On Unix it is the host's own. On Windows, `C:\a` is `/C:/a` there, and `\\server\share\a` is
//! `/UNC/server/share/a`. The folders above those have no path on the host. They keep the guest's,
//! which Windows does not count as absolute.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::path_of;
use crate::paths::{bytes_of, placed};
use crate::system::IS_WINDOWS;
use crate::windows_path::{Unplaceable, of_guest_path};

/// A path of the host as a guest sees it.
pub fn guest_path(path: &Path) -> String {
    String::from_utf8_lossy(&guest_bytes(path)).into_owned()
}

/// The same for a path that may be relative, or not Unicode, as a link's target.
pub fn guest_bytes(path: &Path) -> Cow<'_, [u8]> {
    match IS_WINDOWS.then(|| placed(path)) {
        Some(Ok(placed)) => placed.in_guest_tree().into_bytes().into(),
        _ => bytes_of(path),
    }
}

/// The host's path for an absolute one of a guest. No link is followed.
pub fn host_path(seen: &str) -> Result<PathBuf, Unplaceable> {
    Ok(if IS_WINDOWS { of_guest_path(seen)?.into() } else { seen.into() })
}

/// Goes from a folder to an entry that a guest has named.
pub fn descend(folder: &mut PathBuf, name: &[u8]) -> Result<(), Unplaceable> {
    if IS_WINDOWS {
        *folder = host_path(&format!("{}/{}", guest_path(folder), String::from_utf8_lossy(name)))?;
    } else {
        folder.push(path_of(name));
    }
    Ok(())
}

/// Goes to the folder that a guest sees above a path. Above `/` is `/`.
pub fn ascend(path: &mut PathBuf) {
    if !path.pop() && IS_WINDOWS {
        let seen = guest_path(path);
        let above = seen.rsplit_once('/').and_then(|(above, _)| host_path(above).ok());
        *path = above.unwrap_or_else(|| "/".into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_walks_from_its_root_to_a_real_folder_and_back() {
        let real = crate::canonical(std::env::temp_dir()).unwrap();
        let (seen, mut path) = (guest_path(&real), PathBuf::from("/"));
        for name in seen.strip_prefix('/').unwrap().split('/') {
            descend(&mut path, name.as_bytes()).unwrap();
        }
        assert_eq!((&path, &host_path(&seen).unwrap()), (&real, &real));
        (0..=seen.matches('/').count()).for_each(|_| ascend(&mut path));
        assert_eq!(guest_path(&path), "/");
    }
}
