//! The user's other MCP servers, each as a module behind the gate.
//!
//! Lists are answered from the stored definitions in `catalog`. A call takes an instance from the
//! `pool`, which starts one for each workspace: a process in `local`, or a session in `remote`.
//! `mcp` speaks to either.

mod admin;
mod calls;
mod catalog;
mod content;
mod discovery;
mod error;
mod files;
mod instance;
mod leaky_bucket;
mod local;
mod log;
mod mcp;
mod pool;
mod provider;
mod questions;
mod remote;
mod secrets;
mod services;
mod start;
mod uris;

pub use admin::{AdminError, ServerAction, ServerReport};
pub use catalog::{Changes, ToolChange};
pub use files::ServerFiles;
pub use provider::Gateway;
pub use remote::{Login, LoginError};
pub use start::WORKSPACE_FOLDER;
