//! Unified hunks, as git prints them.

use std::io;

use gix::bstr::ByteSlice;
use gix::diff::blob::unified_diff::{ConsumeHunk, ContextSize, DiffLineKind, HunkHeader};
use gix::diff::blob::{Algorithm, InternedInput, UnifiedDiff, diff_with_slider_heuristics};

use crate::types;

/// Compares two texts, and keeps whole lines of the patch up to `max_bytes`.
pub(crate) fn unified(
    old: &[u8],
    new: &[u8],
    algorithm: Algorithm,
    max_bytes: usize,
) -> io::Result<types::Patch> {
    let input = InternedInput::new(old, new);
    let diff = diff_with_slider_heuristics(algorithm, &input);
    let patch = types::Patch {
        additions: diff.count_additions(),
        deletions: diff.count_removals(),
        hunks: String::new(),
        complete: true,
    };
    let printer = Printer { patch, max_bytes, old: &input, heading: b"", searched: 0 };
    UnifiedDiff::new(&diff, &input, printer, ContextSize::symmetrical(3)).consume()
}

struct Printer<'a> {
    patch: types::Patch,
    max_bytes: usize,
    old: &'a InternedInput<&'a [u8]>,
    /// The last line above the hunk that looks like the start of a definition.
    heading: &'a [u8],
    /// How many lines were searched for it.
    searched: usize,
}

impl Printer<'_> {
    fn print(&mut self, line: &str) {
        self.patch.complete &= self.patch.hunks.len() + line.len() < self.max_bytes;
        if self.patch.complete {
            self.patch.hunks.extend([line, "\n"]);
        }
    }
}

impl ConsumeHunk for Printer<'_> {
    type Out = types::Patch;

    fn consume_hunk(
        &mut self,
        header: HunkHeader,
        lines: &[(DiffLineKind, &[u8])],
    ) -> io::Result<()> {
        let above = header.before_hunk_start.saturating_sub(1) as usize;
        let unsearched = self.old.before.get(self.searched..above).unwrap_or_default();
        let starts_definition =
            |line: &&[u8]| matches!(line.first(), Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$'));
        let heading =
            unsearched.iter().map(|&token| self.old.interner[token]).rfind(starts_definition);
        self.heading = heading.map_or(self.heading, |line| &line[..line.len().min(80)]);
        self.searched = above;

        let old = span(header.before_hunk_start, header.before_hunk_len);
        let new = span(header.after_hunk_start, header.after_hunk_len);
        self.print(format!("@@ -{old} +{new} @@ {}", self.heading.as_bstr()).trim_end());
        for (kind, line) in lines {
            if !self.patch.complete {
                break;
            }
            let text = line.strip_suffix(b"\n");
            self.print(&format!("{}{}", kind.to_prefix(), text.unwrap_or(line).as_bstr()));
            if text.is_none() {
                self.print(r"\ No newline at end of file");
            }
        }
        Ok(())
    }

    fn finish(self) -> types::Patch {
        self.patch
    }
}

fn span(start: u32, length: u32) -> String {
    match length {
        // An empty span is named by the line before it.
        0 => format!("{},0", start.saturating_sub(1)),
        1 => start.to_string(),
        _ => format!("{start},{length}"),
    }
}
