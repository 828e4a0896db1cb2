//! A server as a module, made from its stored definitions.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolbay_dispatch::{Module, RequestContext, Tool};
use toolbay_policy::{Access, Action, Need, Needs, ServerSettings, tool_prefix};
use toolbay_types::ToolManifest;

use super::definitions::{Definitions, Pin};
use super::names;
use super::offer::{PromptDefinition, ResourceDefinition, ToolDefinition};

#[derive(Default)]
pub(crate) struct ServerModule {
    pub name: String,
    /// Starting the server to learn its definitions. No pattern of tools covers that by chance.
    pub starting: Arc<Action>,
    /// Reading its resources. A pattern that covers all its tools covers this too.
    pub reading: Arc<Action>,
    /// Each with the server's own name for it.
    pub prompts: Vec<(Arc<Tool>, String)>,
    tools: Option<Vec<Arc<Tool>>>,
    /// The approved ones, by their listed names.
    definitions: HashMap<String, ToolDefinition>,
    resources: Vec<ResourceDefinition>,
    resources_of: Option<String>,
    instructions: Option<String>,
    pub(super) is_loading: bool,
    pub(super) problem: Option<String>,
}

impl ServerModule {
    pub(super) fn new(name: &str, settings: &ServerSettings, stored: Option<&Definitions>) -> Self {
        let needs = Needs::default().with(Need::Server(Access::Write));
        let reading = format!("{}_resources", tool_prefix(name));
        let reading = Action::reading(&reading, name, needs.clone()).into();
        let starting = Action::reading(&format!("starting {name}"), name, needs.clone()).into();
        let mut module = Self { name: name.into(), starting, reading, ..Self::default() };
        let Some(stored) = stored else { return module };

        let tool = |pin| Arc::new(Tool::new(name, &needs, tool_manifest(pin, settings)));
        module.tools = Some(stored.offered().map(tool).collect());
        module.definitions =
            stored.offered().map(|pin| (pin.listed_as.clone(), pin.definition.clone())).collect();
        for prompt in &stored.latest.prompts {
            let is_taken = |name: &str| module.prompts.iter().any(|(other, _)| other.name == name);
            let manifest = prompt_manifest(names::portable(name, &prompt.name, is_taken), prompt);
            module.prompts.push((Tool::prompt(name, &needs, manifest).into(), prompt.name.clone()));
        }
        module.resources.clone_from(&stored.latest.resources);
        module.resources_of.clone_from(&stored.resources_of);
        module.instructions.clone_from(&stored.pinned_instructions);
        module
    }

    pub fn find(context: &RequestContext, name: &str) -> Option<Arc<Self>> {
        context.catalog().modules_of::<Self>().find(|module| module.name == name)
    }

    pub fn definition(&self, listed_as: &str) -> Option<&ToolDefinition> {
        self.definitions.get(listed_as)
    }

    pub fn has_resources(&self) -> bool {
        !self.resources.is_empty()
    }

    /// The stored resources that a workspace may hear of. Templates tell of none.
    pub fn resources_for(&self, workspace: &str) -> Vec<ResourceDefinition> {
        let is_own = self.resources_of.as_ref().is_none_or(|seen_in| seen_in == workspace);
        self.resources.iter().filter(|known| is_own || known.uri.contains('{')).cloned().collect()
    }
}

impl Module for ServerModule {
    fn name(&self) -> &str {
        &self.name
    }

    fn tools(&self) -> Option<&[Arc<Tool>]> {
        self.tools.as_deref()
    }

    fn is_loading(&self) -> bool {
        self.is_loading
    }

    fn is_shipped(&self) -> bool {
        false
    }

    fn instructions(&self) -> Option<&str> {
        self.instructions.as_deref()
    }

    fn problem(&self) -> Option<String> {
        self.problem.clone()
    }
}

fn tool_manifest(pin: &Pin, settings: &ServerSettings) -> ToolManifest {
    let (tool, hints) = (&pin.definition, pin.definition.annotations.unwrap_or_default());
    let read_only = hints.read_only_hint == Some(true);
    let (input_schema, output_schema) = match pin.has_valid_schemas {
        true => (without_required_defaults(tool.input_schema.clone()), tool.output_schema.clone()),
        false => (loosened(&tool.input_schema), None),
    };
    ToolManifest {
        name: pin.listed_as.clone(),
        description: tool.description.clone().unwrap_or_default(),
        input_schema,
        output_schema,
        read_only,
        destructive: !read_only && hints.destructive_hint.unwrap_or(settings.assumes_destructive),
        ..ToolManifest::default()
    }
}

/// Zod lists a parameter that has a default as required, although its server does without it.
fn without_required_defaults(mut schema: Value) -> Value {
    if let Some(mut required) = schema["required"].as_array().cloned() {
        let has_default = |name: &str| schema["properties"][name].get("default").is_some();
        required.retain(|name| !name.as_str().is_some_and(has_default));
        schema["required"] = required.into();
    }
    schema
}

/// The names, descriptions and plain types of an invalid schema's parameters.
fn loosened(schema: &Value) -> Value {
    let types = ["string", "number", "integer", "boolean", "array", "object"];
    let loosen = |(name, parameter): (&String, &Value)| {
        let kind = parameter["type"].as_str().filter(|kind| types.contains(kind));
        let kept = [("type", kind), ("description", parameter["description"].as_str())];
        (name.clone(), kept.into_iter().filter_map(|(key, text)| Some((key, text?))).collect())
    };
    let parameters = schema["properties"].as_object().into_iter().flatten();
    json!({ "type": "object", "properties": parameters.map(loosen).collect::<Map<_, _>>() })
}

fn prompt_manifest(name: String, prompt: &PromptDefinition) -> ToolManifest {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for argument in prompt.arguments.iter().flatten() {
        let description = argument.description.as_deref().unwrap_or_default();
        properties
            .insert(argument.name.clone(), json!({ "type": "string", "description": description }));
        required.extend((argument.required == Some(true)).then_some(&argument.name));
    }
    ToolManifest {
        name,
        description: prompt.description.clone().unwrap_or_default(),
        input_schema: json!({ "type": "object", "properties": properties, "required": required }),
        read_only: true,
        ..ToolManifest::default()
    }
}
