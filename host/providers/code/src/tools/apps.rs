//! `workspace_list_roots` and `workspace_find_app`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_dispatch::NoArguments;

use crate::error::Result;
use crate::tools::lookup::{Lookup, Request};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FindApp {
    /// All or part of its name or path.
    #[schemars(length(max = 1000))]
    name: String,
    /// The most matches. Default: 10.
    limit: Option<usize>,
}

pub(crate) async fn list_roots(request: Request, _: NoArguments) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    Ok(json!({ "roots": lookup.apps().await?.paths }))
}

pub(crate) async fn find_app(request: Request, find: FindApp) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    let apps = lookup.apps().await?;
    let found = apps.find(&find.name).into_iter().take(find.limit.unwrap_or(10));
    let describe = |(path, score)| {
        json!({
            "path": path,
            "name": apps.name(path),
            "rel": path,
            "score": score,
        })
    };
    Ok(json!({ "matches": found.map(describe).collect::<Value>() }))
}
