//! The tools that answer from capsules.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_dispatch::NoArguments;
use toolbay_search::{Hit, Query, Scope};

use crate::apps::{Apps, ROOT, display_folder, folder_of};
use crate::capsules::capsule::Capsule;
use crate::capsules::job::{CapsuleJob, Reason};
use crate::error::{CodeError, Result};
use crate::related_tests::tests_of;
use crate::shared::WorkspaceState;
use crate::tools::files;
use crate::tools::lookup::{Lookup, Request, given};
use crate::tools::search::brief;

/// How long a call that spans all apps builds missing capsules, before it names the rest as
/// pending.
const BUILD_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_PURPOSES: usize = 100;
const HOT_TESTS: usize = 15;
const MAX_TESTS: usize = 500;
const RELEVANT_HITS: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bootstrap {
    /// An app or a folder. Default: the root.
    app: Option<String>,
    /// What you are about to do.
    #[schemars(length(max = 10_000))]
    intent: Option<String>,
    /// Builds the capsule anew.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OfApp {
    /// An app's name or path. Default: the workspace's root.
    app: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TestsFor {
    /// An app's name or path, or a source file. Default: all apps.
    app: Option<String>,
}

pub(crate) async fn list_apps(request: Request, _: NoArguments) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    let apps = lookup.apps().await?;
    let mut folders = apps.paths.clone();
    let promoted = WorkspaceState::of(lookup.context.workspace()).capsules.promoted();
    // They were found under whatever persona there was then.
    folders.extend(promoted.into_iter().filter(|folder| {
        !apps.paths.contains(folder) && apps.listing.files(folder).next().is_some()
    }));

    let (ready, mut result) = all_capsules(lookup, &folders).await?;
    let describe = |(app, capsule): &(&str, Capsule)| {
        json!({
            "app": app,
            "name": apps.name(app),
            "purpose": capsule.purpose,
            "role": capsule.ai.role,
            "written_by": capsule.written_by,
        })
    };
    result["apps"] = ready.iter().map(|(app, _)| *app).collect();
    result["capsules"] = ready.iter().take(MAX_PURPOSES).map(describe).collect();
    Ok(result)
}

pub(crate) async fn bootstrap(request: Request, bootstrap: Bootstrap) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    let apps = lookup.apps().await?;
    let app = chosen(lookup, &apps, &bootstrap.app).await?;
    let reason = if bootstrap.force { Reason::Force } else { Reason::Query };
    let (mut capsule, is_stale) = job(lookup).await?.capsule(folder_of(&app), reason).await?;

    let mut result = json!({ "app": app, "name": apps.name(&app) });
    let mut relevant = None;
    if let Some(intent) = given(&bootstrap.intent) {
        let hits = lookup
            .search(Query { limit: 50, ..lookup.query(intent.into(), apps.scope(&app)) })
            .await?
            .hits;
        steer(&mut capsule, &hits);
        relevant = Some(hits.iter().take(RELEVANT_HITS).map(brief).collect::<Value>());
    }
    capsule.tests_hot.truncate(HOT_TESTS);
    for (key, value) in json!(capsule).as_object().into_iter().flatten() {
        result[key] = value.clone();
    }
    result["owners"] = files::ownership(lookup, folder_of(&app)).await.owners.into();
    if let Some(relevant) = relevant {
        result["relevant"] = relevant;
    }
    if is_stale {
        result["stale"] = true.into();
    }
    Ok(result)
}

pub(crate) async fn list_entrypoints(request: Request, of: OfApp) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    let app = chosen(lookup, &lookup.apps().await?, &of.app).await?;
    let (capsule, _) = job(lookup).await?.capsule(folder_of(&app), Reason::Query).await?;
    Ok(json!({ "app": app, "entrypoints": capsule.entrypoints }))
}

pub(crate) async fn tests_for(request: Request, of: TestsFor) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    let apps = lookup.apps().await?;
    if given(&of.app).is_none() && apps.paths.len() > 1 {
        let (ready, mut result) = all_capsules(lookup, &apps.paths).await?;
        let commands =
            ready.iter().filter_map(|(app, capsule)| Some((*app, capsule.test_command.clone()?)));
        let share = (MAX_TESTS / ready.len().max(1)).max(1);
        result["app"] = Value::Null;
        result["tests"] = ready
            .iter()
            .flat_map(|(_, capsule)| capsule.tests_hot.iter().take(share))
            .cloned()
            .collect();
        result["test_count"] =
            ready.iter().map(|(_, capsule)| capsule.test_count).sum::<usize>().into();
        result["test_commands"] = commands.collect();
        return Ok(result);
    }

    let file = match given(&of.app) {
        Some(path) => lookup.files.resolve(path).await.ok().filter(|path| apps.listing.has(path)),
        None => None,
    };
    let app = match &file {
        Some(file) => display_folder(apps.listing.app_of(file)).to_owned(),
        None => chosen(lookup, &apps, &of.app).await?,
    };
    let (mut capsule, _) = job(lookup).await?.capsule(folder_of(&app), Reason::Query).await?;
    if let Some(file) = file {
        let (index, listing) = (lookup.index(), apps.listing.clone());
        let find = move |scope: &Scope| Ok(tests_of(&file, &index, &listing, scope)?);
        let tests = lookup.files.work_in(None, find).await?;
        capsule.test_count = tests.len();
        capsule.tests_hot = tests.into_iter().take(MAX_TESTS).collect();
    }
    Ok(json!({
        "app": app,
        "tests": capsule.tests_hot,
        "test_count": capsule.test_count,
        "test_command": capsule.test_command,
    }))
}

async fn job(lookup: &Lookup) -> Result<CapsuleJob> {
    CapsuleJob::new(
        &lookup.shared,
        lookup.context.workspace(),
        lookup.context.window.caller.persona.as_deref(),
    )
    .await
}

async fn chosen(lookup: &Lookup, apps: &Apps, app: &Option<String>) -> Result<String> {
    match (given(app), &apps.paths[..]) {
        (Some(app), _) => lookup.resolve_app(apps, app).await,
        (None, [only]) => Ok(only.clone()),
        (None, all) if all.iter().any(|path| path == ROOT) => Ok(ROOT.into()),
        (None, _) => Err(CodeError::SeveralApps),
    }
}

/// The capsules that can be had in time, and the start of a result that names the others.
async fn all_capsules<'a>(
    lookup: &Lookup,
    apps: &'a [String],
) -> Result<(Vec<(&'a str, Capsule)>, Value)> {
    let job = job(lookup).await?;
    let deadline = Instant::now() + BUILD_TIMEOUT;
    let (mut ready, mut pending, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for app in apps {
        if Instant::now() >= deadline {
            pending.push(app.clone());
            continue;
        }
        match job.capsule(folder_of(app), Reason::Query).await {
            Ok((capsule, _)) => ready.push((app.as_str(), capsule)),
            Err(problem) => problems.push(problem.to_string()),
        }
    }
    let others = [("pending", pending), ("problems", problems)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty());
    Ok((ready, others.collect()))
}

/// Puts first, in each list, the files that a search for the intent has found.
fn steer(capsule: &mut Capsule, hits: &[Hit]) {
    let place = |path: &String| hits.iter().position(|hit| hit.path == *path).unwrap_or(usize::MAX);
    capsule.architecture.key_modules.sort_by_key(|module| place(&module.path));
    for list in [&mut capsule.entrypoints, &mut capsule.tests_hot, &mut capsule.docs] {
        list.sort_by_key(place);
    }
}
