//! A server's stored definitions: those that the user has approved, and those last seen.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::TextDiff;
use toolbay_dispatch::{Contract, Mismatch};
use toolbay_store::Format;

use super::names;
use super::offer::{Offer, ToolDefinition};

const MAX_WORKSPACES: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Definitions {
    /// The approved tools, by the server's own names. One that is gone stays, for when it returns.
    pub pinned: IndexMap<String, Pin>,
    pub pinned_instructions: Option<String>,
    pub latest: Offer,
    /// The digest of the command or the URL that `latest` is from.
    pub endpoint: String,
    /// Set if the resources in `latest` may tell of this workspace's files.
    pub resources_of: Option<String>,
    /// The names of the tools that each workspace has last seen, the latest workspace last.
    pub tools_in: IndexMap<String, Vec<String>>,
}

impl Format for Definitions {
    const VERSION: u32 = 1;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pin {
    /// It is kept, so that a later tool never takes it over, with the rules that name it.
    pub listed_as: String,
    pub definition: ToolDefinition,
    /// False if a schema is not valid JSON Schema. Only the server then checks its calls.
    pub has_valid_schemas: bool,
}

/// A tool that is withheld until the user approves it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolChange {
    /// The server's own name for it.
    pub tool: String,
    /// False if it has changed.
    pub is_new: bool,
    /// A unified diff.
    pub difference: String,
}

/// What approving a server's last seen definitions would change.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// The new and the changed tools.
    #[serde(rename = "changes")]
    pub tools: Vec<ToolChange>,
    /// A unified diff of the server's instructions, if they have changed.
    pub instructions: Option<String>,
    /// What approves these.
    pub digest: Option<String>,
}

impl Definitions {
    /// Takes in what a server has offered in one workspace. A tool that it lacks there stays for
    /// the workspaces that have it. So does the last list, if no tool would be left to start it.
    pub fn note_offer(&mut self, mut offer: Offer, workspace: String, endpoint: String) {
        let names: Vec<String> = offer.tools.iter().map(|tool| tool.name.clone()).collect();
        if endpoint == self.endpoint {
            self.tools_in.shift_remove(&workspace);
            let here: HashSet<&String> = names.iter().collect();
            let elsewhere: HashSet<&String> = self.tools_in.values().flatten().collect();
            let stays = |ToolDefinition { name, .. }: &&ToolDefinition| {
                here.is_empty() || !here.contains(name) && elsewhere.contains(name)
            };
            offer.tools.extend(self.latest.tools.iter().filter(stays).cloned());
        } else {
            self.tools_in.clear();
        }
        self.tools_in.insert(workspace, names);
        self.tools_in.drain(..self.tools_in.len().saturating_sub(MAX_WORKSPACES));
        (self.latest, self.endpoint) = (offer, endpoint);
    }

    /// Approves all that was last seen. `taken` has the names of the other modules' tools.
    pub fn pin_latest(&mut self, server: &str, mut taken: HashSet<String>) {
        taken.extend(self.pinned.values().map(|pin| pin.listed_as.clone()));
        let mut tools: Vec<&ToolDefinition> = self.latest.tools.iter().collect();
        tools.sort_by_key(|tool| !names::is_portable(&tool.name));
        for tool in tools {
            let listed_as = match self.pinned.get(&tool.name) {
                Some(pin) => pin.listed_as.clone(),
                None => names::portable(server, &tool.name, |name| taken.contains(name)),
            };
            taken.insert(listed_as.clone());
            let has_valid_schemas =
                tool.output_schema.iter().chain([&tool.input_schema]).all(is_valid);
            let pin = Pin { listed_as, definition: tool.clone(), has_valid_schemas };
            self.pinned.insert(tool.name.clone(), pin);
        }
        self.pinned_instructions.clone_from(&self.latest.instructions);
    }

    /// The tools that were last seen as they were approved, in the server's order.
    pub fn offered(&self) -> impl Iterator<Item = &Pin> {
        self.latest.tools.iter().filter_map(|tool| self.pin_of(tool))
    }

    pub fn withheld(&self) -> impl Iterator<Item = &ToolDefinition> {
        self.latest.tools.iter().filter(|tool| self.pin_of(tool).is_none())
    }

    /// What approving would change. That includes the hints, which withhold nothing.
    pub fn changes(&self) -> Changes {
        let pinned: HashMap<&String, &ToolDefinition> =
            self.pinned.iter().map(|(name, pin)| (name, &pin.definition)).collect();
        let change = |tool: &ToolDefinition| {
            let before = pinned.get(&tool.name).copied();
            let difference =
                (before != Some(tool)).then(|| diff([before, Some(tool)].map(shown)))?;
            Some(ToolChange { tool: visible(&tool.name), is_new: before.is_none(), difference })
        };
        let instructions = [&self.pinned_instructions, &self.latest.instructions]
            .map(|text| text.as_deref().map(|text| visible(text) + "\n").unwrap_or_default());
        Changes {
            tools: self.latest.tools.iter().filter_map(change).collect(),
            instructions: (instructions[0] != instructions[1]).then(|| diff(instructions)),
            digest: Some(self.digest()),
        }
    }

    /// Stands for what [`changes`](Self::changes) shows.
    pub fn digest(&self) -> String {
        toolbay_policy::digest(json!([self.latest.tools, self.latest.instructions]).to_string())
    }

    fn pin_of(&self, tool: &ToolDefinition) -> Option<&Pin> {
        self.pinned.get(&tool.name).filter(|pin| pin.definition.is_same_as(tool))
    }
}

fn diff([before, after]: [String; 2]) -> String {
    TextDiff::from_lines(&before, &after).unified_diff().to_string()
}

fn is_valid(schema: &Value) -> bool {
    let checked = Contract::new(schema.clone()).check(&json!({}));
    schema["type"] == "object" && !matches!(checked, Err(Mismatch::InvalidSchema(_)))
}

fn shown(tool: Option<&ToolDefinition>) -> String {
    let Some(tool) = tool else { return String::new() };
    let mut rest = json!({
        "annotations": tool.annotations,
        "inputSchema": tool.input_schema,
        "outputSchema": tool.output_schema,
    });
    rest.sort_all_objects();
    visible(&format!("{}\n{rest:#}\n", tool.description.as_deref().unwrap_or_default()))
}

/// Escapes the characters that a model would read and a person would not see.
fn visible(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            ' '..='~' | '\n' => shown.push(character),
            other => shown.extend(other.escape_debug()),
        }
    }
    shown
}
