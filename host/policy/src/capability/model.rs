//! The model capability: summaries from the user's language model.

use toml_edit::{TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::{Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy};

pub(super) struct Model;

impl Rules for Model {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        Remedy { names_module: false, ..Remedy::new("a language model", "model = true") }
    }

    fn parts(&self) -> Vec<Need> {
        vec![Need::Model]
    }

    fn question(&self) -> String {
        "send text to your language model".into()
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.model == Some(true)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("model", value(true));
        Ok(())
    }
}

impl Rights {
    /// Whether the call may ask a language model.
    pub fn model(&self) -> bool {
        self.need(Capability::Model).is_some()
    }
}
