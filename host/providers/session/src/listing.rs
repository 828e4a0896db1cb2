//! `persona_list`, `tool_list` and `tool_exec`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolbay_dispatch::{Next, NoArguments, RequestContext};
use toolbay_os::blocking;
use toolbay_policy::{Persona, Route, suggestion};

use crate::error::Result;
use crate::request::Request;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolList {
    /// Only this module's tools, with their input schemas.
    module: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolExec {
    tool_name: String,
    #[serde(default)]
    args: Map<String, Value>,
}

pub(super) async fn exec(_: Request, ToolExec { tool_name, args }: ToolExec) -> Result<Next> {
    Ok(Next::Call(tool_name, args))
}

/// Adds to the result of a call that changes the tool list what to do if the client ignores that.
pub(super) fn note_stale_list(context: &RequestContext, result: &mut Value) {
    if context.window.caller.client.is_some_and(|client| !client.follows_list_changes) {
        result["tool_list_note"] = "Your tool list may not show this change. Run a tool that it \
            lacks with tool_exec; tool_list and context_filter say which tools there are now."
            .into();
    }
}

pub(super) async fn personas(Request { context, .. }: Request, _: NoArguments) -> Result<Value> {
    let current = &context.persona().name;
    let describe = |persona: &Persona| {
        json!({
            "name": persona.name,
            "description": persona.description,
            "modules": persona.modules,
            "loadable": context.policy.may_load(&persona.name).is_ok(),
        })
    };
    let personas: Value = context.config().personas().map(describe).collect();
    Ok(json!({ "current": current, "personas": personas }))
}

pub(super) async fn tools(request: Request, list: ToolList) -> Result<Value> {
    Ok(blocking(move || describe_tools(&request, list)).await)
}

/// This blocks.
fn describe_tools(Request { gate, context, .. }: &Request, list: ToolList) -> Value {
    let module = list.module.filter(|module| !module.is_empty());
    let listed = context.listed();
    let wanted = context
        .permitted()
        .filter(|tool| module.as_ref().is_none_or(|module| tool.module == *module));
    let tools: Vec<Value> = wanted
        .map(|tool| {
            let mut entry = json!({
                "name": tool.name,
                "module": tool.module,
                "description": tool.description,
            });
            if !listed.iter().any(|other| other.name == tool.name) {
                entry["listed"] = false.into();
            }
            if module.is_some() {
                entry["inputSchema"] = json!(tool.input_schema);
            }
            entry
        })
        .collect();

    let mut result = json!({ "persona": context.persona().name, "tools": tools });
    let nothing = module.filter(|_| tools.is_empty()).map(|module| why_nothing(context, &module));
    let warnings: Vec<String> = nothing.into_iter().chain(gate.warnings(context)).collect();
    if !warnings.is_empty() {
        result["warnings"] = warnings.into();
    }
    result
}

fn why_nothing(context: &RequestContext, module: &str) -> String {
    let catalog = context.catalog();
    let mut tools = catalog.tools().filter(|tool| tool.module == module);
    if let Some(refusal) =
        tools.find_map(|tool| context.policy.check(tool.action(), Route::Direct).err())
    {
        return refusal.to_string();
    }
    match catalog.module(module) {
        Some(known) if known.is_loading() => format!("The module {module} is still compiling."),
        Some(_) => format!("The module {module} offers no tools."),
        None => {
            let hint = suggestion(module, catalog.modules().map(|module| module.name()));
            format!("No module {module} is installed.{hint}")
        }
    }
}
