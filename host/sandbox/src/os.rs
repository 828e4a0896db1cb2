//! What this crate needs of Unix in particular.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// The path that git's bytes name.
pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The bytes that git uses for a path.
pub(crate) fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// A child with its own process group, which is told to end if this is dropped while it runs.
pub struct ProcessGroup(pub Child);

impl ProcessGroup {
    /// Starts the child.
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        command.process_group(0).spawn().map(Self)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Tokio forgets the id once the child is reaped, so it cannot name another process.
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // Not KILL: git removes its lock files on TERM.
            let _ = kill_process_group(leader, Signal::TERM);
        }
    }
}
