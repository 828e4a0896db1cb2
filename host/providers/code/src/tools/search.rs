//! `workspace_search_semantic`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_search::{Hit, Mode, Query};

use crate::error::{CodeError, Result};
use crate::tools::lookup::{Lookup, Request, given};

const MAX_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Search {
    /// A question, a description or a name.
    #[schemars(length(max = 10_000))]
    query: String,
    /// An app or a folder to keep to.
    app: Option<String>,
    /// Up to 50. Default: 10.
    #[schemars(range(min = 1))]
    top_k: Option<usize>,
    /// Drops lower scores.
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f32>,
    /// bm25 matches only words, semantic only meaning.
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["hybrid", "bm25", "semantic"]))]
    mode: Mode,
}

pub(crate) async fn search(request: Request, search: Search) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    if search.query.trim().is_empty() {
        return Err(CodeError::EmptyQuery);
    }
    let (mut app, mut scope) = (None, None);
    if let Some(given) = given(&search.app) {
        let apps = lookup.apps().await?;
        scope = apps.scope(app.insert(lookup.resolve_app(&apps, given).await?));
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
    let unserved = lookup.context.window.unserved_roots();
    if !unserved.is_empty() {
        result["other_roots_not_served"] = unserved.into();
    }
    Ok(result)
}

/// A few chunks that clearly bear on a message.
pub(crate) async fn relevant_code(request: Request, message: &str) -> Result<Vec<Value>> {
    let lookup = Lookup::open(request).await?;
    let text = message[..message.floor_char_boundary(10_000)].to_owned();
    let answer =
        lookup.search(Query { limit: 3, min_score: 0.3, ..lookup.query(text, None) }).await?;
    Ok(answer.hits.iter().map(brief).collect())
}

/// A hit, for a result that is mainly about something else.
pub(crate) fn brief(hit: &Hit) -> Value {
    json!({
        "path": hit.path,
        "start_line": hit.start_line,
        "end_line": hit.end_line,
        "score": hit.score,
        "preview": hit.preview,
        "preview_start_line": hit.preview_start_line,
        "symbol": hit.symbol,
    })
}
