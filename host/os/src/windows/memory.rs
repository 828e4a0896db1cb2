//! Windows returns free memory and trims a process's pages by itself.

use std::path::Path;

/// Does nothing here.
pub fn keep_little_free_memory() {}

/// Does nothing here.
pub fn release_free_memory() {}

/// Does nothing here.
pub fn page_out_library(_: &Path) {}
