//! Cutting a file into chunks that follow its definitions.

mod outline;
mod parser;
mod symbols;
mod syntax;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::parser::Parser;
pub use self::parser::{PARSER_COMMAND, ParseFault, serve_parser};
use self::symbols::Kind;
pub use self::symbols::{Outline, Symbol};
use crate::terms;

/// About what the model reads of a chunk.
const MAX_BYTES: usize = 1400;
/// A chunk takes in the next definition too, until it is this long.
const MIN_BYTES: usize = 400;
/// Above this, only a file's head and signatures are indexed.
const LARGE_FILE_BYTES: usize = 512 << 10;
const HEAD_LINES: usize = 100;
const MAX_LARGE_FILE_CHUNKS: usize = 500;
/// A chunk of signatures spans no more, so that its lines still say where to look.
const MAX_LINES: usize = 500;
/// How much of one line counts. More is minified code or data.
const MAX_LINE_BYTES: usize = 4000;

/// A run of lines.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Chunk {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// What it defines.
    pub names: Vec<String>,
}

/// Something that a file defines.
#[derive(Serialize, Deserialize)]
pub(crate) struct Definition {
    lines: Range<usize>,
    name: Option<String>,
    /// The line that has the name, which attributes may stand before.
    name_line: usize,
    kind: Kind,
}

/// How good a place the start of a line is for a cut.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    None,
    AfterBlankLine,
    AfterDefinition,
    BeforeDefinition,
}

/// A file's text, by lines.
pub(crate) struct Source<'a> {
    path: &'a str,
    text: &'a str,
    /// How many lines stand before `lines`.
    skipped: usize,
    lines: Vec<&'a str>,
}

/// A chunk that was read again.
pub(crate) struct Found {
    pub text: String,
    pub approved: String,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text, skipped: 0, lines: text.split_terminator('\n').collect() }
    }

    /// What [`Self::text`] gives for a chunk, if the file still has it. It splits no other line.
    pub fn find(path: &'a str, text: &'a str, lines: Range<u32>, key: u64) -> Option<Found> {
        let lines = lines.start as usize..lines.end as usize;
        let start = match lines.start.checked_sub(1) {
            Some(before) => memchr::memchr_iter(b'\n', text.as_bytes()).nth(before)? + 1,
            None => 0,
        };
        let own = text[start..].split_terminator('\n').take(lines.len()).collect();
        let source = Self { path, text, skipped: lines.start, lines: own };
        let text = source.text(lines);
        let approved = source.approved(&text);
        (Self::key(&approved) == key).then_some(Found { text, approved })
    }

    /// In the order of their first lines. For a file that was not parsed, they are guessed.
    fn definitions(&self, parsed: Option<Vec<Definition>>) -> Vec<Definition> {
        let mut definitions =
            parsed.unwrap_or_else(|| outline::definitions(self.path, &self.lines));
        definitions.sort_by_key(|definition| definition.lines.start);
        definitions
    }

    /// `parsed` is what a [`Parser`] has found in it.
    pub fn chunks(&self, parsed: Option<Vec<Definition>>) -> Vec<Chunk> {
        let definitions = self.definitions(parsed);
        let seams = self.seams(&definitions);

        let mut definitions = definitions.into_iter().peekable();
        let mut chunks = Vec::new();
        let mut start = 0;
        while start < self.lines.len()
            && !(self.is_large() && chunks.len() == MAX_LARGE_FILE_CHUNKS)
        {
            let end = self.end_of_chunk(start, &seams);
            let inside = std::iter::from_fn(|| {
                definitions.next_if(|definition| definition.lines.start < end)
            });
            let names = inside.filter_map(|definition| definition.name).collect();
            let mut filled = (start..end).filter(|&line| !self.line(line).trim().is_empty());
            if let Some(first) = filled.next() {
                chunks.push(Chunk { lines: first..filled.next_back().unwrap_or(first) + 1, names });
            }
            start = end;
        }
        chunks
    }

    /// What is indexed of some lines.
    pub fn text(&self, lines: Range<usize>) -> String {
        let lines =
            lines.map(|line| self.line(line)).filter(|text| !(self.is_large() && text.is_empty()));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// What the model gets for a chunk's text. The last folders say much about it, and unlike the
    /// whole path they are the same from any worktree or parent folder.
    pub fn approved(&self, text: &str) -> String {
        let path = crate::files::telling_part(self.path);
        let start = path.rmatch_indices('/').nth(2).map_or(0, |(slash, _)| slash + 1);
        let mut approved = String::with_capacity(self.path.len() + text.len() + 1);
        approved.push_str(&path[start..]);
        let separators = std::iter::once("\n").chain(std::iter::repeat(" "));
        approved.extend(separators.zip(text.split_ascii_whitespace()).flat_map(<[&str; 2]>::from));
        approved
    }

    /// Names the whole file by its content.
    pub fn digest(&self) -> u64 {
        xxh3_64(self.text.as_bytes())
    }

    /// Names a chunk by its content.
    pub fn key(approved: &str) -> u64 {
        xxh3_64(approved.as_bytes())
    }

    fn is_large(&self) -> bool {
        self.text.len() > LARGE_FILE_BYTES
    }

    /// A line as it is indexed: below the head of a large file, all but signatures count as empty.
    fn line(&self, number: usize) -> &'a str {
        let line = self.lines.get(number - self.skipped).copied().unwrap_or_default();
        if self.is_large() && number >= HEAD_LINES && outline::defined_name(line).is_none() {
            return "";
        }
        &line[..line.floor_char_boundary(MAX_LINE_BYTES)]
    }

    fn seams(&self, definitions: &[Definition]) -> Vec<Seam> {
        let after =
            |line: &&str| if line.trim().is_empty() { Seam::AfterBlankLine } else { Seam::None };
        let mut seams: Vec<Seam> =
            [Seam::None].into_iter().chain(self.lines.iter().map(after)).collect();
        let mut raise =
            |line: usize, seam: Seam| seams.get_mut(line).map(|own| *own = seam.max(*own));
        let mut floor = 0;
        for Definition { lines, .. } in definitions {
            // Its comments and attributes belong to it.
            let above = self.lines.get(floor..lines.start).unwrap_or_default();
            let preamble = above.iter().rev().take_while(|line| outline::is_preamble(line)).count();
            raise(lines.start - preamble, Seam::BeforeDefinition);
            if lines.len() > 1 {
                raise(lines.end, Seam::AfterDefinition);
            }
            floor = lines.start + 1;
        }
        seams
    }

    /// The first definition past the least size, or else the best seam before the greatest.
    fn end_of_chunk(&self, start: usize, seams: &[Seam]) -> usize {
        let (mut bytes, mut best) = (0, (Seam::None, start + 1));
        for (end, &seam) in (start + 1..self.lines.len()).zip(&seams[start + 1..]) {
            // Indentation costs the model nothing.
            bytes += self.line(end - 1).trim().len();
            if bytes > MAX_BYTES {
                return best.1;
            }
            match seam {
                _ if self.is_large() && (end == HEAD_LINES || end - start == MAX_LINES) => {
                    return end;
                }
                _ if bytes < MIN_BYTES => best.1 = end,
                Seam::BeforeDefinition if !self.is_large() => return end,
                seam => best = best.max((seam, end)),
            }
        }
        self.lines.len()
    }
}

/// The lines of a chunk around the first that has the most of some terms.
pub(crate) fn preview<'t>(text: &str, terms: impl Iterator<Item = &'t str>) -> String {
    const LINES: usize = 10;
    let lines: Vec<&str> = text.lines().collect();
    let folded = terms::fold(text).to_lowercase();
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', folded.as_bytes()).collect();
    let mut counts = vec![0; ends.len() + 1];
    for term in terms {
        let mut last = None;
        for at in memchr::memmem::find_iter(folded.as_bytes(), term) {
            let line = ends.partition_point(|end| *end < at);
            counts[line] += usize::from(last.replace(line) != Some(line));
        }
    }
    let best = (0..counts.len()).rev().max_by_key(|line| counts[*line]).unwrap_or(0);
    let start = best.saturating_sub(2).min(lines.len().saturating_sub(LINES));
    lines[start..].iter().take(LINES).map(|line| shortened(line)).collect::<Vec<_>>().join("\n")
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three definitions of a language, each with a comment and long enough to stand alone.
    #[test]
    fn chunks_follow_definitions_and_keep_their_comments() {
        for (file, comment, open, statement, close) in [
            ("a.rs", "/// About", "pub fn NAME() {", "call();", "}"),
            ("a.py", "# About", "def NAME():", "call()", "    pass"),
            ("a.js", "// About", "exports.NAME = function () {", "call();", "};"),
            ("a.ts", "// About", "export const NAME = (a: number): void => {", "call();", "};"),
            ("a.tsx", "// About", "function NAME() {", "call(<a />);", "}"),
            ("a.go", "// About", "func (s *S) NAME() {", "call()", "}"),
            ("A.java", "// About", "class NAME { static {", "call();", "} }"),
            ("a.c", "/* About */", "static int *NAME(void) {", "call();", "}"),
            ("a.cpp", "// About", "void Outer::NAME() {", "call();", "}"),
            ("a.sh", "# About", "NAME() {", "call now", "}"),
            ("a.rb", "# About", "def NAME", "call()", "end"),
        ] {
            let body = format!("    {statement}\n\n").repeat(80);
            let define = |name: &str| {
                format!("{comment}\n{}\n{body}{close}\n\n", open.replace("NAME", name))
            };
            let text = ["first", "second", "third"].map(define).concat();
            let chunk = |start: usize, name: &str| Chunk {
                lines: start..start + 163,
                names: vec![name.into()],
            };
            assert_eq!(
                Source::new(file, &text).chunks(syntax::definitions(file, &text)),
                [chunk(0, "first"), chunk(164, "second"), chunk(328, "third")],
                "{file}"
            );
        }
    }

    #[test]
    fn every_line_is_in_one_chunk_of_bounded_size() {
        let text =
            format!("fn long() {{\n{}}}\n{}\n", "    step();\n".repeat(2000), "x".repeat(100_000));
        let source = Source::new("a.rs", &text);
        let chunks = source.chunks(syntax::definitions("a.rs", &text));
        assert!(chunks.iter().flat_map(|chunk| chunk.lines.clone()).eq(0..2003));
        assert!(
            chunks.iter().all(
                |chunk| source.text(chunk.lines.clone()).len() < MAX_LINE_BYTES + 2 * MAX_BYTES
            )
        );
    }

    #[test]
    fn a_large_file_is_reduced_to_its_head_and_signatures() {
        let filler = "    filler();\n".repeat(30_000);
        let text = format!("// the head\n{filler}fn needle() {{\n{filler}    hay();\n}}\n");
        let source = Source::new("a.rs", &text);
        let indexed: String =
            source.chunks(None).into_iter().map(|chunk| source.text(chunk.lines)).collect();
        assert!(
            indexed.contains("the head")
                && indexed.contains("fn needle() {")
                && !indexed.contains("hay")
        );
        assert!(indexed.len() < 2000);
    }
}
