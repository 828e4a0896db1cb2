//! The tools capability. The gate, the audit log and the depth of nesting belong to the crate above.

use std::fmt::Debug;
use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker};

use super::search::Later;
use crate::bindings::toolbay::plugin::toolbox;
pub use crate::bindings::toolbay::plugin::toolbox::{Answer, ToolInfo};
use crate::guest::Guest;

const MAX_CALLS: u32 = 1000;

/// The other tools, as one call may reach them.
pub trait Toolbox: Debug + Send + Sync {
    /// Runs one, on what the guest claims is a JSON object.
    fn call(&self, name: String, arguments: String) -> Later<'_, Answer>;

    /// Asks the gate about one.
    fn describe(&self, name: String) -> Later<'_, ToolInfo>;

    /// Counts a run of a workflow.
    fn workflow_ended(&self, name: &str, succeeded: bool);
}

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    toolbox::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl Guest {
    fn toolbox(&mut self) -> Result<Arc<dyn Toolbox>, String> {
        let call = self.call.as_ref().filter(|call| call.rights.tools().is_some());
        call.and_then(|call| call.toolbox.clone()).ok_or_else(|| {
            self.refusal
                .insert(
                    "Denied: this call cannot call other tools: it does not declare the need."
                        .into(),
                )
                .clone()
        })
    }
}

impl toolbox::Host for Guest {
    async fn call(
        &mut self,
        name: String,
        arguments: String,
    ) -> wasmtime::Result<Result<Answer, String>> {
        self.tool_calls = self.tool_calls.saturating_add(1);
        if self.tool_calls > MAX_CALLS {
            return Ok(Err(format!("One call makes at most {MAX_CALLS} calls of other tools.")));
        }
        Ok(async { self.toolbox()?.call(name, arguments).await }.await)
    }

    async fn describe(&mut self, name: String) -> wasmtime::Result<Result<ToolInfo, String>> {
        Ok(async { self.toolbox()?.describe(name).await }.await)
    }

    async fn workflow_ended(&mut self, name: String, succeeded: bool) -> wasmtime::Result<()> {
        if let Ok(toolbox) = self.toolbox() {
            toolbox.workflow_ended(&name, succeeded);
        }
        Ok(())
    }
}
