//! The model capability: summaries from the user's language model.

use super::switch::Switch;
use crate::{Capability, Need, Rights};

pub(super) const MODEL: Switch = Switch {
    need: Need::Model,
    key: "model",
    setting: |grant| grant.model,
    subject: "a language model",
    names_module: false,
    question: "send text to your language model",
};

impl Rights {
    /// Whether the call may ask a language model.
    pub fn model(&self) -> bool {
        self.need(Capability::Model).is_some()
    }
}
