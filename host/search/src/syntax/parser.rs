//! Parsing in a worker process.
//!
//! The grammars are C, and some files make them abort, loop or allocate without end. In a worker,
//! that costs only the one file.

use std::borrow::Cow;
use std::io;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolbay_os::{Worker, WorkerFault, serve_lines};

use super::tree::Trees;
use super::{Definition, Uses, has_grammar};

/// The subcommand under which the program must call [`serve_parser`].
pub const PARSER_COMMAND: &str = "parser";
/// A larger file is generated, or data.
pub(crate) const MAX_PARSED_BYTES: usize = 2 << 20;
/// Of processor time. The largest real files take a third of this.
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

#[derive(Serialize, Deserialize)]
struct Request<'a> {
    path: Cow<'a, str>,
    text: Cow<'a, str>,
    /// The names whose uses are wanted. With none, the definitions are.
    names: Option<Cow<'a, [String]>>,
}

/// None for a file that is too large, or in a language without a grammar.
type Parsed<T> = Result<Option<T>, ParseFault>;

impl Parser {
    /// In the order in which they start. This blocks.
    pub fn definitions(&mut self, path: &str, text: &str) -> Parsed<Vec<Definition>> {
        self.ask(&Request { path: path.into(), text: text.into(), names: None })
    }

    /// The lines that use one of the names. This blocks.
    pub fn uses(&mut self, path: &str, text: &str, names: &[String]) -> Parsed<Uses> {
        self.ask(&Request { path: path.into(), text: text.into(), names: Some(names.into()) })
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> Parsed<T> {
        if !(1..=MAX_PARSED_BYTES).contains(&request.text.len()) || !has_grammar(&request.path) {
            return Ok(None);
        }
        let started = self.0.take().map_or_else(|| Worker::start(PARSER_COMMAND, DEADLINE), Ok);
        let mut worker = started.map_err(|error| {
            tracing::warn!("cannot start a parser: {error}");
            ParseFault::NotStarted
        })?;
        let request = serde_json::to_vec(request).unwrap_or_default();
        let answer = worker.ask(request, MAX_ANSWER_BYTES).map_err(|fault| match fault {
            WorkerFault::Crashed => ParseFault::Crashed,
            WorkerFault::TimedOut => ParseFault::TimedOut,
        })?;
        let found = serde_json::from_slice(&answer).map_err(|_| ParseFault::Crashed)?;
        self.0 = Some(worker);
        Ok(found)
    }
}

/// Makes this process a worker, which parses the files that the daemon sends it.
pub fn serve_parser() -> io::Result<()> {
    let mut trees = Trees::default();
    serve_lines(MEMORY_MIB << 20, SECONDS, |request| {
        let Request { path, text, names } = serde_json::from_slice(request)?;
        Ok(match names {
            None => serde_json::to_vec(&trees.definitions(&path, &text))?,
            Some(names) => {
                let names = names.iter().map(String::as_str).collect();
                serde_json::to_vec(&trees.uses(&path, &text, &names))?
            }
        })
    })
}
