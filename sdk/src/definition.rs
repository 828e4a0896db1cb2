//! A plugin as data: what the macro builds, and what the exports run.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value, json};

use crate::bindings::exports::toolbay::plugin::tools;
use crate::prompts::Messages;
use crate::{Output, Result};

#[doc(hidden)]
#[derive(Debug, serde::Serialize)]
pub struct Needs {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub http: &'static [&'static str],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub search: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub model: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sampling: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tools: bool,
}

/// A plugin's tools. The [`plugin`](crate::plugin) macro defines one, named `PLUGIN`.
#[derive(Debug)]
pub struct Plugin {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub version: &'static str,
    #[doc(hidden)]
    pub description: &'static str,
    #[doc(hidden)]
    pub needs: Needs,
    #[doc(hidden)]
    pub settings_schema: Option<fn() -> Value>,
    #[doc(hidden)]
    pub tools: &'static [Tool],
    #[doc(hidden)]
    pub prompts: &'static [Tool],
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub read_only: bool,
    pub destructive: bool,
    pub destructive_with: &'static [&'static str],
    pub everyday: bool,
    pub examples: &'static [&'static str],
    pub acts_as: &'static [&'static str],
    pub needs: Needs,
    pub input_schema: fn() -> Value,
    pub output_schema: fn() -> Option<Value>,
    pub run: fn(&str) -> Result<Output>,
}

impl Plugin {
    /// The manifest that the host reads, as JSON.
    pub fn manifest(&self) -> String {
        let tools: Vec<Value> = self.tools.iter().map(Tool::describe).collect();
        json!({
            "name": self.name,
            "version": self.version,
            "description": self.description,
            "needs": self.needs,
            "settingsSchema": self.settings_schema.map(|schema| schema()),
            "tools": tools,
            "prompts": self.prompts.iter().map(Tool::describe).collect::<Value>(),
        })
        .to_string()
    }

    /// Runs a tool on a JSON object of arguments.
    pub fn call(&self, name: &str, arguments: &str) -> Result<Output> {
        let tool = self.tools.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| format!("The plugin {} has no tool {name}.", self.name))?;
        (tool.run)(arguments)
    }

    #[doc(hidden)]
    pub fn serve(&self, name: &str, arguments: &str) -> std::result::Result<tools::Output, String> {
        self.enter_workspace(self.tools.iter().find(|tool| tool.name == name))?;
        match self.call(name, arguments) {
            Ok(Output::Text(text)) => Ok(tools::Output::Text(text)),
            Ok(Output::Structured(json)) => Ok(tools::Output::Structured(json)),
            Ok(Output::Content(json)) => Ok(tools::Output::Content(json)),
            Err(error) => Err(error.to_string()),
        }
    }

    #[doc(hidden)]
    pub fn serve_prompt(
        &self,
        name: &str,
        arguments: &str,
    ) -> std::result::Result<Messages, String> {
        let prompt = self
            .prompts
            .iter()
            .find(|prompt| prompt.name == name)
            .ok_or("There is no such prompt.")?;
        self.enter_workspace(Some(prompt))?;
        Ok(match (prompt.run)(arguments).map_err(|error| error.to_string())? {
            Output::Text(text) | Output::Structured(text) => Messages::Text(text),
            Output::Content(json) => Messages::Content(json),
        })
    }

    #[doc(hidden)]
    pub fn serve_export<T>(
        &self,
        function: impl FnOnce() -> Result<T>,
    ) -> std::result::Result<T, String> {
        self.enter_workspace(None)?;
        function().map_err(|error| error.to_string())
    }

    /// wasi-libc starts in `/`, and does not ask for `initial-cwd`.
    fn enter_workspace(&self, tool: Option<&Tool>) -> std::result::Result<(), String> {
        if tool
            .iter()
            .map(|tool| &tool.needs)
            .chain([&self.needs])
            .any(|needs| needs.files.is_some())
            && let Some(workspace) = crate::host::context().workspace
        {
            std::env::set_current_dir(workspace)
                .map_err(|error| format!("The workspace cannot be entered: {error}"))?;
        }
        Ok(())
    }
}

impl Tool {
    fn describe(&self) -> Value {
        json!({
            "name": self.name,
            "description": self.description,
            "readOnly": self.read_only,
            "destructive": self.destructive,
            "destructiveWith": self.destructive_with,
            "everyday": self.everyday,
            "examples": self.examples,
            "actsAs": self.acts_as,
            "needs": self.needs,
            "inputSchema": (self.input_schema)(),
            "outputSchema": (self.output_schema)(),
        })
    }
}

#[doc(hidden)]
pub fn input_schema<T: JsonSchema>() -> Value {
    schema_of::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

pub(crate) fn schema_of<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // The Rust type's name means nothing to a client.
    schema.remove("title");
    schema.to_value()
}
