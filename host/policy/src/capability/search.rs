//! The search capability: the search engine, for code or for a plugin's own documents.

use toml_edit::{TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::{Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy};

pub(super) struct Search;

impl Rules for Search {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        Remedy { names_module: false, ..Remedy::new("search", "search = true") }
    }

    fn parts(&self) -> Vec<Need> {
        vec![Need::Search]
    }

    fn question(&self) -> String {
        "search its own documents".into()
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.search == Some(true)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("search", value(true));
        Ok(())
    }
}

impl Rights {
    /// Whether the call may use the search engine.
    pub fn search(&self) -> bool {
        self.need(Capability::Search).is_some()
    }
}
