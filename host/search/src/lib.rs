//! Hybrid and exact code search, symbols and references, and the tool filter.
//!
//! The daemon has one [`Engine`], which owns the model and the thread budget. It opens an [`Index`]
//! per workspace, which keeps itself fresh and answers lexically from the first moment, while the
//! engine embeds its chunks in the background. A [`Toolset`] ranks tools with the same model.

mod apps;
mod budget;
mod chunk;
mod clones;
mod documents;
mod embed;
mod engine;
mod files;
mod filter;
mod hints;
mod history;
mod ignore_rules;
mod index;
mod navigate;
mod notebook;
mod notes;
mod rank;
mod role;
mod scan;
pub mod setup;
mod syntax;
mod terms;

use toolbay_os as os;

pub use chunk::{Outline, OutlineEntry};
pub use documents::{Collection, DocumentGrep, Found, FoundLine, Header, Section};
pub use embed::ModelError;
pub use engine::Engine;
pub use files::{Rules, Visibility, ancestors, is_under, not_utf8, read_text};
pub use filter::{
    Candidate, MAX_LEARNED, Method, RankError, Ranking, Request, Server, Toolset, learnable,
};
pub use hints::{Hints, HintsError};
pub use history::HistoryAccess;
pub use index::{Index, Listed, Listing, Status};
pub use navigate::{FoundSymbol, Name, Reference, References, SymbolQuery, Symbols};
pub use rank::{Answer, Hit, Mode, Query, SearchError};
pub use role::{is_code, is_test};
pub use scan::{
    Grep, GrepMatch, Lines, Matches, Pattern, PatternError, ScanError, Scope, read_lines,
};
pub use syntax::{Kind, PARSER_COMMAND, ParseFault, has_grammar, serve_parser};
