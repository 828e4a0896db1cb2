//! The tools capability: calling the persona's other tools.

use super::switch::Switch;
use crate::{Action, Capability, Need, Rights, Route};

pub(super) const TOOLS: Switch = Switch {
    need: Need::Tools,
    key: "tools",
    setting: |grant| grant.tools,
    subject: "to call other tools",
    names_module: true,
    question: "call the persona's other tools, and hear of their errors",
};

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
