//! `session_start`, `session_info` and `persona_load`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::{Route, suggestion};
use toolbay_types::Occasion;

use crate::blocking;
use crate::dispatch::{Failure, Scene};
use crate::workspace::State;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Start {
    /// A persona to load.
    agent: Option<String>,
    /// Overrides the project's name; "" restores it.
    #[schemars(length(max = 100))]
    project: Option<String>,
    /// The issue being worked on, such as "APP-123"; "" clears it.
    #[schemars(length(max = 200))]
    issue_key: Option<String>,
    /// Overrides the branch that is checked out; "" follows git again.
    #[schemars(length(max = 250))]
    branch: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LoadPersona {
    persona_name: String,
}

/// Either everything given is applied, or nothing is.
pub(super) async fn start(scene: &Scene<'_>, start: Start) -> Result<Value, Failure> {
    let persona = start
        .agent
        .filter(|name| !name.trim().is_empty())
        .map(|name| loadable(scene, &name))
        .transpose()?;
    let current = scene.window.workspace.project(&scene.standing);
    let project = start.project.filter(|project| project.trim() != current);
    if let Some(project) = project.as_deref().map(str::trim).filter(|project| !project.is_empty()) {
        check_caller(scene)?;
        if scene.standing.is_pinned() {
            let message = format!(
                "This workspace is pinned to the project {current}. Leave project out, or the user can set switch_to beside its persona."
            );
            return Err(Failure::refused("pinned", message));
        }
        if project.starts_with('.')
            || project.contains(|c: char| c.is_control() || c == '/' || c == '\\')
        {
            return Err(Failure::failed(
                "arguments",
                format!("{project:?} is not a project's name. Give a name, not a path."),
            ));
        }
    }
    let mut report = change(scene, persona, move |state| {
        let fields = [
            (&mut state.project, project),
            (&mut state.issue_key, start.issue_key),
            (&mut state.branch, start.branch),
        ];
        for (field, given) in fields {
            if let Some(given) = given {
                *field = Some(given.trim().to_owned()).filter(|text| !text.is_empty());
            }
        }
        state.started_at = Timestamp::now();
    })
    .await?;
    scene.host.scene(scene.window).await.brief(Occasion::SessionStart, &mut report).await;
    Ok(report)
}

pub(super) async fn load_persona(scene: &Scene<'_>, load: LoadPersona) -> Result<Value, Failure> {
    let persona = loadable(scene, &load.persona_name)?;
    change(scene, Some(persona), |_| {}).await
}

pub(super) fn info(scene: &Scene<'_>) -> Value {
    let (workspace, persona) = (&scene.window.workspace, scene.standing.persona());
    let state = workspace.state();
    let mut info = json!({
        "workspace": workspace.name(),
        "project": workspace.project(&scene.standing),
        "persona": persona.name,
        "issue_key": state.issue_key,
        "branch": workspace.branch(),
        "modules": persona.modules,
        "started_at": state.started_at,
    });
    let other_roots =
        scene.window.other_roots.iter().map(|root| root.display().to_string()).collect();
    for (key, list) in [("other_roots_not_served", other_roots), ("warnings", warnings(scene))] {
        if !Vec::is_empty(&list) {
            info[key] = list.into();
        }
    }
    info
}

/// What is wrong besides an invalid configuration, which every result reports by itself.
pub(crate) fn warnings(scene: &Scene<'_>) -> Vec<String> {
    let (persona, catalog) = (scene.standing.persona(), &scene.snapshot.catalog);
    let named = [("deny_tools", &persona.deny_tools), ("pinned_tools", &persona.pinned_tools)];
    let named =
        named.into_iter().flat_map(|(key, names)| names.iter().map(move |name| (key, name)));
    let unmatched = named.filter(|(_, name)| catalog.is_complete && catalog.tool(name).is_none());
    let unmatched = unmatched.map(|(key, name)| {
        let hint = suggestion(name, catalog.tools.keys().map(String::as_str));
        format!("{key} of the persona {} names {name}, which is no tool.{hint}", persona.name)
    });
    let shared = scene.snapshot.config.policy.warnings().iter().chain(&catalog.problems);
    let known = scene.window.warnings.iter().chain(shared).cloned();
    known
        .chain(unmatched)
        .chain(persona.modules.iter().flat_map(|module| scene.standing.missing_folders(module)))
        .chain(scene.window.workspace.problem())
        .chain(scene.host.schedule.problem())
        .collect()
}

/// A skill or a job would reach tools and data that it did not start with, and leave the windows changed.
fn check_caller(scene: &Scene<'_>) -> Result<(), Failure> {
    if scene.window.caller.route == Route::Direct {
        return Ok(());
    }
    Err(Failure::refused("indirect", "A skill, a job or a plugin cannot change the persona or the project. Do that first, with session_start.".into()))
}

fn loadable(scene: &Scene<'_>, name: &str) -> Result<String, Failure> {
    check_caller(scene)?;
    let name = name.trim();
    scene
        .standing
        .may_load(name)
        .map(|()| name.to_owned())
        .map_err(|message| Failure::refused("switch_to", message.to_string()))
}

/// Stores a change, tells the workspace's windows, and reports the new state.
async fn change(
    scene: &Scene<'_>,
    persona: Option<String>,
    change: impl FnOnce(&mut State) + Send + 'static,
) -> Result<Value, Failure> {
    let (host, workspace) = (scene.host.clone(), scene.window.workspace.clone());
    let stored = blocking(move || {
        let is_loading = persona.is_some();
        workspace.update(|state| {
            change(state);
            state.persona = persona.or(state.persona.take());
        })?;
        workspace.narrowing.lock().take_if(|_| is_loading);
        host.announce();
        Ok::<_, String>(())
    })
    .await;
    stored
        .map_err(|problem| Failure::failed("error", format!("Nothing was changed: {problem}")))?;

    let scene = scene.host.scene(scene.window).await;
    let mut report = info(&scene);
    report["instructions"] = scene.standing.persona().instructions.as_str().into();
    Ok(report)
}
