//! The search capability: the search engine, for code or for a plugin's own documents.

use super::switch::Switch;
use crate::{Capability, Need, Rights};

pub(super) const SEARCH: Switch = Switch {
    need: Need::Search,
    key: "search",
    setting: |grant| grant.search,
    subject: "search",
    names_module: false,
    question: "search its own documents",
};

impl Rights {
    /// Whether the call may use the search engine.
    pub fn search(&self) -> bool {
        self.need(Capability::Search).is_some()
    }
}
