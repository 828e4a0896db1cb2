//! From the host's types to MCP's.

use rmcp::model::{self, CallToolResult, ContentBlock, PromptArgument, ToolAnnotations};
use toolbay_workspace::{Reply, Resource, Tool};

pub(super) fn tool(tool: &Tool) -> model::Tool {
    let mut described =
        model::Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema.clone());
    described.output_schema.clone_from(&tool.output_schema);
    described.annotations =
        Some(ToolAnnotations::new().read_only(tool.read_only).destructive(tool.destructive));
    described
}

pub(super) fn result(reply: Reply) -> CallToolResult {
    let is_error = reply.is_error;
    let (texts, structured) = reply.into_parts();
    let mut result = CallToolResult::success(texts.into_iter().map(ContentBlock::text).collect());
    result.structured_content = structured;
    result.is_error = Some(is_error);
    result
}

/// Its arguments are the properties of its schema.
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
    Resource { uri, name, description, mime_type }: Resource,
) -> model::Resource {
    let mut resource = model::Resource::new(uri, name);
    (resource.description, resource.mime_type) = (description, mime_type);
    resource
}
