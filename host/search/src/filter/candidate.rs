//! What a tool is ranked by.

use serde::Deserialize;
use serde_json::Value;

/// How many messages a tool keeps as examples.
pub const MAX_LEARNED: usize = 10;
const MAX_LEARNED_BYTES: usize = 500;
const MAX_INSTRUCTION_BYTES: usize = 500;

/// A tool, in the form of MCP's tool list.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: Option<String>,
    /// The schema of its arguments.
    #[serde(default, alias = "input_schema")]
    pub input_schema: Value,
    /// Requests that it serves.
    #[serde(default, deserialize_with = "strings")]
    pub examples: Vec<String>,
    /// The server that it is from.
    #[serde(default, deserialize_with = "server")]
    pub server: Option<Server>,
    /// Messages that it has been called for, the oldest first.
    #[serde(skip)]
    pub learned: Vec<String>,
}

/// What a tool's server says of all its tools.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Server {
    /// Its name.
    pub name: String,
    /// Its instructions, which may be empty.
    pub instructions: String,
}

impl Candidate {
    /// Keeps a message as an example, in place of the oldest if it has enough.
    pub fn learn(&mut self, message: &str) {
        self.learned.retain(|known| known != learnable(message));
        self.learned.push(learnable(message).into());
        self.learned.drain(..self.learned.len().saturating_sub(MAX_LEARNED));
    }

    /// Its name, with its server's before it unless it starts with that.
    pub(super) fn full_name(&self) -> String {
        let plain = |name: &str| name.to_lowercase().replace('-', "_");
        let server =
            self.server.as_ref().filter(|it| !plain(&self.name).starts_with(&plain(&it.name)));
        server.map_or(self.name.clone(), |server| format!("{} {}", server.name, self.name))
    }

    /// The start of its server's instructions, which says what the server is for.
    pub(super) fn instructions(&self) -> Option<&str> {
        let text = self.server.as_ref()?.instructions.trim();
        Some(&text[..text.floor_char_boundary(MAX_INSTRUCTION_BYTES)])
            .filter(|text| !text.is_empty())
    }
}

/// As much of a message as is kept.
pub fn learnable(message: &str) -> &str {
    &message[..message.floor_char_boundary(MAX_LEARNED_BYTES)]
}

/// A name, or an object with `name` and `instructions`.
fn server<'de, D: serde::Deserializer<'de>>(server: D) -> Result<Option<Server>, D::Error> {
    let server = Value::deserialize(server)?;
    let instructions = server["instructions"].as_str().unwrap_or_default().into();
    let name = server.as_str().or(server["name"].as_str());
    Ok(name.map(|name| Server { name: name.into(), instructions }))
}

/// Other servers use the same key for example arguments, which are passed over.
fn strings<'de, D: serde::Deserializer<'de>>(list: D) -> Result<Vec<String>, D::Error> {
    let list = Value::deserialize(list)?;
    Ok(list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect())
}
