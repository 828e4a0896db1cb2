//! The gate: the one way from a request to a running action.
//!
//! `state` keeps the configuration and the catalog current, `upkeep` the workspaces, and `changes`
//! says when they change. `work` has the loop that decides, waits and runs, `confirm` asks the
//! user for it, and `call` takes tool calls through it.

pub(crate) mod call;
pub(crate) mod changes;
mod confirm;
pub(crate) mod state;
mod upkeep;
pub(crate) mod work;
