//! The module `core`: the session, persona and filter tools that every persona has.

mod error;
mod examples;
mod filter_tools;
mod listing;
mod provider;
mod ranking;
mod reports;
mod request;
mod results;
mod session;

pub use provider::Session;
pub use request::Sources;
