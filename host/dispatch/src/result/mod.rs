//! From what a tool has answered to what its caller gets.
//!
//! `output` checks an answer and cuts it to the `limit` of its caller, with `shrink` for a
//! structure. `kept` holds on to what was cut, and `reply` is what leaves the gate.

pub(crate) mod kept;
mod limit;
pub(crate) mod output;
pub(crate) mod reply;
mod shrink;
