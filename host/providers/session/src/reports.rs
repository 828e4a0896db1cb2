//! `agent_stats` and `workspace_state_export`.

use jiff::Timestamp;
use serde_json::{Value, json};
use toolbay_dispatch::NoArguments;
use toolbay_dispatch::stats::Totals;
use toolbay_os::blocking;
use toolbay_types::Occasion;

use crate::error::Result;
use crate::request::Request;
use crate::session;

pub(super) async fn statistics(request: Request, _: NoArguments) -> Result<Value> {
    Ok(blocking(move || count(&request)).await)
}

pub(super) async fn export(request: Request, _: NoArguments) -> Result<Value> {
    let (Request { sources, context, .. }, reading) = (&request, request.clone());
    let (mut state, statistics) =
        blocking(move || (session::describe(&reading), count(&reading))).await;
    state["version"] = 1.into();
    state["exported_at"] = json!(Timestamp::now());
    state["tools"] = context.listed().iter().map(|tool| tool.name.as_str()).collect();
    state["jobs"] = sources.jobs.visible_jobs(context).into();
    state["statistics"] = statistics;
    sources.briefing.brief(context, Occasion::SessionStart, &mut state).await;
    Ok(state)
}

/// Of other workspaces it tells only the sums, which name nothing. This blocks.
fn count(Request { gate, context, .. }: &Request) -> Value {
    let mut all = gate.statistics().workspaces;
    let total = Totals::of(all.values());
    let own = all.remove(&context.workspace().name()).unwrap_or_default();
    json!({ "workspace": Totals::of([&own]), "tools": own.tools, "skills": own.skills, "total": total })
}
