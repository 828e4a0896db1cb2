//! The `catalog` and `python` interfaces.

use super::bindings::toolbay::plugin::{catalog, python};
use crate::capability::toolbox::{Script, ScriptOutcome};
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::records;

records! {
    ScriptOutcome => python::Outcome { value, output }
}

impl catalog::Host for Guest {
    async fn has_tool(&mut self, name: String) -> Answer<bool> {
        let is_there = Guest::has_tool(self, name).await;
        self.answer(is_there)
    }
}

impl python::Host for Guest {
    async fn check_installed(&mut self) -> Answer<()> {
        let checked = self.check_python().await;
        self.answer(checked)
    }

    async fn run(&mut self, code: String, variables: String) -> Answer<python::Outcome> {
        let outcome = self.run_python(Script { code, variables }).await;
        self.answer(outcome)
    }
}
