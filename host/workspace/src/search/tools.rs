//! `workspace_search_semantic`, `workspace_list_roots` and `workspace_find_app`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::{Access, Needs, Permit};
use toolbay_search::{Index, Mode, Query, Visibility};

use super::apps::{Apps, ROOT};
use crate::dispatch::{Failure, Scene};
use crate::native::{NoArguments, manifest, parse};
use crate::{Tool, blocking};

pub(crate) const MODULE: &str = "workspace";
const MAX_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FindApp {
    /// All or part of its name or path.
    #[schemars(length(max = 1000))]
    name: String,
    /// The most matches. Default: 10.
    limit: Option<usize>,
}

pub(crate) fn all() -> &'static [Arc<Tool>] {
    static TOOLS: LazyLock<[Arc<Tool>; 3]> = LazyLock::new(|| {
        [
            manifest::<Search>(
                "workspace_search_semantic",
                "Searches this workspace's code by words and by meaning. Returns the best files with lines and a \
                 preview, and how complete the index is.",
            ),
            manifest::<NoArguments>("workspace_list_roots", "Lists the folders of this workspace's apps."),
            manifest::<FindApp>("workspace_find_app", "Finds an app of this workspace by a rough name."),
        ]
        .map(|mut manifest| {
            (manifest.read_only, manifest.everyday) = (true, true);
            Arc::new(Tool::new(MODULE, Needs { files: Some(Access::Read), search: true, ..Needs::default() }, manifest))
        })
    });
    &*TOOLS
}

/// The tool whose permit indexing runs under.
pub(super) fn search() -> &'static Tool {
    &all()[0]
}

/// Tells the blocking work of a call that was dropped to stop.
#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// What the blocking part of a call has.
struct Work {
    index: Arc<Index>,
    visibility: Visibility,
    root: std::path::PathBuf,
    project: String,
    /// Apps are detected, or `.` is among the globs, so the root is the app of all other files.
    root_is_app: bool,
    cancelled: Arc<AtomicBool>,
}

pub(crate) async fn run(
    scene: &Scene<'_>,
    name: &str,
    permit: Permit,
    arguments: Value,
) -> Result<Value, Failure> {
    let failed = |message| Failure::failed("error", message);
    let (workspace, cancel) = (&scene.window.workspace, CancelOnDrop::default());
    let rules = super::rules(&scene.standing, permit);
    let visibility = rules.visibility.clone();
    let index = scene.host.index_under(workspace, rules).map_err(failed)?;
    let (globs, _) = scene.standing.globs();
    let work = Work {
        index,
        visibility,
        root: workspace.root().unwrap_or("/".as_ref()).to_owned(),
        project: workspace.project(&scene.standing),
        root_is_app: globs.patterns.is_empty() || globs.patterns.iter().any(|glob| glob == ROOT),
        cancelled: cancel.0.clone(),
    };
    match name {
        "workspace_list_roots" => Ok(blocking(move || json!({ "roots": work.apps().paths })).await),
        "workspace_find_app" => {
            let find = parse(arguments)?;
            Ok(blocking(move || work.find_app(&find)).await)
        }
        _ => {
            let search = parse(arguments)?;
            let mut result = blocking(move || work.search(search)).await.map_err(failed)?;
            if !scene.window.other_roots.is_empty() {
                let others = scene.window.other_roots.iter().map(|root| root.display().to_string());
                result["other_roots_not_served"] = others.collect();
            }
            Ok(result)
        }
    }
}

impl Work {
    fn apps(&self) -> Apps {
        let mut apps = self.index.apps(&self.cancelled).into_iter();
        let root_has_files = apps.next().is_some_and(|(_, files)| files > 0);
        let mut paths: Vec<String> = apps
            .map(|(path, _)| path)
            .filter(|path| (self.visibility)(&self.root.join(path), true))
            .collect();
        if paths.is_empty() || self.root_is_app && root_has_files {
            paths.insert(0, ROOT.into());
        }
        Apps { paths, project: self.project.clone() }
    }

    fn find_app(&self, find: &FindApp) -> Value {
        let apps = self.apps();
        let found = apps.find(&find.name).into_iter().take(find.limit.unwrap_or(10));
        let describe = |(path, score)| json!({ "path": path, "name": apps.name(path), "rel": path, "score": score });
        json!({ "matches": found.map(describe).collect::<Value>() })
    }

    fn search(&self, search: Search) -> Result<Value, String> {
        if search.query.trim().is_empty() {
            return Err("The query is empty. Give a question, a description or a name.".into());
        }
        let (mut app, mut folder) = (None, None);
        if let Some(given) = search.app.as_deref().map(str::trim).filter(|app| !app.is_empty()) {
            let apps = self.apps();
            let resolved =
                apps.resolve(given, &self.root, |folder| (self.visibility)(folder, true))?;
            folder = match &*resolved {
                // Where the root is no app, it can only mean everything.
                ROOT => apps.paths.contains(&resolved).then(String::new),
                path => Some(path.to_owned()),
            };
            app = Some(resolved);
        }
        let query = Query {
            text: search.query,
            mode: search.mode,
            app: folder,
            limit: search.top_k.unwrap_or(10).min(MAX_HITS),
            min_score: search.min_score.unwrap_or(0.0),
            visibility: self.visibility.clone(),
        };
        let answer =
            self.index.search(&query, &self.cancelled).map_err(|error| error.to_string())?;
        let best = answer.hits.first().map_or(0.0, |hit| hit.score);
        Ok(json!({ "app": app, "maxScore": best, "items": answer.hits, "index": answer.status }))
    }
}
