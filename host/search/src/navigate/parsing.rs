//! Parsing the files that have a name in them, while a caller waits.

use std::io;
use std::thread;

use parking_lot::Mutex;
use toolbay_os::ConfinedFile;

use crate::files::{self, stamp};
use crate::index::Shared;
use crate::scan::{LineSearch, ScanError, Scope, Visitor};
use crate::syntax::{MAX_PARSED_BYTES, ParseFault, Parser, has_grammar};

/// About half a minute's work for two threads.
const MAX_PARSED_MIB: u64 = 256;
/// Starting a parser costs as much as parsing these.
const FILES_PER_THREAD: usize = 8;

/// A file that has the name as a word.
pub(super) struct Candidate {
    pub stamp: u64,
    size: u64,
}

/// Finds the candidates among the files that are wanted, and not known by their path and stamp.
#[derive(Clone)]
pub(super) struct Candidates<'a> {
    pub search: LineSearch,
    pub wants: &'a (dyn Fn(&str) -> bool + Sync),
    pub is_known: &'a (dyn Fn(&str, u64) -> bool + Sync),
}

impl Visitor for Candidates<'_> {
    type Found = Candidate;

    fn wants(&self, path: &str) -> bool {
        (self.wants)(path)
    }

    fn visit(&mut self, path: &str, file: ConfinedFile) -> io::Result<Option<Candidate>> {
        let candidate = Candidate { stamp: stamp(&file.metadata), size: file.metadata.len() };
        let is_candidate = !(self.is_known)(path, candidate.stamp) && self.search.is_in(file)?;
        Ok(is_candidate.then_some(candidate))
    }
}

/// One file, and a parser for it.
pub(super) struct Parsing<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// An error if the parser has failed on this text before.
    pub parser: Result<&'a mut Parser, ParseFault>,
}

/// Calls `work` for each file, on several threads. The results are in the files' order.
pub(super) fn parse_each<T: Send>(
    index: &Shared,
    scope: &Scope,
    files: &[&(String, Candidate)],
    work: impl Fn(Parsing<'_>) -> T + Sync,
) -> Result<Vec<T>, ScanError> {
    let parsed = files.iter().filter(|(path, _)| has_grammar(path));
    let bytes: u64 = parsed.map(|(_, file)| file.size.min(MAX_PARSED_BYTES as u64)).sum();
    if bytes > MAX_PARSED_MIB << 20 {
        return Err(ScanError::TooCommon { files: files.len(), mib: MAX_PARSED_MIB });
    }
    let (queue, results) = (Mutex::new(files.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || scope.keep_going().ok().and_then(|()| queue.lock().next());
    let run = || {
        let mut parser = Parser::default();
        while let Some((position, (path, _))) = next() {
            // One that has just gone has nothing in it.
            let text = files::read_text(&scope.root, path).ok().flatten().unwrap_or_default();
            let parser = index.known_fault(path, &text).map_or(Ok(&mut parser), Err);
            let result = work(Parsing { path, text: &text, parser });
            results.lock().push((position, result));
        }
    };
    let threads = index.engine.budget.threads().min(files.len().div_ceil(FILES_PER_THREAD));
    thread::scope(|others| {
        (1..threads).for_each(|_| drop(others.spawn(run)));
        run();
    });
    scope.keep_going()?;
    let mut results = results.into_inner();
    results.sort_unstable_by_key(|(position, _)| *position);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
