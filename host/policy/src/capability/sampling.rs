//! The sampling capability: questions for the language model of the client that has called.

use toml_edit::{TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::{Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy};

pub(super) struct Sampling;

impl Rules for Sampling {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        Remedy::new("to ask the client's language model", "sampling = true")
    }

    fn parts(&self) -> Vec<Need> {
        vec![Need::Sampling]
    }

    fn question(&self) -> String {
        "ask the language model of your IDE".into()
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.sampling == Some(true)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("sampling", value(true));
        Ok(())
    }
}

impl Rights {
    /// Whether the call may ask its client's language model.
    pub fn sampling(&self) -> bool {
        self.need(Capability::Sampling).is_some()
    }
}
