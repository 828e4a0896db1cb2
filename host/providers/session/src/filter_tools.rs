//! `context_filter` and `apply_tool_filter`.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::Route;
use toolbay_types::Occasion;

use crate::dispatch::{Failure, Scene};
use crate::filter::{self, Choice, MAX_TOOLS};
use crate::{Tool, navigation};

/// How long the tools wait for the code that goes with them, as when an index is new.
const CODE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Find {
    /// The user's request, with all its steps.
    message: String,
    /// How many tools, up to 50. Default: 10.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Apply {
    /// The user's request, or "" for the whole list again.
    #[serde(default)]
    message: String,
}

pub(super) async fn find(scene: &Scene<'_>, find: Find) -> Result<Value, Failure> {
    let message = find.message.trim();
    if message.is_empty() {
        return Err(Failure::failed(
            "arguments",
            "The message is empty. Give the request to find tools for; tool_list shows them all."
                .into(),
        ));
    }
    let scene = &described(scene).await;
    let limit = find.limit.unwrap_or(scene.standing.policy().filter().limit.get()).min(MAX_TOOLS);
    let choice = choose(scene, message).await?;

    // Pinned tools take the last places, but never the better half or a step's own tool.
    let (safe, rest) = choice
        .ranked
        .split_at(limit.div_ceil(2).max(choice.leaders).min(limit).min(choice.ranked.len()));
    let is_among =
        |tool: &Arc<Tool>, others: &[Arc<Tool>]| others.iter().any(|other| other.name == tool.name);
    let pinned: Vec<Arc<Tool>> = scene
        .pinned()
        .filter(|tool| !is_among(tool, safe))
        .take(limit - safe.len())
        .cloned()
        .collect();
    let others =
        rest.iter().filter(|tool| !is_among(tool, &pinned)).take(limit - safe.len() - pinned.len());
    let tools: Vec<&Arc<Tool>> = safe.iter().chain(others).chain(&pinned).collect();

    let describe = |tool: &&Arc<Tool>| {
        let mut described = json!({ "name": tool.name, "description": tool.description, "inputSchema": tool.input_schema });
        if !scene.standing.allows(tool.action(), Route::Indirect) {
            described["call_directly"] = true.into();
        }
        described
    };
    let mut result = report(&choice, tools.iter().map(describe).collect(), tools.iter().copied());
    let workspace = &scene.window.workspace;
    let code = tokio::time::timeout(CODE_PATIENCE, navigation::relevant_code(scene, message)).await;
    result["context"] = json!({
        "project": workspace.project(&scene.standing),
        "persona": scene.standing.persona().name,
        "issue_key": workspace.state().issue_key,
        "branch": workspace.branch(),
        "code": code.ok().flatten().unwrap_or_default(),
    });
    scene.brief(Occasion::Message, &mut result["context"]).await;
    Ok(result)
}

pub(super) async fn apply(scene: &Scene<'_>, apply: Apply) -> Result<Value, Failure> {
    let names =
        |tools: &[Arc<Tool>]| tools.iter().map(|tool| tool.name.as_str()).collect::<Value>();
    let message = apply.message.trim();
    if message.is_empty() {
        filter::narrow(scene, None);
        return Ok(json!({ "filtered": false, "tools": names(&scene.listed()) }));
    }
    let scene = &described(scene).await;
    let (settings, choice) = (scene.standing.policy().filter(), choose(scene, message).await?);
    let is_filtered = !choice.ranked.is_empty();
    let extra = choice.ranked.iter().filter(|tool| !scene.is_always_listed(tool));
    filter::narrow(
        scene,
        is_filtered
            .then(|| extra.take(settings.limit.get()).map(|tool| tool.name.clone()).collect()),
    );
    let listed = scene.listed();
    let mut result = report(&choice, names(&listed), listed.iter());
    result["filtered"] = is_filtered.into();
    result["expires_in_seconds"] = is_filtered.then_some(settings.expiry_seconds).into();
    Ok(result)
}

/// The scene once every plugin has said what tools it has, as a call of one of them would wait for.
async fn described<'a>(scene: &Scene<'a>) -> Scene<'a> {
    if !scene.snapshot.catalog.is_complete {
        scene.host.described().await;
    }
    scene.host.scene(scene.window).await
}

async fn choose(scene: &Scene<'_>, message: &str) -> Result<Choice, Failure> {
    filter::choose(scene, message).await.map_err(|message| Failure::failed("error", message))
}

fn report<'a>(choice: &Choice, tools: Value, kept: impl Iterator<Item = &'a Arc<Tool>>) -> Value {
    let mut report = json!({ "tools": tools, "method": null, "device": null, "provider": null });
    for (key, value) in json!(choice.method).as_object().into_iter().flatten() {
        report[key] = value.clone();
    }
    if let Some(skill) = &choice.skill {
        report["skill"] = json!({ "name": skill.name, "description": skill.description, "inputSchema": skill.input_schema });
    }
    report["tools_permitted"] = choice.permitted.into();
    report["tokens_saved"] =
        choice.all_tokens.saturating_sub(kept.map(|tool| tool.tokens()).sum()).into();
    report["cached"] = choice.is_cached.into();
    report
}
