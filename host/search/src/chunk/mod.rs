//! Cutting a file into chunks that follow its definitions.

mod outline;
mod preview;
mod symbols;

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

pub use self::outline::{Outline, OutlineEntry};
use self::symbols::MAX_SYMBOLS;
pub(crate) use self::symbols::{ChunkSymbols, Symbol};
use crate::role::is_code;
use crate::syntax::{Definition, MAX_PARSED_BYTES, guess, has_grammar};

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
    pub symbols: ChunkSymbols,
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
    pub path: &'a str,
    pub text: &'a str,
    /// How many lines stand before `lines`.
    skipped: usize,
    lines: Vec<&'a str>,
}

/// A chunk that was read again.
pub(crate) struct Found<'a> {
    /// It has only the chunk's lines.
    pub source: Source<'a>,
    pub passage: String,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text, skipped: 0, lines: text.split_terminator('\n').collect() }
    }

    /// A chunk, if the file still has it. It splits no other line.
    pub fn find(path: &'a str, text: &'a str, lines: Range<u32>, key: u64) -> Option<Found<'a>> {
        let lines = lines.start as usize..lines.end as usize;
        let start = start_of_line(text.as_bytes(), lines.start)?;
        let own = text[start..].split_terminator('\n').take(lines.len()).collect();
        let source = Self { path, text, skipped: lines.start, lines: own };
        let passage = source.passage(&source.text(lines));
        (Self::key(&passage) == key).then_some(Found { source, passage })
    }

    /// For a file that was not parsed.
    fn guessed_definitions(&self) -> Vec<Definition> {
        guess::definitions(self.path, &self.lines)
    }

    /// `parsed` is what the parser has found in it.
    pub fn symbols(&self, parsed: Option<Vec<Definition>>) -> impl Iterator<Item = Symbol> + use<> {
        let guessed = || is_code(self.path).then(|| self.guessed_definitions());
        Symbol::all(parsed.or_else(guessed).unwrap_or_default())
    }

    /// Whether it is too large for [`Self::symbols`] to have them all, although it has a grammar.
    pub fn has_too_many_symbols(&self, parsed: Option<&[Definition]>) -> bool {
        self.text.len() > MAX_PARSED_BYTES && has_grammar(self.path)
            || parsed.is_some_and(|definitions| definitions.len() > MAX_SYMBOLS)
    }

    /// `parsed` is what the parser has found in it.
    pub fn chunks(&self, parsed: Option<Vec<Definition>>) -> Vec<Chunk> {
        let definitions = match parsed.as_ref().filter(|_| !self.is_large()) {
            Some(parsed) => parsed.iter().filter(|it| !it.is_minor).cloned().collect(),
            None => self.guessed_definitions(),
        };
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
                let lines = first..filled.next_back().unwrap_or(first) + 1;
                chunks.push(Chunk { lines, names, symbols: ChunkSymbols::default() });
            }
            start = end;
        }
        symbols::distribute(self.symbols(parsed), &mut chunks);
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
    pub fn passage(&self, text: &str) -> String {
        let path = crate::files::without_document_key(self.path);
        let start = path.rmatch_indices('/').nth(2).map_or(0, |(slash, _)| slash + 1);
        let mut passage = String::with_capacity(self.path.len() + text.len() + 1);
        passage.push_str(&path[start..]);
        let mut separator = '\n';
        for word in text.split_ascii_whitespace() {
            passage.push(std::mem::replace(&mut separator, ' '));
            passage.push_str(word);
        }
        passage
    }

    /// Names the whole file by its content.
    pub fn digest(&self) -> u64 {
        xxh3_64(self.text.as_bytes())
    }

    /// Names a chunk by its content.
    pub fn key(passage: &str) -> u64 {
        xxh3_64(passage.as_bytes())
    }

    fn is_large(&self) -> bool {
        self.text.len() > LARGE_FILE_BYTES
    }

    /// A line as it is indexed: below the head of a large file, all but signatures count as empty.
    fn line(&self, number: usize) -> &'a str {
        let line = self.whole_line(number);
        if self.is_large() && number >= HEAD_LINES && guess::defined_name(line).is_none() {
            return "";
        }
        let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
        // An image may be written into a page or a notebook.
        let before_image = (line.len() > 200).then(|| line.split_once(";base64,")).flatten();
        before_image.map_or(line, |(before, _)| before)
    }

    fn whole_line(&self, number: usize) -> &'a str {
        self.lines.get(number - self.skipped).copied().unwrap_or_default()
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
            let preamble = above.iter().rev().take_while(|line| guess::is_preamble(line)).count();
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

/// Where a line begins that is counted from 0.
fn start_of_line(text: &[u8], line: usize) -> Option<usize> {
    let (mut offset, mut to_pass) = (0, line);
    // Counting the newlines of a block is many times quicker than visiting each.
    for block in text.chunks(1024) {
        let newlines = memchr::memchr_iter(b'\n', block).count();
        if newlines >= to_pass {
            break;
        }
        (offset, to_pass) = (offset + block.len(), to_pass - newlines);
    }
    let Some(before) = to_pass.checked_sub(1) else { return Some(0) };
    Some(offset + memchr::memchr_iter(b'\n', &text[offset..]).nth(before)? + 1)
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
    use crate::syntax::Trees;

    #[test]
    fn each_line_of_a_long_text_is_found_and_none_beyond() {
        let text: String = (0..300).map(|line| "x".repeat(line * line % 1500) + "\n").collect();
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        for (line, start) in starts.map(Some).chain([None]).enumerate() {
            assert_eq!(start_of_line(text.as_bytes(), line), start, "line {line}");
        }
    }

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
            ("a.lua", "-- About", "function NAME()", "call()", "end"),
        ] {
            let body = format!("    {statement}\n\n").repeat(80);
            let define = |name: &str| {
                format!("{comment}\n{}\n{body}{close}\n\n", open.replace("NAME", name))
            };
            let text = ["first", "second", "third"].map(define).concat();
            let chunk = |start: usize, name: &str| (start..start + 163, vec![name.to_owned()]);
            let chunks = Source::new(file, &text).chunks(Trees::default().definitions(file, &text));
            assert_eq!(
                Vec::from_iter(chunks.into_iter().map(|chunk| (chunk.lines, chunk.names))),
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
        let chunks = source.chunks(Trees::default().definitions("a.rs", &text));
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
