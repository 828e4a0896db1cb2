//! What this crate needs of Unix in particular.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{Pid, test_kill_process};

/// Whether one of this user's processes has that id.
pub(crate) fn is_running(process: u32) -> bool {
    process
        .try_into()
        .ok()
        .and_then(Pid::from_raw)
        .is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// Tells a file or folder from another that has taken its name.
pub(crate) fn identity(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.ino())
}
