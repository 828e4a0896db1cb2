//! What a check of the installation has found.

use serde::Serialize;

/// How a check came out.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// It works.
    Ok,
    /// It works, but less well than it could.
    Warning,
    /// It does not work.
    Fault,
}

/// One result of a check.
#[derive(Serialize)]
pub struct Finding {
    /// The part that was checked.
    pub check: &'static str,
    /// How the check came out.
    pub status: Level,
    /// For a warning or a fault, with its fix.
    pub message: String,
}
