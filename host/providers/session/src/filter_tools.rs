//! `context_filter` and `apply_tool_filter`.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use toolbay_dispatch::{ActiveToolFilter, Tool};
use toolbay_os::blocking;
use toolbay_policy::Route;
use toolbay_types::Occasion;

use crate::error::{Result, SessionError};
use crate::examples::Examples;
use crate::listing::note_stale_list;
use crate::ranking::{Choice, MAX_TOOLS};
use crate::request::Request;

/// How long `context_filter` waits for relevant code, which takes longer while an index is new.
const CODE_TIMEOUT: Duration = Duration::from_secs(1);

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
    /// The user's request.
    #[serde(default)]
    message: String,
}

pub(super) async fn find(request: Request, find: Find) -> Result<Value> {
    let message = find.message.trim();
    if message.is_empty() {
        return Err(SessionError::EmptyMessage);
    }
    let (Request { sources, context, .. }, choice) = &choose(request, message).await?;
    if context.config().filter().learn {
        context.workspace().local::<Examples>().note_message(&context.window, message);
    }
    let limit = find.limit.unwrap_or(context.policy.policy().filter().limit.get()).min(MAX_TOOLS);

    // Pinned tools take the last places, but never the better half or a step's own tool.
    let (safe, rest) = choice
        .ranked
        .split_at(limit.div_ceil(2).max(choice.leaders).min(limit).min(choice.ranked.len()));
    let is_among =
        |tool: &Arc<Tool>, others: &[Arc<Tool>]| others.iter().any(|other| other.name == tool.name);
    let pinned: Vec<Arc<Tool>> = context
        .pinned()
        .filter(|tool| !is_among(tool, safe))
        .take(limit - safe.len())
        .cloned()
        .collect();
    let others =
        rest.iter().filter(|tool| !is_among(tool, &pinned)).take(limit - safe.len() - pinned.len());
    let tools: Vec<&Arc<Tool>> = safe.iter().chain(others).chain(&pinned).collect();

    let describe = |tool: &&Arc<Tool>| {
        let mut described = json!({
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
        });
        if !context.policy.allows(tool.action(), Route::Indirect) {
            described["call_directly"] = true.into();
        }
        described
    };
    let mut result = report(choice, tools.iter().map(describe).collect(), tools.iter().copied());
    let code = timeout(CODE_TIMEOUT, sources.code.relevant_code(&context.window, message)).await;
    let workspace = context.workspace().clone();
    let (issue_key, branch) =
        blocking(move || (workspace.state().issue_key, workspace.branch())).await;
    result["context"] = json!({
        "project": context.project(),
        "persona": context.persona().name,
        "issue_key": issue_key,
        "branch": branch,
        "code": code.ok().flatten().unwrap_or_default(),
    });
    sources.briefing.brief(context, Occasion::Message, &mut result["context"]).await;
    Ok(result)
}

pub(super) async fn apply(request: Request, apply: Apply) -> Result<Value> {
    let names =
        |tools: &[Arc<Tool>]| tools.iter().map(|tool| tool.name.as_str()).collect::<Value>();
    let message = apply.message.trim();
    if message.is_empty() {
        narrow(&request, None);
        return Ok(json!({ "filtered": false, "tools": names(&request.context.listed()) }));
    }
    let (request, choice) = choose(request, message).await?;
    let (context, settings) = (&request.context, request.context.config().filter());
    let is_filtered = !choice.ranked.is_empty();
    let extra = choice.ranked.iter().filter(|tool| !context.is_always_listed(tool));
    narrow(
        &request,
        is_filtered
            .then(|| extra.take(settings.limit.get()).map(|tool| tool.name.clone()).collect()),
    );
    let listed = context.listed();
    let mut result = report(&choice, names(&listed), listed.iter());
    result["filtered"] = is_filtered.into();
    result["expires_in_seconds"] = is_filtered.then_some(settings.expiry_seconds).into();
    note_stale_list(context, &mut result);
    Ok(result)
}

/// Ranks the tools once all are known, since a call of an unknown one would wait for that too.
async fn choose(mut request: Request, message: &str) -> Result<(Request, Choice)> {
    request.gate.wait_for_modules().await;
    let choice = loop {
        request = request.reauthorized().await?;
        let choice = request.ranker.choose(&request.context, message).await?;
        // Ranking may have waited for the model.
        if request.gate.is_current(&request.context).await {
            break choice;
        }
    };
    let workspace = request.context.workspace().name();
    request.gate.counters().count_filter(workspace, choice.is_cached, choice.skill.is_some());
    Ok((request, choice))
}

/// Narrows the workspace's list to these tools until the filter expires, or with none, restores it.
fn narrow(Request { gate, context, .. }: &Request, tools: Option<Vec<String>>) {
    let (expiring_gate, workspace) = (gate.clone(), Arc::downgrade(context.workspace()));
    let lifetime = Duration::from_secs(context.config().filter().expiry_seconds.into());
    let persona = context.persona().name.clone();
    let expire = async move {
        tokio::time::sleep(lifetime).await;
        if let Some(workspace) = workspace.upgrade() {
            workspace.set_tool_filter(&persona, None);
            expiring_gate.announce(&workspace);
        }
    };
    context.workspace().set_tool_filter(
        &context.persona().name,
        tools.map(|tools| ActiveToolFilter {
            tools,
            expiry: AbortOnDropHandle::new(tokio::spawn(expire)),
        }),
    );
    gate.announce(context.workspace());
}

fn report<'a>(choice: &Choice, tools: Value, kept: impl Iterator<Item = &'a Arc<Tool>>) -> Value {
    let mut report = json!({ "tools": tools, "method": null, "device": null, "provider": null });
    for (key, value) in json!(choice.method).as_object().into_iter().flatten() {
        report[key] = value.clone();
    }
    if let Some(skill) = &choice.skill {
        report["skill"] = json!({
            "name": skill.name,
            "description": skill.description,
            "inputSchema": skill.input_schema,
        });
    }
    report["tools_permitted"] = choice.permitted.into();
    report["tokens_saved"] =
        choice.all_tokens.saturating_sub(kept.map(|tool| tool.tokens()).sum()).into();
    report["cached"] = choice.is_cached.into();
    report
}
