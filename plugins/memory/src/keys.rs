//! The keys that mean another file in each project, and how a name is spelled in a key.

use toolbay_sdk::http;

pub(crate) const CURRENT_WORK: &str = "state/current_work";
pub(crate) const PATTERNS: &str = "learned/usage_patterns";

/// A name as one part of a path, whatever characters it has.
pub(crate) fn as_part(name: &str) -> String {
    let is_plain =
        !name.starts_with('.') && name.chars().all(|c| c.is_alphanumeric() || " ._-+@".contains(c));
    if is_plain { name.into() } else { http::escape(name).replace('.', "%2E") }
}
