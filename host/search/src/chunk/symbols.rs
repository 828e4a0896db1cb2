//! The symbols that the index keeps with each chunk.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Chunk;
use crate::syntax::{Definition, Kind, qualified};

/// A file with more is generated.
pub(crate) const MAX_SYMBOLS: usize = 10_000;
/// Of the symbols that a chunk starts inside, only the innermost are kept with it.
const MAX_ENCLOSING: usize = 8;

/// A definition with a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(crate) struct Symbol {
    pub name: String,
    pub kind: Kind,
    /// Counted from 0. Empty if the symbol was guessed from one line, which is then its start.
    pub lines: Range<usize>,
    pub parent: Option<String>,
}

/// A large workspace has millions, so they are stored without keys.
type Stored = (String, Kind, usize, usize, Option<String>);

impl From<Stored> for Symbol {
    fn from((name, kind, start, length, parent): Stored) -> Self {
        Self { name, kind, lines: start..start + length, parent }
    }
}

impl From<Symbol> for Stored {
    fn from(Symbol { name, kind, lines, parent }: Symbol) -> Self {
        (name, kind, lines.start, lines.len(), parent)
    }
}

impl Symbol {
    pub fn all(definitions: Vec<Definition>) -> impl Iterator<Item = Self> {
        let symbol = |Definition { lines, name, kind, parent, is_guessed, .. }| {
            let lines = if is_guessed { lines.start..lines.start } else { lines };
            Some(Self { name: name?, kind, lines, parent })
        };
        definitions.into_iter().filter_map(symbol).take(MAX_SYMBOLS)
    }
}

/// The symbols of one chunk, each list in the order in which they start.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ChunkSymbols {
    /// Those that it starts inside.
    #[serde(rename = "e")]
    enclosing: Vec<Symbol>,
    /// Those that start in it, or between it and the next chunk.
    #[serde(rename = "o")]
    pub own: Vec<Symbol>,
}

impl ChunkSymbols {
    pub fn is_empty(&self) -> bool {
        self.enclosing.is_empty() && self.own.is_empty()
    }

    /// The innermost that holds a line, as in `Class.method`. A field is too small to say where a
    /// hit is.
    pub fn name_at(&self, line: usize) -> Option<String> {
        let holds = |symbol: &&Symbol| {
            symbol.lines.contains(&line) && !matches!(symbol.kind, Kind::Field | Kind::Variant)
        };
        let symbol = self.enclosing.iter().chain(&self.own).rfind(holds)?;
        Some(qualified(symbol.parent.as_deref(), &symbol.name))
    }
}

/// Gives each chunk its symbols.
pub(super) fn distribute(symbols: impl Iterator<Item = Symbol>, chunks: &mut [Chunk]) {
    let (mut symbols, mut open) = (symbols.peekable(), Vec::<Symbol>::new());
    for number in 0..chunks.len() {
        let next = chunks.get(number + 1).map_or(usize::MAX, |next| next.lines.start);
        let own =
            Vec::from_iter(std::iter::from_fn(|| symbols.next_if(|it| it.lines.start < next)));
        let enclosing = open[open.len().saturating_sub(MAX_ENCLOSING)..].to_vec();
        open.extend(own.iter().filter(|symbol| symbol.lines.end > next).cloned());
        open.retain(|symbol| symbol.lines.end > next);
        chunks[number].symbols = ChunkSymbols { enclosing, own };
    }
}
