//! A rename judges all that it moves, so no other call may add to that tree meanwhile.
//!
//! Only overlapping paths wait for one another: a hung folder must not hold up the others.

use std::path::{Path, PathBuf};

use parking_lot::{Condvar, Mutex};
use toolbay_os::is_under_any;

static LOCKED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

/// Keeps other calls from creating or moving anything at, above or below some paths.
pub(super) struct TreeLock(Vec<PathBuf>);

impl TreeLock {
    /// This blocks.
    pub fn on(paths: &[&Path]) -> Self {
        let paths: Vec<PathBuf> = paths.iter().map(|&path| path.to_owned()).collect();
        let mut locked = LOCKED.lock();
        RELEASED.wait_while(&mut locked, |locked| {
            paths.iter().any(|path| is_under_any(path, locked))
                || locked.iter().any(|path| is_under_any(path, &paths))
        });
        locked.extend_from_slice(&paths);
        Self(paths)
    }
}

impl Drop for TreeLock {
    fn drop(&mut self) {
        LOCKED.lock().retain(|path| !self.0.contains(path));
        RELEASED.notify_all();
    }
}
