//! `persona_list` and `tool_list`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::{Persona, Route, suggestion};

use super::session::warnings;
use crate::dispatch::Scene;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolList {
    /// Only this module's tools, with their input schemas.
    module: Option<String>,
}

pub(super) fn personas(scene: &Scene<'_>) -> Value {
    let current = &scene.standing.persona().name;
    let describe = |persona: &Persona| {
        json!({
            "name": persona.name,
            "description": persona.description,
            "modules": persona.modules,
            "loadable": scene.standing.may_load(&persona.name).is_ok(),
        })
    };
    json!({ "current": current, "personas": scene.snapshot.config.policy.personas().map(describe).collect::<Value>() })
}

pub(super) fn tools(scene: &Scene<'_>, list: ToolList) -> Value {
    let module = list.module.filter(|module| !module.is_empty());
    let listed = scene.listed();
    let wanted = scene
        .permitted()
        .filter(|tool| module.as_ref().is_none_or(|module| tool.module == *module));
    let tools: Vec<Value> = wanted
        .map(|tool| {
            let mut entry = json!({ "name": tool.name, "module": tool.module, "description": tool.description });
            if !listed.iter().any(|other| other.name == tool.name) {
                entry["listed"] = false.into();
            }
            if module.is_some() {
                entry["inputSchema"] = json!(tool.input_schema);
            }
            entry
        })
        .collect();

    let mut result = json!({ "persona": scene.standing.persona().name, "tools": tools });
    let nothing = module.filter(|_| tools.is_empty()).map(|module| why_nothing(scene, &module));
    let warnings: Vec<String> = nothing.into_iter().chain(warnings(scene)).collect();
    if !warnings.is_empty() {
        result["warnings"] = warnings.into();
    }
    result
}

fn why_nothing(scene: &Scene<'_>, module: &str) -> String {
    let catalog = &scene.snapshot.catalog;
    let mut tools = catalog.tools.values().filter(|tool| tool.module == module);
    if let Some(refusal) = tools.find_map(|tool| {
        scene
            .standing
            .authorize(tool.action(), Route::Direct)
            .map(toolbay_policy::Permit::redeem)
            .err()
    }) {
        return refusal.to_string();
    }
    match catalog.module(module) {
        Some(known) if known.is_undescribed() => format!("The module {module} is still compiling."),
        Some(_) => format!("The module {module} offers no tools."),
        None => {
            let hint =
                suggestion(module, catalog.modules.iter().map(|module| module.name.as_str()));
            format!("No module {module} is installed.{hint}")
        }
    }
}
