//! A file's head and its definitions, for a reader who will not open it.

use serde::{Deserialize, Serialize};

use super::{ParseFault, Parser, Source, shortened};

const HEAD_LINES: usize = 40;
const MAX_SYMBOLS: usize = 400;

/// What a file starts with, and what it defines.
#[derive(Debug)]
pub struct Outline {
    /// Its first lines.
    pub head: String,
    /// In order. If there are too many, those at the top level are kept first.
    pub defs: Vec<Symbol>,
    /// How many more there are.
    pub defs_left_out: usize,
    /// Why the definitions were only guessed from single lines, although the language has a grammar.
    pub fault: Option<ParseFault>,
}

/// One definition.
#[derive(Debug, Serialize)]
pub struct Symbol {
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
    #[serde(skip)]
    depth: usize,
}

/// What a definition defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Class,
    Enum,
    Function,
    Interface,
    Macro,
    Module,
    Struct,
    Type,
    Variable,
}

impl Outline {
    /// The path's ending tells the language. This blocks.
    pub fn of(path: &str, text: &str) -> Self {
        let source = Source::new(path, text);
        let (parsed, fault) = match Parser::default().parse(&source) {
            Ok(parsed) => (parsed, None),
            Err(fault) => (None, Some(fault)),
        };
        let is_parsed = parsed.is_some();
        let (mut defs, mut open) = (Vec::new(), Vec::<(usize, String, Kind)>::new());
        for definition in source.definitions(parsed) {
            let Some(name) = definition.name else { continue };
            open.retain(|(end, ..)| definition.lines.start + 1 < *end);
            let parent = open.last();
            // What a function defines for itself is nobody else's business.
            if definition.kind != Kind::Variable
                || parent.is_none_or(|(.., kind)| *kind != Kind::Function)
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
        Self { head: head.join("\n"), defs, defs_left_out, fault }
    }
}

/// The kind that a grammar's node or a keyword stands for.
pub(super) fn kind_of(node: &str) -> Kind {
    let kind = |word| match word {
        "macro" | "preproc" => Some(Kind::Macro),
        "function" | "method" | "constructor" | "def" | "defp" | "fn" | "fun" | "func" | "sub" => {
            Some(Kind::Function)
        }
        "class" | "object" | "record" => Some(Kind::Class),
        "struct" | "union" | "message" => Some(Kind::Struct),
        "interface" | "trait" | "protocol" | "service" => Some(Kind::Interface),
        "mod" | "module" | "defmodule" => Some(Kind::Module),
        "enum" => Some(Kind::Enum),
        "type" => Some(Kind::Type),
        _ => None,
    };
    node.split('_').find_map(kind).unwrap_or(Kind::Variable)
}
