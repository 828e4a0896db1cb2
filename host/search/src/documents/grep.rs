//! Finding lines in the stored text of documents.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::{Collection, Section};
use crate::scan::{LineSearch, Pattern, PatternError};

/// How much of a line is shown on each side of a match.
const MARGIN_BYTES: usize = 150;
const MAX_MATCH_BYTES: usize = 600;

/// A line that matches.
pub struct FoundLine {
    /// Its document's position among the keys.
    pub document: usize,
    /// Its section's.
    pub label: Option<String>,
    /// In its section, counted from 1.
    pub number: usize,
    /// The part around its first match.
    pub text: String,
}

/// A search for lines, ready to run.
pub struct DocumentGrep {
    search: LineSearch,
    wanted: Range<usize>,
    deadline: Instant,
}

impl DocumentGrep {
    /// `wanted` counts the matching lines from 0.
    pub fn new(
        pattern: &Pattern,
        wanted: Range<usize>,
        deadline: Instant,
    ) -> Result<Self, PatternError> {
        Ok(Self {
            search: LineSearch::new(pattern, &Arc::default())?.numbered(0),
            wanted,
            deadline,
        })
    }
}

impl Collection {
    /// The wanted lines, in the order of the keys. This blocks.
    pub fn grep<'a>(
        &self,
        DocumentGrep { mut search, wanted, deadline }: DocumentGrep,
        keys: impl Iterator<Item = Option<&'a str>>,
    ) -> io::Result<Vec<FoundLine>> {
        let (locator, mut found, mut count) = (search.clone(), Vec::new(), 0);
        for (document, key) in keys.enumerate() {
            let Some(sections) = key.and_then(|key| self.cached_sections(key)) else { continue };
            for Section { label, text } in sections.iter() {
                if count >= wanted.end {
                    return Ok(found);
                }
                if Instant::now() > deadline {
                    return Err(io::ErrorKind::TimedOut.into());
                }
                search.run_on(text.as_bytes(), |line| {
                    if wanted.contains(&count) {
                        let (label, text) = (label.clone(), excerpt(&locator, line.bytes));
                        found.push(FoundLine { document, label, number: line.number, text });
                    }
                    count += 1;
                    count < wanted.end
                })?;
            }
        }
        Ok(found)
    }

    /// None for a document that is not read yet, or has gone since.
    fn cached_sections(&self, key: &str) -> Option<Arc<[Section]>> {
        if let Some(sections) = self.cached.lock().get(key) {
            return Some(sections);
        }
        let header = self.header(key)?;
        let sections = self.sections(key).ok()?.into();
        let mut cached = self.cached.lock();
        // It may have been read again meanwhile, under other limits.
        if self.header(key).is_some_and(|now| Arc::ptr_eq(&now, &header)) {
            cached.offer(key, &sections);
        }
        Some(sections)
    }
}

fn excerpt(search: &LineSearch, line: &[u8]) -> String {
    let (found, line) = (search.match_in(line), String::from_utf8_lossy(line));
    let start = line.floor_char_boundary(found.start.saturating_sub(MARGIN_BYTES));
    let end = found.end.min(found.start + MAX_MATCH_BYTES) + MARGIN_BYTES;
    line[start..line.floor_char_boundary(end)].into()
}
