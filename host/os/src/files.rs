//! Replacing files, and watching them.

use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;
use std::time::Duration;

use cap_std::fs::Dir;

use crate::sys::files::{retry_while_in_use, sync_folder};
use crate::system::System;

/// Whether one watch on the root is the way to see a whole tree. Linux needs one for each folder.
pub const WATCHES_RECURSIVELY: bool = !matches!(System::THIS, System::Linux);

/// Moves a file in one step, in place of any other. This blocks, on Windows for a few seconds if
/// another program has one of the two open.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    retry_while_in_use(|| fs::rename(&from, &to))
}

/// Makes the names in the folder at a path durable. This blocks.
pub fn sync_folder_at(path: &Path) -> io::Result<()> {
    sync_folder(&Dir::open_ambient_dir(path, cap_std::ambient_authority())?)
}

/// For evicting the oldest files of a cache. One from the future, which is from before the clock
/// was set back, counts as the oldest: otherwise each new file would be the first to go.
pub fn age(file: &DirEntry) -> Duration {
    let modified = file.metadata().and_then(|file| file.modified());
    modified.ok().and_then(|time| time.elapsed().ok()).unwrap_or(Duration::MAX)
}
