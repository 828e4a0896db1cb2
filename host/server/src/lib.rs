//! The daemon, its MCP endpoint, and the relay that connects an IDE's stdio to it.
//!
//! ```text
//! IDE ─stdio─ relay ─┐
//! command line ──────┴─socket─┬─ daemon ─ host
//! other clients ────────HTTP──┘
//! ```

mod client;
pub mod daemon;
mod http;
mod mcp;
pub mod protocol;
pub mod relay;
mod socket;
mod workspace_hints;

use toolbay_os as os;

pub use client::Client;
pub use workspace_hints::WorkspaceHints;

/// An error of the host, which the server only turns into text.
type HostError = Box<dyn std::error::Error + Send + Sync>;

/// Runs file work on the blocking pool, so that a slow disk cannot stall the runtime's threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this future too.
        Err(_) => std::future::pending().await,
    }
}
