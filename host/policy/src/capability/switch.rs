//! The rules of a capability that is either on or off.

use toml_edit::{TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::{Grant, GrantEditError, HttpTerms, Need, WorkspacePolicy};

pub(super) struct Switch {
    pub need: Need,
    /// Its key in a `grants.<module>` table.
    pub key: &'static str,
    /// Reads that key.
    pub setting: fn(&Grant) -> Option<bool>,
    /// Follows "the tool needs".
    pub subject: &'static str,
    /// Whether a refusal names the module that lacks the grant.
    pub names_module: bool,
    /// Completes the question "May this plugin ...?".
    pub question: &'static str,
}

impl Rules for Switch {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        let setting = format!("{} = true", self.key);
        Remedy { names_module: self.names_module, ..Remedy::new(self.subject, setting) }
    }

    fn parts(&self) -> Vec<Need> {
        vec![self.need.clone()]
    }

    fn question(&self) -> String {
        self.question.into()
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        (self.setting)(grant) == Some(true)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert(self.key, value(true));
        Ok(())
    }
}
