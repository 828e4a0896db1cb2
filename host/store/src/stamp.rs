//! Noticing that a file has changed, and that its writer is done.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Editors truncate a file, or move it away, before they write it. Read in between, the
/// configuration would be empty: valid, and more generous than most.
const SETTLING: Duration = Duration::from_millis(100);
const SLOW_SAVE: Duration = Duration::from_secs(2);

/// Stands for a file's content, as long as the file is left alone. Links are followed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stamp(Option<Seen>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Seen {
    length: u64,
    modified: Option<SystemTime>,
    /// Tells apart files that were moved into place with their times kept.
    created: Option<SystemTime>,
    permissions: std::fs::Permissions,
}

impl Stamp {
    /// The stamp of a file as it is now. The file need not exist.
    pub fn of(path: &Path) -> Self {
        Self(path.metadata().ok().map(|file| Seen {
            length: file.len(),
            modified: file.modified().ok(),
            created: file.created().ok(),
            permissions: file.permissions(),
        }))
    }

    /// Waits a while longer if the file is empty or missing. On a busy disk, a save can stay at
    /// that step for far more than a moment.
    pub fn wait_for_content(path: &Path) {
        let started = Instant::now();
        while Self::of(path).0.is_none_or(|file| file.length == 0) && started.elapsed() < SLOW_SAVE
        {
            std::thread::sleep(SETTLING);
        }
    }

    /// Reads a file that has stayed the same for a moment. None if it is still changing.
    pub fn read_settled<T>(path: &Path, read: impl FnOnce() -> T) -> Option<(Self, T)> {
        let stamp = Self::of(path);
        std::thread::sleep(SETTLING);
        let content = read();
        (stamp == Self::of(path)).then_some((stamp, content))
    }
}
