//! What a plugin's exports return, besides the types that the rest of the host shares.

use crate::search::Section;

/// What a tool answered.
#[derive(Debug)]
pub enum Output {
    /// Text.
    Text(String),
    /// What the guest claims is a JSON object.
    Structured(String),
    /// What the guest claims is a JSON list of content blocks.
    Content(String),
}

/// What a prompt answered.
#[derive(Debug)]
pub enum Messages {
    /// One message from the user.
    Text(String),
    /// What the guest claims is a JSON list of messages.
    Content(String),
}

/// A document's text.
#[derive(Debug)]
pub struct Extracted {
    /// In reading order.
    pub sections: Vec<Section>,
    /// What could not be read.
    pub warning: Option<String>,
}

/// A named series of tool calls, such as a skill.
#[derive(Debug)]
pub struct Workflow {
    /// What its runner calls it.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// What the guest claims is the JSON Schema of its inputs.
    pub input_schema: String,
    /// The tools that its steps call.
    pub tools: Vec<String>,
    /// The tool that runs it.
    pub runner: String,
}
