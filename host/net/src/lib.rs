//! The one HTTP client, for plugins, model providers and downloads.
//!
//! It trusts the system's roots, follows no redirect by itself, and uses the proxy of the window
//! that asks, never that of the window that started the daemon.

mod client;
mod download;
mod error;
mod proxy;

pub use client::{Addresses, client_for};
pub use download::resume_download;
pub use error::{Unreachable, root_cause};
pub use proxy::proxy;
