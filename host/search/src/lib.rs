//! Hybrid code search, and the tool filter.
//!
//! The daemon has one [`Engine`], which owns the model and the thread budget. It opens an [`Index`]
//! per workspace, which keeps itself fresh and answers lexically from the first moment, while the
//! engine embeds its chunks in the background. A [`Toolset`] ranks tools with the same model.

mod apps;
mod budget;
mod chunk;
mod documents;
mod embed;
mod engine;
mod files;
mod filter;
mod hints;
mod index;
mod rank;
pub mod setup;
mod terms;

use toolbay_os as os;

pub use chunk::{Outline, PARSER_COMMAND, ParseFault, Symbol, serve_parser};
pub use documents::{Collection, Found, Header, Section};
pub use embed::ModelError;
pub use engine::Engine;
pub use files::{Rules, Visibility, ancestors, is_under, read_text};
pub use filter::{
    Candidate, MAX_LEARNED, Method, RankError, Ranking, Request, Server, Toolset, learnable,
};
pub use hints::{Hints, HintsError};
pub use index::{Index, Listed, Listing, Status};
pub use rank::{Answer, Hit, Mode, Query, SearchError};
