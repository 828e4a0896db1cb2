//! An error that crosses a trait between two crates.

/// An error whose type belongs to another crate. Whoever receives it can only show it.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
