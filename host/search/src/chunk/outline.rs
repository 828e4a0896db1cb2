//! A file's head and its definitions, for a reader who will not open it.

use serde::Serialize;

use super::{Source, shortened};
use crate::syntax::{Definition, Kind, ParseFault, Parser};

const HEAD_LINES: usize = 40;
const MAX_ENTRIES: usize = 400;

/// What a file starts with, and what it defines.
#[derive(Debug)]
pub struct Outline {
    /// Its first lines.
    pub head: String,
    /// In order. If there are too many, those at the top level are kept first.
    pub defs: Vec<OutlineEntry>,
    /// How many more there are.
    pub defs_left_out: usize,
    /// Why the definitions were only guessed from single lines, although the language has a grammar.
    pub fault: Option<ParseFault>,
}

/// One definition.
#[derive(Debug, Serialize)]
pub struct OutlineEntry {
    name: String,
    kind: Kind,
    /// Counted from 1.
    line: usize,
    /// Known only where the file was parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<usize>,
    /// The definition that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    signature: String,
}

impl Outline {
    /// The path's ending tells the language. This blocks.
    pub fn of(path: &str, text: &str) -> Self {
        let source = Source::new(path, text);
        let parsed = Parser::default().definitions(path, text);
        let (fault, parsed) = (parsed.as_ref().err().copied(), parsed.unwrap_or_default());
        let mut definitions = parsed.unwrap_or_else(|| source.guessed_definitions());
        definitions.retain(|definition| definition.name.is_some() && !definition.is_minor);
        let defs_left_out = definitions.len().saturating_sub(MAX_ENTRIES);
        definitions.sort_by_key(|definition| definition.depth);
        definitions.truncate(MAX_ENTRIES);
        definitions.sort_by_key(|definition| definition.name_line);

        let entry =
            |Definition { lines, name, name_line, kind, parent, is_guessed, .. }| OutlineEntry {
                name: shortened(&name.unwrap_or_default()),
                kind,
                line: name_line + 1,
                end_line: (!is_guessed).then_some(lines.end),
                parent,
                signature: shortened(source.lines.get(name_line).map_or("", |line| line.trim())),
            };
        let head = Vec::from_iter(source.lines.iter().take(HEAD_LINES).map(|line| shortened(line)));
        let defs = definitions.into_iter().map(entry).collect();
        Self { head: head.join("\n"), defs, defs_left_out, fault }
    }

    /// The names that other files would use.
    pub fn top_level_names(&self) -> impl Iterator<Item = &str> {
        let is_member = |entry: &OutlineEntry| {
            let is_module = |outer: &OutlineEntry| outer.kind == Kind::Module;
            entry.parent.as_ref().is_some_and(|parent| {
                !self.defs.iter().any(|outer| outer.name == *parent && is_module(outer))
            })
        };
        self.defs.iter().filter(move |entry| !is_member(entry)).map(|entry| entry.name.as_str())
    }
}
