//! A file's head and its definitions, for a reader who will not open it.

use serde::Serialize;

use super::{Source, shortened};

const HEAD_LINES: usize = 40;
const MAX_SYMBOLS: usize = 400;

/// What a file starts with, and what it defines.
#[derive(Debug, Serialize)]
pub struct Outline {
    /// Its first lines.
    pub head: String,
    /// In order. If there are too many, those at the top level are kept first.
    pub defs: Vec<Symbol>,
    /// How many more there are.
    pub defs_left_out: usize,
}

/// One definition.
#[derive(Debug, Serialize)]
pub struct Symbol {
    name: String,
    kind: &'static str,
    /// Counted from 1.
    line: usize,
    /// Known only where the file was parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<usize>,
    /// The definition that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    signature: String,
    #[serde(skip)]
    depth: usize,
}

impl Outline {
    /// The path's ending tells the language.
    pub fn of(path: &str, text: &str) -> Self {
        let source = Source::new(path, text);
        let is_parsed = !source.is_large() && super::syntax::has_grammar(path);
        let (mut defs, mut open) = (Vec::new(), Vec::<(usize, String, &str)>::new());
        for definition in source.definitions() {
            let Some(name) = definition.name else { continue };
            open.retain(|(end, ..)| definition.lines.start + 1 < *end);
            let parent = open.last();
            // What a function defines for itself is nobody else's business.
            if definition.kind != "variable" || parent.is_none_or(|(.., kind)| *kind != "function")
            {
                defs.push(Symbol {
                    name: shortened(&name),
                    kind: definition.kind,
                    line: definition.name_line + 1,
                    end_line: is_parsed.then_some(definition.lines.end),
                    parent: parent.map(|(_, name, _)| shortened(name)),
                    signature: shortened(
                        source.lines.get(definition.name_line).map_or("", |line| line.trim()),
                    ),
                    depth: open.len(),
                });
            }
            open.push((definition.lines.end, name, definition.kind));
        }
        let defs_left_out = defs.len().saturating_sub(MAX_SYMBOLS);
        defs.sort_by_key(|symbol| symbol.depth);
        defs.truncate(MAX_SYMBOLS);
        defs.sort_by_key(|symbol| symbol.line);
        let head: Vec<String> =
            source.lines.iter().take(HEAD_LINES).map(|line| shortened(line)).collect();
        Self { head: head.join("\n"), defs, defs_left_out }
    }
}

/// One word for the kind of a grammar's node, or for a keyword.
pub(super) fn kind_of(node: &str) -> &'static str {
    let kind = |word| match word {
        "macro" | "preproc" => Some("macro"),
        "function" | "method" | "constructor" | "def" | "defp" | "fn" | "fun" | "func" | "sub" => {
            Some("function")
        }
        "class" | "object" | "record" => Some("class"),
        "struct" | "union" | "message" => Some("struct"),
        "interface" | "trait" | "protocol" | "service" => Some("interface"),
        "mod" | "module" | "defmodule" => Some("module"),
        "enum" => Some("enum"),
        "type" => Some("type"),
        _ => None,
    };
    node.split('_').find_map(kind).unwrap_or("variable")
}
