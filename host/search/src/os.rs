//! What this crate needs of the operating system in particular.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// Whether one watch on the root is the way to see a whole tree. Linux needs one for each folder.
pub(crate) const WATCHES_RECURSIVELY: bool = cfg!(target_os = "macos");

/// Stands for a file's content. The inode's own change time is in it, which no program can set.
pub(crate) fn stamp(file: &Metadata) -> u64 {
    let times =
        [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::cast_unsigned);
    let fields = times.into_iter().chain([file.len(), file.ino()]);
    xxhash_rust::xxh3::xxh3_64(&fields.flat_map(u64::to_le_bytes).collect::<Vec<u8>>())
}

/// Lets this thread, and those that it starts, give way to the user's own work.
pub(crate) fn lower_thread_priority() {
    // Elsewhere, the same call would slow down the whole process.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::setpriority_process(None, 15);
    }
}

pub(crate) fn is_on_battery() -> bool {
    let batteries = starship_battery::Manager::new().and_then(|manager| manager.batteries());
    batteries
        .into_iter()
        .flatten()
        .flatten()
        .any(|battery| battery.state() == starship_battery::State::Discharging)
}
