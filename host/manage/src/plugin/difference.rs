//! What one version of a plugin changes from another.

use serde_json::json;
use toolbay_dispatch::Tool;
use toolbay_policy::PermissionRequest;
use toolbay_provider_components::Inspection;

/// One line for each change that a user or a model would meet.
pub(super) fn between(old: &Inspection, new: &Inspection) -> Vec<String> {
    let mut lines = Vec::new();
    for (what, old, new) in [
        ("name", &old.name, &new.name),
        ("version", &old.version, &new.version),
        ("description", &old.description, &new.description),
        ("digest", &old.digest, &new.digest),
    ] {
        lines.extend((old != new).then(|| format!("~ {what}: {old} → {new}")));
    }
    lines.extend(of_tools("tool", &old.tools, &new.tools));
    lines.extend(of_tools("prompt", &old.prompts, &new.prompts));
    lines.extend((old.settings_schema != new.settings_schema).then(|| "~ its settings".into()));

    let [old, new] = [old, new].map(|plugin| PermissionRequest::all_of(&plugin.needs));
    lines.extend(new.iter().filter(|it| !old.contains(it)).map(|it| format!("+ needs to {it}")));
    lines.extend(old.iter().filter(|it| !new.contains(it)).map(|it| format!("- needs to {it}")));
    lines
}

fn of_tools(kind: &str, old: &[Tool], new: &[Tool]) -> Vec<String> {
    let gone = old.iter().filter(|tool| new.iter().all(|other| other.name != tool.name));
    let mut lines: Vec<String> = gone.map(|tool| format!("- {kind} {}", tool.name)).collect();
    for tool in new {
        let name = &tool.name;
        let Some(before) = old.iter().find(|other| other.name == *name) else {
            lines.push(format!("+ {kind} {name}: {}", tool.description));
            continue;
        };
        for ((what, old), (_, new)) in facets(before).into_iter().zip(facets(tool)) {
            lines.extend((old != new).then(|| format!("~ {kind} {name}, {what}: {old} → {new}")));
        }
    }
    lines
}

/// Parameters are shown whole, because the model reads their descriptions too.
fn facets(tool: &Tool) -> [(&'static str, serde_json::Value); 6] {
    [
        ("description", json!(tool.description)),
        ("read-only", json!(tool.read_only)),
        ("destructive", json!(tool.destructive)),
        ("needs", json!(tool.action().needs)),
        ("parameters", json!(tool.input_schema)),
        ("result", json!(tool.output_schema)),
    ]
}
