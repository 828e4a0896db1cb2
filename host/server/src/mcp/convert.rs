//! From the host's types to MCP's.

use rmcp::ErrorData;
use rmcp::model::{self, CallToolResult, ContentBlock, PromptArgument, ToolAnnotations};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolbay_dispatch::{Block, Reply, Tool};
use toolbay_policy::is_shipped;
use toolbay_types::ResourceInfo;

use super::terse;

pub(super) fn tool(tool: &Tool) -> model::Tool {
    let mut described =
        model::Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema.clone());
    described.output_schema.clone_from(&tool.output_schema);
    if is_shipped(&tool.module) {
        described.input_schema = terse::input(&tool.input_schema).into();
        described.output_schema = tool.output_schema.as_deref().map(terse::output).map(Into::into);
    }
    described.annotations =
        Some(ToolAnnotations::new().read_only(tool.read_only).destructive(tool.destructive));
    described
}

/// Converts a value that the host already serializes in MCP's format.
pub(super) fn from_json<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

pub(super) fn result(reply: Reply) -> Result<CallToolResult, ErrorData> {
    let is_error = reply.is_error;
    let (blocks, structured) = reply.into_blocks();
    let content = blocks.into_iter().map(|block| match block {
        Block::Text { text } => Ok(ContentBlock::text(text)),
        other => from_json(json!(other)),
    });
    let mut result = CallToolResult::success(content.collect::<Result<_, _>>()?);
    result.structured_content = structured;
    result.is_error = Some(is_error);
    Ok(result)
}

/// A prompt's arguments are the properties of its input schema.
pub(super) fn prompt(prompt: &Tool) -> model::Prompt {
    let required = prompt.input_schema.get("required").and_then(|names| names.as_array());
    let properties =
        prompt.input_schema.get("properties").and_then(|properties| properties.as_object());
    let arguments = properties.into_iter().flatten().map(|(name, schema)| {
        let mut argument = PromptArgument::new(name)
            .with_required(required.is_some_and(|names| names.iter().any(|other| other == name)));
        argument.description = schema["description"].as_str().map(str::to_owned);
        argument
    });
    model::Prompt::new(&prompt.name, Some(&prompt.description), Some(arguments.collect()))
}

pub(super) fn resource(
    ResourceInfo { uri, name, description, mime_type }: ResourceInfo,
) -> model::Resource {
    let mut resource = model::Resource::new(uri, name);
    (resource.description, resource.mime_type) = (description, mime_type);
    resource
}

pub(super) fn template(
    ResourceInfo { uri, name, description, mime_type }: ResourceInfo,
) -> model::ResourceTemplate {
    let mut template = model::ResourceTemplate::new(uri, name);
    (template.description, template.mime_type) = (description, mime_type);
    template
}
