//! `workspace_search_semantic`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::Route;
use toolbay_search::{Hit, Mode, Query};

use super::lookup::{Lookup, given};
use crate::dispatch::Scene;

const MAX_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    /// A question, a description or a name, such as "where is authentication handled?".
    #[schemars(length(max = 10_000))]
    query: String,
    /// An app or a folder to keep to. Default: all, favouring the apps that fit the query.
    app: Option<String>,
    /// How many results, up to 50. Default: 10.
    #[schemars(range(min = 1))]
    top_k: Option<usize>,
    /// Leaves out results that score less.
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f32>,
    /// "hybrid" (default) matches words and meaning, "bm25" only words, "semantic" only meaning.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["hybrid", "bm25", "semantic"]))]
    mode: Mode,
}

pub(super) async fn search(lookup: &Lookup<'_>, search: Search) -> Result<Value, String> {
    if search.query.trim().is_empty() {
        return Err("The query is empty. Give a question, a description or a name.".into());
    }
    let (mut app, mut scope) = (None, None);
    if let Some(given) = given(&search.app) {
        let apps = lookup.apps().await?;
        scope = apps.scope(app.insert(lookup.resolve_app(&apps, given)?));
    }
    let usual = lookup.query(search.query, scope);
    let limit = search.top_k.unwrap_or(usual.limit).min(MAX_HITS);
    let answer = lookup
        .search(Query {
            mode: search.mode,
            limit,
            min_score: search.min_score.unwrap_or(0.0),
            ..usual
        })
        .await?;

    let best = answer.hits.first().map_or(0.0, |hit| hit.score);
    let mut result =
        json!({ "app": app, "maxScore": best, "items": answer.hits, "index": answer.status });
    let others = &lookup.scene.window.other_roots;
    if !others.is_empty() {
        result["other_roots_not_served"] =
            others.iter().map(|root| root.display().to_string()).collect();
    }
    Ok(result)
}

/// A few chunks that clearly bear on a message. None if the persona has no search, or it fails.
pub(crate) async fn relevant_code(scene: &Scene<'_>, message: &str) -> Option<Vec<Value>> {
    let permit = scene
        .standing
        .authorize(super::search_tool().action(), Route::Indirect)
        .map(toolbay_policy::Permit::redeem)
        .ok();
    let lookup =
        Lookup::new(scene, permit.filter(|_| scene.window.workspace.is_project())?).ok()?;
    let text = message[..message.floor_char_boundary(10_000)].to_owned();
    let answer =
        lookup.search(Query { limit: 3, min_score: 0.3, ..lookup.query(text, None) }).await.ok()?;
    Some(answer.hits.iter().map(brief).collect())
}

/// A hit, for a result that is mainly about something else.
pub(super) fn brief(hit: &Hit) -> Value {
    json!({ "path": hit.path, "start_line": hit.start_line, "end_line": hit.end_line, "score": hit.score, "preview": hit.preview })
}
