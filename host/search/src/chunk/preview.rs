//! The few lines of a chunk that a hit shows.

use std::ops::Range;

use memchr::memmem::Finder;

use super::{Source, shortened};
use crate::syntax::guess;
use crate::terms;

const LINES: usize = 10;
/// How much of a long line is shown before the term that was found in it.
const LEAD_BYTES: usize = 80;

pub(crate) struct Preview {
    pub text: String,
    /// Its first line, counted from 0.
    pub start: usize,
    /// The line that it is about. A comment is about the line after it.
    pub subject: usize,
}

impl Source<'_> {
    /// The lines of a chunk around the first that has the most of some terms.
    pub fn preview(&self, lines: Range<usize>, terms: &[Finder<'_>]) -> Preview {
        let indexed = Vec::from_iter(lines.clone().map(|line| self.line(line))).join("\n");
        let folded = terms::fold(&indexed).to_lowercase();
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', folded.as_bytes()).collect();
        let mut counts = vec![0; ends.len() + 1];
        for term in terms {
            let mut last = None;
            for at in term.find_iter(folded.as_bytes()) {
                let line = ends.partition_point(|end| *end < at);
                counts[line] += usize::from(last.replace(line) != Some(line));
            }
        }
        let best = (0..counts.len()).rev().max_by_key(|line| counts[*line]).unwrap_or(0);
        let start = lines.start + best.saturating_sub(2).min(lines.len().saturating_sub(LINES));
        let shown =
            (start..lines.end).take(LINES).map(|line| excerpt(self.whole_line(line), terms));
        let mut from_best = lines.start + best..lines.end;
        let subject = from_best.find(|line| !guess::is_preamble(self.line(*line)));
        Preview {
            text: Vec::from_iter(shown).join("\n"),
            start,
            subject: subject.unwrap_or(lines.start + best),
        }
    }
}

/// A line, shortened around the first of the terms if they all lie beyond its beginning.
fn excerpt(line: &str, terms: &[Finder<'_>]) -> String {
    let beginning = shortened(line);
    if beginning == line {
        return beginning;
    }
    let first_in = |text: &str| {
        let text = text.to_ascii_lowercase();
        terms.iter().filter_map(|term| term.find(text.as_bytes())).min()
    };
    match first_in(line).filter(|_| first_in(&beginning).is_none()) {
        Some(at) => {
            let start = line.ceil_char_boundary(at.saturating_sub(LEAD_BYTES));
            format!("…{}", shortened(&line[start..]))
        }
        None => beginning,
    }
}
