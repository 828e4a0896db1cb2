//! What this crate needs of Unix in particular.

use rustix::process::{Pid, test_kill_process};

/// Whether one of this user's processes has that id.
pub(crate) fn is_running(process: u32) -> bool {
    process
        .try_into()
        .ok()
        .and_then(Pid::from_raw)
        .is_some_and(|pid| test_kill_process(pid).is_ok())
}
