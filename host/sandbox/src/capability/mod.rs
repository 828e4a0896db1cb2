//! What guests can do, whichever version of the WIT they import it through.
//!
//! Each capability is one module, and asks the call's rights whenever it is used.

pub(crate) mod client;
pub(crate) mod cluster;
pub(crate) mod data;
pub(crate) mod error;
pub(crate) mod extraction;
pub(crate) mod files;
pub(crate) mod git;
pub(crate) mod host;
pub(crate) mod http;
pub(crate) mod model;
pub mod search;
pub mod toolbox;
