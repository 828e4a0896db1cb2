//! The monitor of a system that has none.

use std::io;
use std::path::Path;

use super::FileChange;

/// There is none on this system.
pub enum ChangeMonitor {}

#[expect(missing_docs, reason = "they are those of Linux")]
impl ChangeMonitor {
    pub fn new(_root: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn watch(&mut self, _folder: &Path) -> io::Result<()> {
        match *self {}
    }

    pub fn take_changes(&mut self) -> Option<Vec<FileChange>> {
        match *self {}
    }

    pub fn can_miss(&self, _file: &Path) -> bool {
        match *self {}
    }

    pub fn reset(&mut self) {
        match *self {}
    }
}
