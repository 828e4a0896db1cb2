//! What a call's arguments say of its root.

use serde_json::{Map, Value};

use crate::catalog::Catalog;
use crate::result::kept::RESULT_READER;
use crate::tool::{TOOL_RUNNER, Tool};
use crate::window::Window;

pub(super) const PARAMETER: &str = "root";

#[derive(Default)]
pub(super) struct RootArguments {
    /// The values of `root`, in the call and in those that it passes on.
    pub given: Vec<String>,
    /// The id of the result whose rest it asks for.
    pub result: Option<String>,
}

/// Only a tool's schema tells whose parameter `root` is, and the tool's module is not loaded yet.
pub(super) struct ToolNotLoaded;

impl RootArguments {
    /// Moves them out of a call's arguments. After an error, it goes on where it stopped.
    pub fn extract(
        &mut self,
        catalog: &Catalog,
        window: &Window,
        name: &str,
        arguments: &mut Map<String, Value>,
    ) -> Result<(), ToolNotLoaded> {
        let Some(tool) = catalog.tool(name) else {
            return catalog.is_complete().then_some(()).ok_or(ToolNotLoaded);
        };
        // With one root, a tool that takes any argument gets this one too.
        let takes_any = tool.input_schema.get("additionalProperties") != Some(&false.into());
        if !declares_root(tool) && (window.roots.is_some() || !takes_any) {
            match arguments.shift_remove(PARAMETER).unwrap_or_default() {
                Value::Null => {}
                Value::String(text) if text.trim().is_empty() => {}
                Value::String(text) => self.given.push(text),
                other => self.given.push(other.to_string()),
            }
        }
        let text =
            |key| arguments.get(key).and_then(Value::as_str).map(|text| text.trim().to_owned());
        if tool.name == RESULT_READER {
            self.result = text("id");
        }
        let Some((name, passed_on)) =
            text("tool_name").filter(|_| tool.name == TOOL_RUNNER).zip(arguments.get_mut("args"))
        else {
            return Ok(());
        };
        if let Some(parsed) = passed_on.as_str().and_then(|json| serde_json::from_str(json).ok()) {
            *passed_on = Value::Object(parsed);
        }
        let inner = passed_on.as_object_mut();
        inner.map_or(Ok(()), |inner| self.extract(catalog, window, &name, inner))
    }
}

pub(super) fn declares_root(tool: &Tool) -> bool {
    tool.input_schema.get("properties").is_some_and(|declared| declared.get(PARAMETER).is_some())
}
