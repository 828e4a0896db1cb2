//! What operators see, in the console and with `daemon status`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_os::blocking;
use toolbay_policy::{CORE_MODULE, Needs, Persona, Route, served_module};

use crate::catalog::Catalog;
use crate::dispatcher::tools::Dispatcher;
use crate::module::{Module, ModuleStatus};
use crate::snapshot::Snapshot;
use crate::window::Window;
use crate::workspace::Workspace;

/// How long the overview waits for a workspace's folder. An index takes up to six seconds to answer.
const FOLDER_PATIENCE: Duration = Duration::from_secs(8);

/// What `daemon status` says of the host.
#[derive(Debug, Serialize, Deserialize)]
pub struct HostStatus {
    /// The configuration file.
    pub config: PathBuf,
    /// The workspaces in memory, the least recently used first.
    pub workspaces: Vec<String>,
    /// The plugins.
    pub modules: Vec<ModuleStatus>,
    /// What is wrong with the configuration, the plugins or the audit log.
    pub warnings: Vec<String>,
    /// Those of the warnings that are about the audit log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub audit_problems: Vec<String>,
}

impl Dispatcher {
    /// A report for `daemon status`.
    pub async fn status(&self) -> HostStatus {
        let (snapshot, workspaces) = (self.gate.snapshot().await, self.gate.workspaces().await);
        let audit_problems = self.audit_problems().await;
        HostStatus {
            config: self.gate.places().config.clone(),
            workspaces: workspaces.iter().map(|workspace| workspace.name()).collect(),
            modules: snapshot.catalog.modules().filter_map(|module| module.status()).collect(),
            warnings: snapshot.warnings().chain(&audit_problems).cloned().collect(),
            audit_problems,
        }
    }

    /// The workspaces in memory, the personas and the modules.
    pub async fn overview(&self) -> Value {
        let (snapshot, mut workspaces) = (self.gate.snapshot().await, self.gate.workspaces().await);
        workspaces.sort_by_key(|workspace| workspace.name());
        let workspaces =
            workspaces.iter().map(|workspace| self.describe_workspace(workspace, &snapshot));
        let workspaces = join_all(workspaces).await;
        let audit_problems = self.audit_problems().await;
        let policy = &snapshot.config.policy;
        let personas = policy.personas().filter(|_| !policy.grants_nothing());
        let personas = personas.map(|persona| describe_persona(persona, &snapshot));
        let modules =
            switchable(&snapshot.catalog).map(|module| describe_module(module, &snapshot));
        json!({
            "config": self.gate.places().config,
            "policies": policy.policy_files().collect::<Vec<_>>(),
            "sources": policy.sources(),
            "notice": snapshot.config.notice,
            "warnings": snapshot.warnings().chain(&audit_problems).collect::<Vec<_>>(),
            "workspaces": workspaces,
            "personas": personas.collect::<Value>(),
            "modules": modules.collect::<Value>(),
        })
    }

    /// A window on a workspace that is in memory, with the environment of its latest one.
    pub async fn window_on(&self, workspace: &str) -> Option<Window> {
        let mut loaded = self.gate.workspaces().await.into_iter();
        loaded.find(|loaded| loaded.name() == workspace).map(Window::for_background_work)
    }

    async fn audit_problems(&self) -> Vec<String> {
        let audit = self.gate.0.audit.clone();
        blocking(move || audit.warnings()).await
    }

    /// For a folder that does not answer, it has only what is known without looking there.
    async fn describe_workspace(&self, workspace: &Arc<Workspace>, snapshot: &Snapshot) -> Value {
        let policy = workspace.policy(&snapshot.config.policy);
        let permitted =
            snapshot.catalog.tools().filter(|tool| policy.allows(tool.action(), Route::Direct));
        // The console cannot ask the user to confirm a call.
        let (callable, to_confirm): (Vec<_>, Vec<_>) = permitted
            .map(|tool| &tool.name)
            .partition(|name| !policy.persona().confirm_tools.contains(name));
        let known = json!({
            "name": workspace.name(),
            "project": workspace.project(&policy),
            "branch": null,
            "persona": policy.persona().name,
            "loadable": policy.loadable().map(|persona| &persona.name).collect::<Vec<_>>(),
            "is_open": workspace.is_open_in_an_ide(),
            "tools": callable.len() + to_confirm.len(),
            "callable": callable,
            "origin": policy.origin(),
        });
        let (providers, described, mut description) =
            (self.providers.clone(), workspace.clone(), known.clone());
        let complete = workspace.threads().run(move || {
            description["branch"] = described.branch().into();
            for provider in &*providers {
                provider.describe_workspace(&described, &mut description);
            }
            description
        });
        tokio::time::timeout(FOLDER_PATIENCE, complete).await.unwrap_or(known)
    }
}

/// The modules that a persona can have or lack.
pub(super) fn switchable(catalog: &Catalog) -> impl Iterator<Item = &dyn Module> {
    let modules = catalog.modules().map(Arc::as_ref);
    modules.filter(|module| module.name() != CORE_MODULE && served_module(module.name()).is_none())
}

fn describe_persona(persona: &Persona, snapshot: &Snapshot) -> Value {
    let access = switchable(&snapshot.catalog).map(|module| {
        let module = module.name();
        let shortfall = persona.has_module(module).then(|| snapshot.shortfall(persona, module));
        let access = json!({
            "may_have": persona.may_have(module),
            "grant": persona.grant(module).lines(),
            "shortfall": shortfall,
        });
        (module, access)
    });
    json!({
        "name": persona.name,
        "description": persona.description,
        "modules": persona.modules,
        "grants": persona.grants,
        "policy": persona.limited_by(),
        "deny_paths": persona.deny_paths.added(),
        "allow_tools": persona.allow_tools,
        "deny_tools": persona.deny_tools,
        "confirm_tools": persona.confirm_tools,
        "access": access.collect::<Value>(),
    })
}

fn describe_module(module: &dyn Module, snapshot: &Snapshot) -> Value {
    let (name, policy) = (module.name(), &snapshot.config.policy);
    let tools: Vec<_> = snapshot.catalog.tools().filter(|tool| tool.module == name).collect();
    let needs: Needs = tools.iter().flat_map(|tool| tool.action().needs.iter()).cloned().collect();
    let is_added_plugin = !module.is_shipped() && policy.server(name).is_none();
    json!({
        "name": name,
        "tools": tools.len(),
        "needs": needs,
        "full_grant": needs.lines(),
        "plugin": module.status(),
        "policy": policy.policy_with(name),
        "signed_by": if is_added_plugin { policy.plugin(name).signed_by } else { Vec::new() },
    })
}
