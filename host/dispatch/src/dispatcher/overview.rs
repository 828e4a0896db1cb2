//! What the console shows and changes.

use std::sync::Arc;

use serde_json::{Value, json};
use toolbay_policy::{CORE_MODULE, ConfigFile, Needs, Route, WorkspacePolicy};

use crate::host::Snapshot;
use crate::{Host, Window, Workspace, blocking};

impl Host {
    /// The workspaces in memory, the personas and the modules.
    pub async fn overview(self: &Arc<Self>) -> Value {
        let (host, snapshot) = (self.clone(), self.snapshot().await);
        blocking(move || {
            let policy = &snapshot.config.policy;
            let mut workspaces = host.registry.loaded();
            workspaces.sort_by_key(|workspace| workspace.name());
            json!({
                "config": host.places.config,
                "warnings": snapshot.warnings().collect::<Vec<_>>(),
                "workspaces": workspaces.iter().map(|workspace| describe(workspace, &workspace.standing(policy), &snapshot)).collect::<Value>(),
                "personas": policy.personas().map(|persona| json!({ "name": persona.name, "description": persona.description, "modules": persona.modules, "grants": persona.grants })).collect::<Value>(),
                "modules": module_names(&snapshot).into_iter().map(|name| describe_module(name, &snapshot)).collect::<Value>(),
            })
        })
        .await
    }

    /// A window on a workspace that is in memory, with the environment of its latest one.
    pub fn window_beside(&self, name: &str) -> Option<Window> {
        self.registry
            .loaded()
            .into_iter()
            .find(|workspace| workspace.name() == name)
            .map(Window::beside)
    }

    /// Edits the configuration, which applies before this returns.
    pub async fn switch_module(
        self: &Arc<Self>,
        persona: String,
        module: String,
        is_on: bool,
    ) -> Result<(), String> {
        let (host, snapshot) = (self.clone(), self.snapshot().await);
        if snapshot.config.policy.personas().all(|known| known.name != persona)
            || !module_names(&snapshot).contains(&module.as_str())
        {
            return Err("There is no such persona or module any more. Load the page again.".into());
        }
        let edit = move || {
            let _turn = host.editing.lock();
            let mut config = ConfigFile::open(&host.places)?;
            config.switch_module(&persona, &module, is_on).and_then(|()| config.save())
        };
        blocking(edit).await.map_err(|error| error.to_string())?;
        self.snapshot().await;
        Ok(())
    }
}

/// Those that a persona can have. The capsule plugin works for `workspace`.
fn module_names(Snapshot { catalog, .. }: &Snapshot) -> Vec<&str> {
    let names = catalog
        .tools
        .values()
        .map(|tool| tool.module.as_str())
        .chain(catalog.modules.iter().map(|module| module.name.as_str()));
    indexmap::IndexSet::<_>::from_iter(
        names.filter(|name| ![CORE_MODULE, "capsule"].contains(name)),
    )
    .into_iter()
    .collect()
}

fn describe(workspace: &Workspace, standing: &WorkspacePolicy, snapshot: &Snapshot) -> Value {
    let index = workspace.index.lock().clone();
    json!({
        "name": workspace.name(),
        "project": workspace.project(standing),
        "branch": workspace.branch(),
        "persona": standing.persona().name,
        "loadable": standing.loadable().map(|persona| &persona.name).collect::<Vec<_>>(),
        "is_open": workspace.is_open_in_an_ide(),
        "tools": snapshot.catalog.tools.values().filter(|tool| standing.allows(tool.action(), Route::Direct)).count(),
        "index": index.map(|index| index.status(false)),
    })
}

fn describe_module(name: &str, Snapshot { catalog, .. }: &Snapshot) -> Value {
    let module = catalog.module(name);
    let tools: Vec<_> = catalog.tools.values().filter(|tool| tool.module == name).collect();
    let needs =
        tools.iter().fold(Needs::default(), |needs, tool| needs.union(&tool.action().needs));
    json!({ "name": name, "tools": tools.len(), "needs": needs, "plugin": module.map(|module| module.status()) })
}
