//! The `settings` table of `[plugins.skills]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Settings {
    /// What every skill has as `config`.
    pub config: Map<String, Value>,
    /// For a tool that skills call, the one to call in its place.
    tools: BTreeMap<String, Replacement>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "under tools, give a tool's name, or a table with tool and args")]
enum Replacement {
    Tool(String),
    WithArguments {
        tool: String,
        /// For an argument of the step, the name that this tool has for it.
        #[serde(default)]
        args: BTreeMap<String, String>,
    },
}

impl Settings {
    /// The tool that a step calls when it names this one.
    pub fn tool_for<'a>(&'a self, written: &'a str) -> &'a str {
        match self.tools.get(written) {
            Some(Replacement::Tool(tool) | Replacement::WithArguments { tool, .. }) => tool,
            None => written,
        }
    }

    /// A step's arguments, under the names that this tool has for them.
    pub fn arguments_for(&self, written: &str, given: &Map<String, Value>) -> Map<String, Value> {
        let Some(Replacement::WithArguments { args, .. }) = self.tools.get(written) else {
            return given.clone();
        };
        let renamed = |(name, value): (&String, &Value)| {
            (args.get(name).unwrap_or(name).clone(), value.clone())
        };
        given.iter().map(renamed).collect()
    }
}
