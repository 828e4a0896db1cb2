//! The memory plugin.

mod knowledge;
mod learning;
mod notes;
mod resuming;
mod search;
mod text;

use crate::support::*;

const WORK: &str = "state/current_work";

fn content(window: &mut Client, key: &str) -> Value {
    window.data("memory_read", json!({"key": key}))["content"].take()
}
