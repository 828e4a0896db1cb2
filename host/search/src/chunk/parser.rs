//! Parsing in a worker process.
//!
//! The grammars are C, and some files make them abort, loop or allocate without end. In a worker,
//! that costs only the one file.

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolbay_os::{Worker, WorkerFault, serve_lines};

use super::{Definition, Source, syntax};

/// The subcommand under which the program must call [`serve_parser`].
pub const PARSER_COMMAND: &str = "parser";
/// Of processor time. Real files take a tenth of this.
const SECONDS: u64 = 3;
/// For a worker that gets no processor time, or is stopped.
const DEADLINE: Duration = Duration::from_secs(30);
const MEMORY_MIB: u64 = 512;
const MAX_ANSWER_BYTES: u64 = 64 << 20;

/// Why a file in a language with a grammar was not parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ParseFault {
    #[error("the parser crashed on it, or needed more than {MEMORY_MIB} MiB")]
    Crashed,
    #[error("the parser took more than {SECONDS} seconds")]
    TimedOut,
    #[error("the parser could not be started; daemon.log says why")]
    NotStarted,
}

/// Starts a worker on first use, and another after each fault. No two workspaces share one.
#[derive(Default)]
pub(crate) struct Parser(Option<Worker>);

impl Parser {
    /// None for a file that is too large, or in a language without a grammar. This blocks.
    pub fn parse(&mut self, source: &Source<'_>) -> Result<Option<Vec<Definition>>, ParseFault> {
        if source.is_large() || source.text.is_empty() || !syntax::has_grammar(source.path) {
            return Ok(None);
        }
        let started = self.0.take().map_or_else(|| Worker::start(PARSER_COMMAND, DEADLINE), Ok);
        let mut worker = started.map_err(|error| {
            tracing::warn!("cannot start a parser: {error}");
            ParseFault::NotStarted
        })?;
        let request = serde_json::to_vec(&(source.path, source.text)).unwrap_or_default();
        let answer = worker.ask(request, MAX_ANSWER_BYTES).map_err(|fault| match fault {
            WorkerFault::Crashed => ParseFault::Crashed,
            WorkerFault::TimedOut => ParseFault::TimedOut,
        })?;
        let definitions = serde_json::from_slice(&answer).map_err(|_| ParseFault::Crashed)?;
        self.0 = Some(worker);
        Ok(definitions)
    }
}

/// Makes this process a worker, which parses the files that the daemon sends it.
pub fn serve_parser() -> io::Result<()> {
    serve_lines(MEMORY_MIB << 20, SECONDS, |request| {
        let (path, text): (String, String) = serde_json::from_slice(request)?;
        Ok(serde_json::to_vec(&syntax::definitions(&path, &text))?)
    })
}
