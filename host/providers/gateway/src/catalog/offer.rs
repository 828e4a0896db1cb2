//! What a running server says that it has.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::Cause;
use crate::mcp::Connection;
use crate::start::WORKSPACE_FOLDER;

const MAX_TOOLS: usize = 4096;
/// Of prompts, of resources and of templates. The rest is not listed.
const MAX_OTHERS: usize = 1000;
const MAX_PAGES: usize = 1000;
const MAX_LIST_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub instructions: Option<String>,
    pub tools: Vec<ToolDefinition>,
    pub prompts: Vec<PromptDefinition>,
    /// With the templates, whose URIs have braces.
    pub resources: Vec<ResourceDefinition>,
}

/// The definitions are spelled as MCP has them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolDefinition {
    pub name: String,
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: Value,
    pub output_schema: Option<Value>,
    pub annotations: Option<Hints>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hints {
    pub read_only_hint: Option<bool>,
    pub destructive_hint: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PromptDefinition {
    pub name: String,
    pub description: Option<String>,
    pub arguments: Option<Vec<PromptArgument>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PromptArgument {
    pub name: String,
    pub description: Option<String>,
    pub required: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ResourceDefinition {
    #[serde(alias = "uriTemplate")]
    pub uri: String,
    pub name: String,
    pub description: Option<String>,
    pub mime_type: Option<String>,
}

impl Offer {
    pub async fn fetch(connection: &Connection) -> Result<Self, Cause> {
        let mut offer = Self { instructions: connection.instructions.clone(), ..Self::default() };
        // Some servers have tools without saying so.
        let tools = list(connection, "tools/list", "tools", MAX_TOOLS + 1).await;
        offer.tools =
            if connection.capabilities.tools.is_some() { tools? } else { optional(tools)? };
        if offer.tools.len() > MAX_TOOLS {
            return Err(Cause::unusable(format!("it has more than {MAX_TOOLS} tools")));
        }
        let mut names = HashSet::new();
        offer.tools.retain(|tool| names.insert(tool.name.clone()));
        for tool in &mut offer.tools {
            tool.output_schema.iter_mut().chain([&mut tool.input_schema]).for_each(sort_required);
        }
        if connection.capabilities.prompts.is_some() {
            offer.prompts =
                optional(list(connection, "prompts/list", "prompts", MAX_OTHERS).await)?;
        }
        if connection.capabilities.resources.is_some() {
            for (method, key) in
                [("resources/list", "resources"), ("resources/templates/list", "resourceTemplates")]
            {
                offer.resources.extend(optional(list(connection, method, key, MAX_OTHERS).await)?);
            }
        }
        Ok(offer)
    }

    /// A description that names the workspace would count as changed in every other one.
    pub fn generalize(&mut self, workspace: &str) {
        let descriptions = self.tools.iter_mut().map(|tool| &mut tool.description);
        for text in descriptions.chain([&mut self.instructions]).flatten() {
            let mut parts = text.split(workspace);
            let first = parts.next().unwrap_or_default().to_owned();
            *text = parts.fold(first, |before, after| {
                // `/src/app-data` is not in `/src/app`.
                let goes_on = after.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c));
                before + if goes_on { workspace } else { WORKSPACE_FOLDER } + after
            });
        }
    }
}

impl ToolDefinition {
    /// Hints do not count: some servers vary them from one start to the next.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name
            && self.description == other.description
            && self.input_schema == other.input_schema
            && self.output_schema == other.output_schema
    }
}

/// At most so many items. One that is malformed is left out, and costs none of the others.
async fn list<Item: DeserializeOwned>(
    connection: &Connection,
    method: &str,
    key: &str,
    most: usize,
) -> Result<Vec<Item>, Cause> {
    let (mut items, mut params, mut bytes) = (Vec::new(), json!({}), 0);
    for _ in 0..MAX_PAGES {
        let page = connection.request(method, &params).await?;
        bytes += page.to_string().len();
        if bytes > MAX_LIST_BYTES {
            break;
        }
        for item in page[key].as_array().into_iter().flatten().take(most - items.len()) {
            match Item::deserialize(item) {
                Ok(item) => items.push(item),
                Err(error) => connection.inbound.log.add(&format!(
                    "toolbay: One of its {key} is left out, as it is malformed: {error}."
                )),
            }
        }
        if !page["nextCursor"].is_string() || items.len() == most {
            return Ok(items);
        }
        params = json!({ "cursor": page["nextCursor"] });
    }
    let mib = MAX_LIST_BYTES >> 20;
    Err(Cause::unusable(format!("its {key} take more than {mib} MiB or {MAX_PAGES} pages")))
}

/// A server may lack a list, or have an unusable one, and still have tools that work.
fn optional<Item>(list: Result<Vec<Item>, Cause>) -> Result<Vec<Item>, Cause> {
    match list {
        Err(Cause::Rejected(_) | Cause::Unusable(_)) => Ok(Vec::new()),
        other => other,
    }
}

/// Some servers make that list from a set, in another order each time.
fn sort_required(schema: &mut Value) {
    if let Some(Value::Array(names)) = schema.get_mut("required") {
        names.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(sort_required),
        Value::Array(items) => items.iter_mut().for_each(sort_required),
        _ => {}
    }
}
