//! The module `workspace`: code search, apps and their capsules, symbols and owners.
//!
//! Indexing and capsules ask the gate as a tool would. What the persona may not see is not read,
//! and a persona without this module has no indexing at all.

mod apps;
mod capsules;
mod codeowners;
mod error;
mod indexing;
mod module;
mod provider;
mod related_tests;
mod shared;
mod tools;
mod upkeep;

pub use provider::{Analysis, Code};
pub use shared::Sources;
