//! Asking which files have changed, with the certainty that every earlier change is in the answer.
//!
//! Only Linux can promise that: it queues a change's event before the call that made the change returns.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use self::inotify::ChangeMonitor;
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::ChangeMonitor;

/// A change to anything but a folder.
#[derive(Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Relative to the monitor's root.
    pub path: PathBuf,
    /// Whether the name has appeared or gone. Otherwise only the file's content or attributes have changed.
    pub is_name_change: bool,
}
