//! The sampling capability: questions for the language model of the client that has called.

use super::switch::Switch;
use crate::{Capability, Need, Rights};

pub(super) const SAMPLING: Switch = Switch {
    need: Need::Sampling,
    key: "sampling",
    setting: |grant| grant.sampling,
    subject: "to ask the client's language model",
    names_module: true,
    question: "ask the language model of your IDE",
};

impl Rights {
    /// Whether the call may ask its client's language model.
    pub fn sampling(&self) -> bool {
        self.need(Capability::Sampling).is_some()
    }
}
