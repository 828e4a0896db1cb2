//! The one HTTP client, for plugins, other servers, model providers and downloads.
//!
//! It trusts the system's roots, follows no redirect by itself, and uses the proxy of the window
//! that asks, never that of the window that started the daemon.

mod client;
mod credential;
mod download;
mod error;
mod proxy;
mod tunnel;

pub use client::{Addresses, client_for};
pub use credential::{CredentialError, Secret, read_secret};
pub use download::resume_download;
pub use error::{Unreachable, root_cause};
pub use proxy::proxy;
pub use tunnel::connect;
