//! `agent_stats` and `workspace_state_export`.

use jiff::Timestamp;
use serde_json::{Value, json};
use toolbay_types::Occasion;

use super::session;
use crate::dispatch::Scene;
use crate::stats::Totals;
use crate::{blocking, schedule};

/// Of other workspaces it tells only the sums, which name nothing.
pub(super) async fn statistics(scene: &Scene<'_>) -> Value {
    let (host, name) = (scene.host.clone(), scene.window.workspace.name());
    blocking(move || {
        host.audit.flush();
        let mut all = host.counters.statistics().workspaces;
        let total = Totals::of(all.values());
        let own = all.remove(&name).unwrap_or_default();
        json!({ "workspace": Totals::of([&own]), "tools": own.tools, "skills": own.skills, "total": total })
    })
    .await
}

pub(super) async fn export(scene: &Scene<'_>) -> Value {
    let mut state = session::info(scene);
    state["version"] = 1.into();
    state["exported_at"] = json!(Timestamp::now());
    state["tools"] = scene.listed().iter().map(|tool| tool.name.as_str()).collect();
    state["jobs"] = schedule::tools::visible_jobs(scene).into();
    state["statistics"] = statistics(scene).await;
    scene.brief(Occasion::SessionStart, &mut state).await;
    state
}
