//! Plugins' workflows, such as skills: as prompts, for the filter and for jobs.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolbay_policy::{Needs, Route};
use toolbay_sandbox::Export;
use toolbay_types::ToolManifest;

use crate::Tool;
use crate::dispatch::{Failure, Scene};

const MAX_WORKFLOWS: usize = 1000;

#[derive(Clone, PartialEq)]
pub(crate) struct Workflow {
    /// Its name, description and inputs.
    pub prompt: Arc<Tool>,
    /// The tool that runs it.
    pub runner: String,
    /// Those that its steps call.
    pub tools: Vec<String>,
}

impl Workflow {
    fn new(module: &str, given: toolbay_sandbox::Workflow) -> Option<Self> {
        let toolbay_sandbox::Workflow { name, description, input_schema, tools, runner } = given;
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        let input_schema: Value = serde_json::from_str(&input_schema).ok()?;
        ((1..=64).contains(&name.chars().count()) && is_plain && input_schema["type"] == "object")
            .then(|| {
                let manifest =
                    ToolManifest { name, description, input_schema, ..ToolManifest::default() };
                Self {
                    prompt: Tool::new(module, &Needs::default(), manifest).into(),
                    runner,
                    tools,
                }
            })
    }

    /// What its runner takes.
    pub fn arguments(&self, inputs: Value) -> Map<String, Value> {
        Map::from_iter([
            ("skill_name".into(), self.prompt.name.clone().into()),
            ("inputs".into(), inputs),
        ])
    }
}

impl Scene<'_> {
    /// Those of the persona's modules. A module that fails has none.
    pub async fn workflows(&self) -> Vec<Workflow> {
        let mut all = Vec::new();
        let modules: Vec<String> =
            self.exporting(Export::Workflows).map(|module| module.name.clone()).collect();
        for module in modules {
            let ask = async |plugin: toolbay_sandbox::Slot, call| plugin.workflows(call).await;
            let given = self.host.consult(self.window, &module, ask).await;
            let given = given
                .inspect_err(|why| tracing::warn!("{module} lists no workflows: {why}"))
                .unwrap_or_default();
            // With another module's tool as its runner, a prompt could ask for anything.
            let is_own = |given: &toolbay_sandbox::Workflow| {
                self.snapshot.catalog.tool(&given.runner).is_some_and(|tool| tool.module == module)
            };
            all.extend(
                given
                    .into_iter()
                    .take(MAX_WORKFLOWS)
                    .filter(is_own)
                    .filter_map(|given| Workflow::new(&module, given)),
            );
        }
        all
    }

    pub async fn workflow(&self, name: &str) -> Option<Workflow> {
        self.workflows().await.into_iter().find(|workflow| workflow.prompt.name == name)
    }

    /// Those whose every tool the gate allows.
    pub async fn offered_workflows(&self) -> Vec<Workflow> {
        let mut workflows = self.workflows().await;
        workflows.retain(|workflow| self.check_workflow(workflow).is_ok());
        workflows
    }

    /// The first refusal that a run would meet.
    pub fn check_workflow(&self, workflow: &Workflow) -> Result<(), Failure> {
        let steps = workflow.tools.iter().map(|name| (name, Route::Indirect));
        [(&workflow.runner, Route::Direct)].into_iter().chain(steps).try_for_each(
            |(name, route)| {
                let tool = self.snapshot.catalog.tool(name).ok_or_else(|| self.unknown(name))?;
                self.standing
                    .authorize(tool.action(), route)
                    .map(toolbay_policy::Permit::redeem)
                    .map(drop)
                    .map_err(|refusal| self.refused(&refusal))
            },
        )
    }

    /// The prompt runs nothing itself, so that the IDE's approval prompt sees the call.
    pub fn workflow_prompt(
        &self,
        workflow: &Workflow,
        mut inputs: Map<String, Value>,
    ) -> Result<String, String> {
        let Tool { name, module, description, .. } = &*workflow.prompt;
        let mut entry = self.host.audit.begin(self.window.workspace.name());
        let record = &mut entry.record;
        (record.tool, record.module) = (format!("prompt:{name}"), Some(module.clone()));
        record.persona.clone_from(&self.standing.persona().name);
        // A form sends the fields that were left empty.
        inputs.retain(|_, input| input != "");
        let inputs = self.check_workflow(workflow).and_then(|()| {
            workflow.prompt.accept(inputs).map_err(|message| Failure::failed("arguments", message))
        });
        record.conclude(inputs.as_ref().err());
        let arguments = json!(workflow.arguments(inputs.map_err(|failure| failure.message)?));
        Ok(format!(
            "{description}\n\nCall the tool {} with {arguments}, and go on from its result.",
            workflow.runner
        ))
    }
}
