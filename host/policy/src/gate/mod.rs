//! The one decision. Listing an action, explaining it and running it all come to `decide`.

mod action;
mod permit;
mod refusal;

use std::sync::Arc;

pub use self::action::{Action, ActionKind, Confirmed, Route};
pub use self::permit::{Permit, Rights};
pub use self::refusal::{Cause, Refusal};
use crate::capability::Unmet;
use crate::{CORE_MODULE, Persona, WorkspacePolicy};

impl WorkspacePolicy {
    /// Decides whether an action may run in this workspace now, and issues its permit.
    pub fn authorize(
        &self,
        action: &Arc<Action>,
        route: Route,
        confirmed: Confirmed,
    ) -> Result<Permit, Refusal> {
        self.check(action, route)?;
        self.check_confirmation(action, confirmed)?;
        Ok(Permit::new(self.clone(), action.clone(), route, confirmed))
    }

    /// Refuses an action that the user must confirm, and has not.
    pub fn check_confirmation(&self, action: &Action, confirmed: Confirmed) -> Result<(), Refusal> {
        let needs_it = |tool: &&String| self.persona().confirm_tools.contains(tool);
        match action.tools().find(needs_it).filter(|_| confirmed == Confirmed::No) {
            Some(tool) => Err(self.refuse(action, tool, Cause::Unconfirmed)),
            None => Ok(()),
        }
    }

    /// Whether an action may run, once the user has confirmed it if that is needed.
    pub fn check(&self, action: &Action, route: Route) -> Result<(), Refusal> {
        names_of(action).try_for_each(|name| {
            self.decide(self.persona(), action, name, route)
                .map_err(|cause| self.refuse(action, name, cause))
        })
    }

    /// The same decision, without the cost of explaining a refusal.
    pub fn allows(&self, action: &Action, route: Route) -> bool {
        names_of(action).all(|name| self.decide(self.persona(), action, name, route).is_ok())
    }

    fn decide(
        &self,
        persona: &Persona,
        action: &Action,
        name: &str,
        route: Route,
    ) -> Result<(), Cause> {
        if !persona.has_module(&action.module) {
            return Err(Cause::Module);
        }
        if persona.deny_tools.contains(name) {
            return Err(Cause::Denied);
        }
        if persona.allow_tools.as_ref().is_some_and(|allowed| !allowed.contains(name))
            && action.module != CORE_MODULE
            && (action.kind == ActionKind::Auxiliary || action.tools().any(|tool| tool == name))
        {
            return Err(Cause::NotAllowed);
        }
        let grant = persona.grant(&action.module);
        for need in action.effective_needs() {
            need.with_rules(|rules| rules.check(grant, self)).map_err(|unmet| match unmet {
                Unmet::NoFolder => Cause::NoFolder,
                Unmet::NotGranted => Cause::Grant(need),
                Unmet::NoCluster => Cause::NoCluster,
            })?;
        }
        if !action.read_only && route == Route::Reading {
            return Err(Cause::NotReadOnly);
        }
        if action.destructive && route != Route::Direct && !persona.allow_indirect {
            return Err(Cause::Indirect);
        }
        Ok(())
    }
}

fn names_of(action: &Action) -> impl Iterator<Item = &String> {
    action.acts_as.iter().chain([&action.name])
}
