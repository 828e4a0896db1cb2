//! Calling a tool through the daemon, and reading its result.

use anyhow::anyhow;
use serde_json::Value;
use toolbay_dispatch::Reply;
use toolbay_server::protocol::Request;
use toolbay_server::{Client, WorkspaceHints};

/// A tool's structured result, or its error, under a persona that the workspace may load.
pub fn call_as(
    client: &Client,
    hints: WorkspaceHints,
    persona: Option<&str>,
    tool: &str,
    arguments: Value,
) -> anyhow::Result<Value> {
    let arguments = serde_json::from_value(arguments).unwrap_or_default();
    let request = Request::Call {
        hints,
        tool: tool.into(),
        arguments,
        persona: persona.map(str::to_owned),
        can_ask: false,
    };
    structure_of(client.ask(&request)?)
}

/// A reply's structured result, or its error.
pub fn structure_of(reply: Reply) -> anyhow::Result<Value> {
    match reply.into_parts() {
        (_, Some(structured)) => Ok(structured),
        (texts, None) => Err(anyhow!(texts.join("\n"))),
    }
}

/// A value as text, without JSON's quotes and outer brackets.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
