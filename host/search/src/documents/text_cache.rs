//! The text of documents in memory. Opening a small one takes longer than searching it.

use std::collections::HashMap;
use std::sync::Arc;

use super::Section;

/// Each grep reads in the same order, so a full cache keeps what it has: that is asked for first.
const MAX_BYTES: usize = 16 << 20;
/// A larger text costs little more on disk.
const MAX_DOCUMENT_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(super) struct TextCache {
    by_key: HashMap<String, Arc<[Section]>>,
    bytes: usize,
}

impl TextCache {
    pub fn get(&self, key: &str) -> Option<Arc<[Section]>> {
        self.by_key.get(key).cloned()
    }

    pub fn offer(&mut self, key: &str, sections: &Arc<[Section]>) {
        self.remove(key);
        let bytes = bytes_of(sections);
        if bytes <= MAX_DOCUMENT_BYTES && self.bytes + bytes <= MAX_BYTES {
            self.by_key.insert(key.into(), sections.clone());
            self.bytes += bytes;
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.bytes -= self.by_key.remove(key).map_or(0, |sections| bytes_of(&sections));
    }
}

fn bytes_of(sections: &[Section]) -> usize {
    sections.iter().map(|section| size_of::<Section>() + section.text.len()).sum()
}
