//! The product's main paths, with no link, shell or git program. Every system runs these, and so
//! does Wine.

mod files;
mod git;
mod handover;
mod servers;
mod tools;
mod windows;

use std::path::Path;

/// A path as results show it.
fn slashed(path: &Path) -> String {
    path.display().to_string().replace('\\', "/")
}
