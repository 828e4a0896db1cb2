//! Plugins' workflows, such as skills.

use async_trait::async_trait;
use serde_json::Value;
use toolbay_dispatch::services::{Workflow, Workflows};
use toolbay_dispatch::{RequestContext, Tool};
use toolbay_policy::Needs;
use toolbay_sandbox::{Export, Slot};
use toolbay_types::ToolManifest;

use crate::module::PluginModule;
use crate::runner::Runner;

const MAX_WORKFLOWS: usize = 1000;

#[async_trait]
impl Workflows for Runner {
    async fn all(&self, context: &RequestContext) -> Vec<Workflow> {
        let mut all = Vec::new();
        for module in PluginModule::exporting(context, Export::Workflows) {
            let name = &module.name;
            let listed = self.run_read_only_export(&context.window, name, Slot::workflows).await;
            let listed =
                listed.inspect_err(|error| tracing::warn!("{name} lists no workflows: {error}"));
            let listed = listed.unwrap_or_default().into_iter().take(MAX_WORKFLOWS);
            all.extend(listed.filter_map(|listed| checked(context, name, listed)));
        }
        all
    }
}

fn checked(
    context: &RequestContext,
    module: &str,
    listed: toolbay_sandbox::Workflow,
) -> Option<Workflow> {
    let toolbay_sandbox::Workflow { name, description, input_schema, tools, runner } = listed;
    // With another module's tool as its runner, a prompt could ask for anything.
    context.catalog().tool(&runner).filter(|tool| tool.module == module)?;
    let is_plain = (1..=64).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    let input_schema: Value = serde_json::from_str(&input_schema).ok()?;
    (is_plain && input_schema["type"] == "object").then(|| {
        let manifest = ToolManifest { name, description, input_schema, ..ToolManifest::default() };
        Workflow { prompt: Tool::new(module, &Needs::default(), manifest).into(), runner, tools }
    })
}
