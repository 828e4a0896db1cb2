//! The tools capability: calling the persona's other tools.

use toml_edit::{TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::{
    Action, Capability, Grant, GrantEditError, HttpTerms, Need, Rights, Route, WorkspacePolicy,
};

pub(super) struct Tools;

impl Rules for Tools {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        Remedy::new("to call other tools", "tools = true")
    }

    fn parts(&self) -> Vec<Need> {
        vec![Need::Tools]
    }

    fn question(&self) -> String {
        "call the persona's other tools, and hear of their errors".into()
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.tools == Some(true)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("tools", value(true));
        Ok(())
    }
}

impl Rights {
    /// The route by which the call may reach other tools.
    pub fn tools(&self) -> Option<Route> {
        let route = if self.action().read_only { Route::Reading } else { Route::Indirect };
        self.need(Capability::Tools).map(|_| route)
    }

    /// The rights of code that the call runs: to call tools, if the call may, and nothing else.
    #[must_use]
    pub fn only_tools(&self) -> Self {
        let needs = self.need(Capability::Tools).into_iter().collect();
        self.for_action(Action { needs, ..Action::clone(self.action()) }.into())
    }
}
