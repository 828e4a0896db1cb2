//! The daemon, its MCP endpoint, and the relay that connects an IDE's stdio to it.
//!
//! ```text
//! IDE ─stdio─ relay ─┐
//! command line ──────┴─socket─┬─ daemon ─ dispatcher
//! other clients ────────HTTP──┘
//! ```

mod client;
pub mod daemon;
mod http;
mod mcp;
pub mod protocol;
pub mod relay;
mod socket;
pub mod tokens;
mod workspace_hints;

use toolbay_os::{self as os, blocking};

pub use client::{Client, User};
pub use workspace_hints::WorkspaceHints;
