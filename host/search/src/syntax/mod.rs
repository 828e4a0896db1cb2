//! What a file defines, and where it uses a name.

mod captures;
pub(crate) mod guess;
mod language;
mod nesting;
mod parser;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use self::parser::{MAX_PARSED_BYTES, Parser};
pub use self::parser::{PARSER_COMMAND, ParseFault, serve_parser};
#[cfg(test)]
pub(crate) use self::tree::Trees;

/// What a definition defines.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "they are the usual words")]
pub enum Kind {
    Class,
    Enum,
    /// Or a property.
    Field,
    /// Or a method.
    Function,
    /// Or a trait or a protocol.
    Interface,
    Macro,
    /// Or a namespace.
    Module,
    Struct,
    Type,
    /// Or a constant.
    Variable,
    /// A member of an enum.
    Variant,
}

/// Something that a file defines.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Definition {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// None for what only holds definitions, or a heading.
    pub name: Option<String>,
    /// The line that has the name, which attributes may stand before.
    pub name_line: usize,
    pub kind: Kind,
    /// The name of the definition that it belongs to.
    pub parent: Option<String>,
    /// How many definitions it is in.
    pub depth: usize,
    /// It is a field, a variant, or part of a short function. No chunk starts there, and a search
    /// by words does not favour it.
    pub is_minor: bool,
    /// It is known only by the look of its first line.
    pub is_guessed: bool,
}

/// The uses of some names in one file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Uses {
    /// In order.
    pub lines: Vec<Use>,
    /// The word is also in a part that the parser has passed over.
    pub is_partial: bool,
}

/// A line that uses a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Use {
    /// Counted from 0.
    pub line: usize,
    /// The first byte of the name in that line.
    pub column: usize,
    /// The innermost definition around it, as [`qualified`] spells that.
    pub within: Option<String>,
}

/// Whether a file's name says that it is in a language which is parsed.
pub fn has_grammar(path: &str) -> bool {
    language::language_of(path).is_some()
}

/// As in `Class.method`.
pub(crate) fn qualified(parent: Option<&str>, name: &str) -> String {
    parent.map_or_else(|| name.to_owned(), |parent| format!("{parent}.{name}"))
}
