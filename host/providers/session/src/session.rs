//! `session_start`, `session_info` and `persona_load`.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_dispatch::audit::Change;
use toolbay_dispatch::{NoArguments, RequestContext, State};
use toolbay_os::blocking;
use toolbay_policy::Route;
use toolbay_types::Occasion;

use crate::error::{Result, SessionError};
use crate::listing::note_stale_list;
use crate::request::Request;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Start {
    /// A persona to load.
    agent: Option<String>,
    /// Overrides the name; "" restores it.
    #[schemars(length(max = 100))]
    project: Option<String>,
    /// Such as "APP-123"; "" clears it.
    #[schemars(length(max = 200))]
    issue_key: Option<String>,
    /// Overrides git's; "" restores it.
    #[schemars(length(max = 250))]
    branch: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LoadPersona {
    persona_name: String,
}

/// Either everything given is applied, or nothing is.
pub(super) async fn start(request: Request, start: Start) -> Result<Value> {
    let context = &request.context;
    let persona = start.agent.filter(|name| !name.trim().is_empty());
    let persona = persona.map(|name| to_load(context, &name)).transpose()?.flatten();
    let project = start.project.filter(|project| project.trim() != context.project());
    project.iter().try_for_each(|project| check_project(&request, project.trim()))?;
    if start.issue_key.is_some() || start.branch.is_some() {
        context.check_binding()?;
    }

    let workspace = context.workspace().clone();
    let outdated = blocking(move || workspace.outdated_branch()).await;
    let outdated = outdated.filter(|_| start.branch.is_none());
    let branch = if outdated.is_some() { Some(String::new()) } else { start.branch };

    let (request, mut report) = change(request, persona, move |state| {
        let fields = [
            (&mut state.project, project),
            (&mut state.issue_key, start.issue_key),
            (&mut state.branch, branch),
        ];
        for (field, given) in fields {
            if let Some(given) = given {
                *field = Some(given.trim().to_owned()).filter(|text| !text.is_empty());
            }
        }
        state.started_at = Timestamp::now();
    })
    .await?;
    note_outdated_branch(&mut report, outdated);
    request.sources.briefing.brief(&request.context, Occasion::SessionStart, &mut report).await;
    Ok(report)
}

pub(super) async fn load_persona(request: Request, load: LoadPersona) -> Result<Value> {
    let persona = to_load(&request.context, &load.persona_name)?;
    change(request, persona, |_| {}).await.map(|(_, report)| report)
}

pub(super) async fn info(request: Request, _: NoArguments) -> Result<Value> {
    Ok(blocking(move || describe(&request)).await)
}

/// This blocks.
pub(super) fn describe(Request { gate, context, .. }: &Request) -> Value {
    let (workspace, persona) = (context.workspace(), context.persona());
    let state = workspace.state();
    let mut info = json!({
        "workspace": workspace.name(),
        "project": context.project(),
        "persona": persona.name,
        "issue_key": state.issue_key,
        "branch": workspace.branch(),
        "modules": persona.modules,
        "started_at": state.started_at,
    });
    note_outdated_branch(&mut info, workspace.outdated_branch());
    if context.window.each_root().len() > 1 {
        let describe = |root: &RequestContext| {
            let (workspace, persona) = (root.workspace().name(), &root.persona().name);
            json!({ "workspace": workspace, "project": root.project(), "persona": persona })
        };
        info["roots"] = gate.root_contexts(context).iter().map(describe).collect();
    }
    let unserved = context.window.unserved_roots();
    for (key, list) in [("other_roots_not_served", unserved), ("warnings", gate.warnings(context))]
    {
        if !list.is_empty() {
            info[key] = list.into();
        }
    }
    info
}

fn note_outdated_branch(report: &mut Value, outdated: Option<String>) {
    if let Some(outdated) = outdated {
        let now = report["branch"].as_str().unwrap_or("no branch");
        let note =
            format!("The session was on the branch {outdated}, but {now} is checked out now.");
        report["branch_note"] = note.into();
    }
}

/// Otherwise a skill or a job could reach tools and data that it did not start with, and change
/// every window.
fn check_caller(context: &RequestContext) -> Result<()> {
    (context.window.caller.route == Route::Direct).then_some(()).ok_or(SessionError::Indirect)
}

/// Whether the caller may give the workspace another project. An empty name restores its own.
fn check_project(Request { gate, context, .. }: &Request, project: &str) -> Result<()> {
    let is_bound = context.window.caller.persona.is_some();
    if project.is_empty() && !(is_bound && context.workspace().state().project.is_some()) {
        return Ok(());
    }
    check_caller(context)?;
    if context.policy.is_pinned() {
        return Err(SessionError::Pinned(context.project()));
    }
    if is_bound {
        return Err(SessionError::Bound(context.project()));
    }
    if project.starts_with('.')
        || project.contains(|c: char| c.is_control() || c == '/' || c == '\\')
    {
        return Err(SessionError::ProjectName(project.into()));
    }
    let is_other = |root: &&RequestContext| !Arc::ptr_eq(root.workspace(), context.workspace());
    if gate.root_contexts(context).iter().filter(is_other).any(|root| root.is_called(project)) {
        return Err(SessionError::OtherRoot(project.into()));
    }
    Ok(())
}

/// The persona to store. A bound window may name only its own, and that changes no other window.
fn to_load(context: &RequestContext, name: &str) -> Result<Option<String>> {
    check_caller(context)?;
    context.check_binding()?;
    let name = name.trim();
    context.policy.may_load(name)?;
    Ok(context.window.caller.persona.is_none().then(|| name.to_owned()))
}

/// Stores a change and tells the workspace's windows. Returns the request under the new state, and
/// a report of that.
async fn change(
    request: Request,
    persona: Option<String>,
    change: impl FnOnce(&mut State) + Send + 'static,
) -> Result<(Request, Value)> {
    let is_loading = persona.is_some();
    let (gate, workspace) = (request.gate.clone(), request.context.workspace().clone());
    let before = request.context.persona().name.clone();
    // All on the other thread, so that a cancelled call cannot store a change without announcing
    // it.
    let store = move || -> Result<()> {
        workspace.update(|state| {
            change(state);
            state.persona = persona.clone().or(state.persona.take());
        })?;
        if let Some(persona) = persona {
            workspace.set_tool_filter(&persona, None);
            if persona != before {
                let key = format!("workspaces[{}].loaded", workspace.name());
                Change::new(key, Some(before.into()), Some(persona.into()))
                    .record_or_log(gate.places());
            }
        }
        gate.announce(&workspace);
        Ok(())
    };
    blocking(store).await?;

    let request = request.with_current_context().await;
    let mut report = info(request.clone(), NoArguments {}).await?;
    report["instructions"] = request.context.persona().instructions.as_str().into();
    if is_loading {
        note_stale_list(&request.context, &mut report);
    }
    Ok((request, report))
}
