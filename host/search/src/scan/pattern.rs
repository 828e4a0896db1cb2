//! Finding the lines of one file that match a pattern, with ripgrep's crates.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use toolbay_os::ConfinedFile;

const MAX_FILE_MIB: u64 = 1024;
const MAX_LINE_MIB: usize = 32;
/// Such a file is read at once, which saves a system call. In a larger slice, the searcher could
/// miss a NUL.
const SMALL_FILE_BYTES: usize = 64 << 10;
const MAX_COMPILED_BYTES: usize = 10 << 20;

/// What a line must have.
#[derive(Debug, Clone, Default)]
pub struct Pattern {
    /// A text, or a regular expression.
    pub text: String,
    /// Whether it is a regular expression.
    pub is_regex: bool,
    /// Whether letter case counts.
    pub is_case_sensitive: bool,
    /// Whether no letter, digit or underscore may stand beside a match.
    pub is_whole_word: bool,
}

/// Why a pattern or a glob cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum PatternError {
    #[error("The pattern has a line break, and lines are matched one by one. Give one line.")]
    LineBreak,
    #[error(
        "The pattern is no regular expression that can be used. Correct it, or leave regex out to \
         find it as it is. {0}"
    )]
    Regex(grep_regex::Error),
    #[error("The glob is invalid: {0}. Write it as *.rs, src/**/*.{{ts,tsx}} or !*.md.")]
    Glob(#[from] ignore::Error),
}

/// A compiled pattern, with the buffers of one thread.
#[derive(Clone)]
pub(crate) struct LineSearch {
    matcher: RegexMatcher,
    options: SearcherBuilder,
    searcher: Searcher,
    small_file: Vec<u8>,
    cancelled: Arc<AtomicBool>,
}

/// A line, without its ending.
pub(crate) struct Line<'a> {
    /// Counted from 1, if the search counts lines.
    pub number: usize,
    pub bytes: &'a [u8],
    /// False for a line around a match.
    pub is_match: bool,
    /// False for a last line that has no ending.
    pub is_ended: bool,
}

impl LineSearch {
    pub fn new(pattern: &Pattern, cancelled: &Arc<AtomicBool>) -> Result<Self, PatternError> {
        let mut builder = RegexMatcherBuilder::new();
        builder.fixed_strings(!pattern.is_regex).word(pattern.is_whole_word);
        Self::build(
            builder.case_insensitive(!pattern.is_case_sensitive),
            &[&pattern.text],
            cancelled,
        )
    }

    /// For the lines that have one of these as a whole word.
    pub fn of_words(words: &[String], cancelled: &Arc<AtomicBool>) -> Result<Self, PatternError> {
        Self::build(RegexMatcherBuilder::new().fixed_strings(true).word(true), words, cancelled)
    }

    fn build(
        builder: &mut RegexMatcherBuilder,
        patterns: &[impl AsRef<str>],
        cancelled: &Arc<AtomicBool>,
    ) -> Result<Self, PatternError> {
        if patterns.iter().any(|pattern| pattern.as_ref().contains(['\n', '\r'])) {
            return Err(PatternError::LineBreak);
        }
        builder.multi_line(true).crlf(true);
        builder.size_limit(MAX_COMPILED_BYTES).dfa_size_limit(MAX_COMPILED_BYTES);
        let matcher = builder.build_many(patterns).map_err(|error| match error.kind() {
            grep_regex::ErrorKind::NotAllowed(_) => PatternError::LineBreak,
            _ => PatternError::Regex(error),
        })?;
        let mut options = SearcherBuilder::new();
        options.line_terminator(LineTerminator::crlf()).line_number(false);
        options.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_LINE_MIB << 20));
        Ok(Self {
            matcher,
            searcher: options.build(),
            options,
            small_file: vec![0; SMALL_FILE_BYTES],
            cancelled: cancelled.clone(),
        })
    }

    /// The same search, which counts lines and also gives so many around each match.
    pub fn numbered(mut self, context: usize) -> Self {
        self.options.line_number(true).before_context(context).after_context(context);
        Self { searcher: self.options.build(), ..self }
    }

    /// Where the first match in a line is.
    pub fn match_in(&self, line: &[u8]) -> Range<usize> {
        self.matcher.find(line).ok().flatten().map_or(0..0, |found| found.start()..found.end())
    }

    /// Calls `each` for a text in memory, until that returns false.
    pub fn run_on(&mut self, text: &[u8], each: impl FnMut(Line<'_>) -> bool) -> io::Result<()> {
        self.searcher.search_slice(&self.matcher, text, Callback { each, is_text: true })
    }

    /// Calls `each` until that returns false. Returns whether the file is text, as far as it was
    /// read. This blocks.
    pub fn run(
        &mut self,
        mut file: ConfinedFile,
        each: impl FnMut(Line<'_>) -> bool,
    ) -> io::Result<bool> {
        if file.metadata.len() > MAX_FILE_MIB << 20 {
            return Err(io::Error::other(format!("it has more than {MAX_FILE_MIB} MiB")));
        }
        let mut sink = Callback { each, is_text: true };
        let searched = if file.metadata.len() <= SMALL_FILE_BYTES as u64 {
            let mut length = 0;
            while let read @ 1.. = file.read(&mut self.small_file[length..])? {
                length += read;
            }
            self.searcher.search_slice(&self.matcher, &self.small_file[..length], &mut sink)
        } else {
            self.searcher.search_reader(
                &self.matcher,
                Cancellable(file, &self.cancelled),
                &mut sink,
            )
        };
        searched.map_err(|error| {
            match error.to_string().starts_with("configured allocation limit") {
                true => io::Error::other(format!("it has a line of over {MAX_LINE_MIB} MiB")),
                false => error,
            }
        })?;
        Ok(sink.is_text)
    }

    /// Whether a file is text, and has a matching line.
    pub fn is_in(&mut self, file: ConfinedFile) -> io::Result<bool> {
        let mut is_found = false;
        let is_text = self.run(file, |_| {
            is_found = true;
            false
        })?;
        Ok(is_found && is_text)
    }
}

struct Cancellable<'a>(ConfinedFile, &'a AtomicBool);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) {
            return Err(io::Error::other("the call was cancelled"));
        }
        self.0.read(buffer)
    }
}

struct Callback<F> {
    each: F,
    is_text: bool,
}

impl<F: FnMut(Line<'_>) -> bool> Callback<F> {
    fn line(&mut self, number: Option<u64>, bytes: &[u8], is_match: bool) -> bool {
        let is_ended = bytes.ends_with(b"\n");
        let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        (self.each)(Line { number: number.unwrap_or(0) as usize, bytes, is_match, is_ended })
    }
}

impl<F: FnMut(Line<'_>) -> bool> Sink for Callback<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        Ok(self.line(line.line_number(), line.bytes(), true))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.line(line.line_number(), line.bytes(), false))
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.is_text = false;
        Ok(false)
    }
}
