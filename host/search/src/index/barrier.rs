//! Making sure that the watcher has reported every edit made so far.
//!
//! It reports events in order. So once it has reported a marker file that is made now, in a folder
//! of the cache, it has reported all that came before.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

const PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Barrier {
    pub folder: PathBuf,
    last_made: AtomicU64,
    last_reported: Mutex<u64>,
    reported: Condvar,
}

impl Barrier {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, last_made: 0.into(), last_reported: 0.into(), reported: Condvar::new() }
    }

    /// False if the watcher has not reported the marker in time. This blocks.
    pub fn pass(&self) -> bool {
        let number = self.last_made.fetch_add(1, Ordering::Relaxed) + 1;
        let marker = self.folder.join(number.to_string());
        if File::create(&marker).and_then(|_| fs::remove_file(&marker)).is_err() {
            return false;
        }
        let mut last = self.last_reported.lock();
        !self.reported.wait_while_for(&mut last, |last| *last < number, PATIENCE).timed_out()
    }

    /// Takes a path that the watcher reports. False if it is no marker.
    pub fn note(&self, path: &Path) -> bool {
        let Ok(name) = path.strip_prefix(&self.folder) else { return false };
        if let Some(number) = name.to_str().and_then(|name| name.parse().ok()) {
            let mut last = self.last_reported.lock();
            *last = u64::max(*last, number);
            self.reported.notify_all();
        }
        true
    }
}
