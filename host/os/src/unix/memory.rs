//! Keeping the daemon's resident memory near what it uses.

use std::path::Path;

/// Tunes glibc's allocator for a process that lives long and is mostly idle. Call it before any thread is started.
pub fn keep_little_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let settings = [
            // Each arena keeps free memory of its own, and by default there are eight for each core.
            (libc::M_ARENA_MAX, cores.try_into().unwrap_or(1)),
            // glibc would raise these to twice the largest block that has been freed: the model's weights.
            (libc::M_MMAP_THRESHOLD, 4 << 20),
            (libc::M_TRIM_THRESHOLD, 4 << 20),
            // A block that waits in a fast bin keeps its whole arena from shrinking, even through `malloc_trim`.
            (libc::M_MXFAST, 0),
        ];
        for (setting, value) in settings {
            #[expect(unsafe_code, reason = "std has no such function")]
            // SAFETY: it changes one number, which only says where memory comes from and when it goes back.
            unsafe {
                libc::mallopt(setting, value);
            }
        }
    }
}

/// Gives freed memory back to the system, after work that took much of it. glibc would keep it for the thread that
/// freed it.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "std has no such function")]
    // SAFETY: it takes the allocator's own locks, and leaves memory in use alone.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has the system reclaim the code of a library that cannot be unloaded. It is read again when it next runs.
#[cfg(target_os = "linux")]
pub fn page_out_library(library: &Path) {
    use rustix::mm::{Advice, madvise};

    let (Ok(library), Ok(maps)) =
        (crate::canonical(library), std::fs::read_to_string("/proc/self/maps"))
    else {
        return;
    };
    let code_of_library = |line: &str| {
        let (range, rest) = line.split_once(" r-xp ")?;
        let (start, end) = range
            .split_once('-')
            .filter(|_| Path::new(&rest[rest.find('/').unwrap_or(0)..]) == library)?;
        Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
    };
    for range in maps.lines().filter_map(code_of_library) {
        let start = std::ptr::without_provenance_mut(range.start);
        #[expect(unsafe_code, reason = "other advice can discard data")]
        // SAFETY: this advice changes no content, whatever is mapped there by now.
        let _ = unsafe { madvise(start, range.len(), Advice::LinuxPageOut) };
    }
}

/// Only Linux takes such advice.
#[cfg(not(target_os = "linux"))]
pub fn page_out_library(_: &Path) {}
