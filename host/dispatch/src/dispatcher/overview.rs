//! What operators see and change, in the console and with `daemon status`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_os::blocking;
use toolbay_policy::{CORE_MODULE, ConfigFile, EditError, Needs, Persona, Route, served_module};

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

/// Why a module was not switched on or off.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SwitchModuleError {
    #[error("There is no such persona or module any more. Load the page again.")]
    Unknown,
    #[error(transparent)]
    Edit(#[from] EditError),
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
        let personas = snapshot.config.policy.personas().map(describe_persona);
        let modules =
            switchable(&snapshot.catalog).map(|module| describe_module(module, &snapshot.catalog));
        json!({
            "config": self.gate.places().config,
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

    /// Gives a persona a module, or takes it away. The edit applies before this returns.
    pub async fn switch_module(
        &self,
        persona: String,
        module: String,
        is_on: bool,
    ) -> Result<(), SwitchModuleError> {
        let snapshot = self.gate.snapshot().await;
        if snapshot.config.policy.personas().all(|known| known.name != persona)
            || switchable(&snapshot.catalog).all(|known| known.name() != module)
        {
            return Err(SwitchModuleError::Unknown);
        }
        let gate = self.gate.clone();
        let edit = move || {
            let mut config = ConfigFile::open(gate.places())?;
            config.switch_module(&persona, &module, is_on).and_then(|()| config.save())
        };
        blocking(edit).await?;
        self.gate.snapshot().await;
        Ok(())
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
        let known = json!({
            "name": workspace.name(),
            "project": workspace.project(&policy),
            "branch": null,
            "persona": policy.persona().name,
            "loadable": policy.loadable().map(|persona| &persona.name).collect::<Vec<_>>(),
            "is_open": workspace.is_open_in_an_ide(),
            "tools": permitted.count(),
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
fn switchable(catalog: &Catalog) -> impl Iterator<Item = &dyn Module> {
    let modules = catalog.modules().map(Arc::as_ref);
    modules.filter(|module| module.name() != CORE_MODULE && served_module(module.name()).is_none())
}

fn describe_persona(persona: &Persona) -> Value {
    json!({
        "name": persona.name,
        "description": persona.description,
        "modules": persona.modules,
        "grants": persona.grants,
    })
}

fn describe_module(module: &dyn Module, catalog: &Catalog) -> Value {
    let tools: Vec<_> = catalog.tools().filter(|tool| tool.module == module.name()).collect();
    let needs: Needs = tools.iter().flat_map(|tool| tool.action().needs.iter()).cloned().collect();
    json!({ "name": module.name(), "tools": tools.len(), "needs": needs, "plugin": module.status() })
}
