//! Reading some lines of a file, numbered as grep numbers them.

use std::io;
use std::ops::RangeInclusive;

use toolbay_os::ConfinedFile;

use super::{LineSearch, Pattern, Scope};

/// Of a longer line, a result has only so much.
const EXCERPT_BYTES: usize = 500;

/// A run of a file's lines.
#[derive(Debug, Default)]
pub struct Lines {
    /// With `\n` after each, unless the file ends without one.
    pub content: String,
    /// How many they are.
    pub count: usize,
    /// How many the file has.
    pub total: usize,
    /// Whether some of their bytes are not UTF-8, and have been replaced.
    pub is_lossy: bool,
}

/// Reads lines, counted from 1, of the file that the scope names. It stops before they take more
/// than `max_bytes` as JSON, but gives at least one. None if the file is not text. This blocks.
pub fn read_lines(
    scope: &Scope,
    wanted: RangeInclusive<usize>,
    max_bytes: usize,
) -> io::Result<Option<Lines>> {
    let any = LineSearch::new(&Pattern::default(), &scope.cancelled).map_err(io::Error::other)?;
    let (mut lines, mut bytes, mut is_ended) = (Lines::default(), 0, true);
    let file = ConfinedFile::open(&scope.root, scope.path.as_ref())?;
    let is_text = any.numbered(0).run(file, |line| {
        lines.total = line.number;
        if wanted.contains(&line.number) && bytes <= max_bytes {
            let text = String::from_utf8_lossy(line.bytes);
            bytes += serde_json::to_string(&text).map_or(0, |json| json.len());
            if bytes <= max_bytes || lines.count == 0 {
                lines.content.extend([&text, "\n"]);
                lines.count += 1;
                lines.is_lossy |= text.as_bytes() != line.bytes;
                is_ended = line.is_ended;
            }
        }
        true
    })?;
    if !is_ended {
        lines.content.pop();
    }
    Ok(is_text.then_some(lines))
}

/// A line, or the part of a long one around a byte.
pub(crate) fn excerpt(line: &[u8], column: usize) -> String {
    if line.len() <= EXCERPT_BYTES {
        return String::from_utf8_lossy(line).into();
    }
    let start = column.saturating_sub(EXCERPT_BYTES / 4).min(line.len() - EXCERPT_BYTES);
    let part = String::from_utf8_lossy(&line[start..start + EXCERPT_BYTES]);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let whole_characters = part.trim_matches(char::REPLACEMENT_CHARACTER);
    [mark(start > 0), whole_characters, mark(start + EXCERPT_BYTES < line.len())].concat()
}
