//! What the `server` commands, `doctor` and the console see and do.

use std::io;

use serde::{Deserialize, Serialize};
use toolbay_dispatch::audit::Change;
use toolbay_dispatch::{Module, RequestContext, Window};
use toolbay_os::blocking;
use toolbay_policy::{Endpoint, Policy, suggestion};

use crate::catalog::Changes;
use crate::files::ServerFiles;
use crate::local::forget_downloads;
use crate::provider::Gateway;

/// What a command wants done with a server.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServerAction {
    /// Start it once, and compare its definitions.
    Check,
    /// Stop it everywhere, and then check it.
    Restart,
    /// The same, with a new download.
    Update,
    /// Pin the definitions that have this digest.
    Approve(String),
}

/// The state of one server.
#[derive(Debug, Serialize, Deserialize)]
pub struct ServerReport {
    /// Its module's name.
    pub name: String,
    /// Its command, or the origin of its URL. Either's rest may hold a secret.
    pub source: String,
    /// None for a remote one.
    pub confined: Option<bool>,
    /// The personas that have it.
    pub personas: Vec<String>,
    /// How many tools it offers. None until it has started once.
    pub tools: Option<usize>,
    /// How many of those it marks read-only.
    pub read_only_tools: usize,
    /// The workspaces in which it runs.
    pub running_in: Vec<String>,
    /// Why it, or some of its tools, are not offered.
    pub problem: Option<String>,
    /// Why the check that was asked for has failed.
    pub failure: Option<String>,
    /// What approving it would change. Only a check has them.
    #[serde(flatten)]
    pub changes: Changes,
}

/// Why nothing was done.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum AdminError {
    #[error("there is no server {0:.100}.{1} `toolbay server list` shows them")]
    Unknown(String, String),
    #[error(
        "{0} was not started, because no persona that this workspace may load has it. Give \
         --workspace a folder where one does"
    )]
    NoPersona(String),
    #[error("nothing is approved, because the server has changed again; run this once more")]
    ChangedAgain,
    #[error("{0}")]
    Files(String),
}

impl Gateway {
    /// Every configured server. This starts none.
    pub fn reports(&self, config: &Policy) -> Vec<ServerReport> {
        config.servers().filter_map(|(name, _)| self.report(config, name)).collect()
    }

    /// Carries out a command, in a window's workspace.
    pub async fn administer(
        &self,
        window: &Window,
        server: &str,
        action: ServerAction,
    ) -> Result<ServerReport, AdminError> {
        let (gate, registry) = (&self.services.gate, self.services.registry.clone());
        let context = gate.context(window).await;
        let known = || context.config().servers().map(|(name, _)| name);
        let unknown = || AdminError::Unknown(server.into(), suggestion(server, known()));
        context.config().server(server).ok_or_else(unknown)?;

        if matches!(action, ServerAction::Restart | ServerAction::Update) {
            self.pool.stop_all(server);
        }
        let failure = match action {
            ServerAction::Check | ServerAction::Restart => self.check(&context, server).await?,
            ServerAction::Update => {
                let files = ServerFiles::of(gate.places(), server);
                let (own, name, registry) = (context.clone(), server.to_owned(), registry.clone());
                let forget = move || {
                    registry.forget_workspaces(&name, own.catalog()).map_err(io::Error::other)?;
                    forget_downloads(&files)
                };
                blocking(forget).await.map_err(|error| AdminError::Files(error.to_string()))?;
                self.check(&context, server).await?
            }
            ServerAction::Approve(digest) => {
                let key = format!("servers.{server}.approved");
                let change = Change::new(key, None, Some(digest.as_str().into()));
                let (context, server, registry) =
                    (context.clone(), server.to_owned(), registry.clone());
                let approved =
                    blocking(move || registry.approve(&server, &digest, context.catalog())).await;
                if !approved.map_err(|error| AdminError::Files(error.to_string()))? {
                    return Err(AdminError::ChangedAgain);
                }
                let places = gate.places().clone();
                blocking(move || change.record_or_log(&places)).await;
                gate.refresh().await;
                None
            }
        };
        let mut report = self.report(context.config(), server).ok_or_else(unknown)?;
        let server = server.to_owned();
        let changes = blocking(move || registry.changes(&server)).await;
        (report.failure, report.changes) = (failure, changes.unwrap_or_default());
        Ok(report)
    }

    /// Under the workspace's persona, or another that it may load. Returns why the server does not start.
    async fn check(
        &self,
        context: &RequestContext,
        server: &str,
    ) -> Result<Option<String>, AdminError> {
        let mut personas = [context.persona()].into_iter().chain(context.policy.loadable());
        let persona = personas.find(|persona| persona.has_module(server));
        let persona = &persona.ok_or_else(|| AdminError::NoPersona(server.into()))?.name;
        let window = context.window.detached_from_request().bound_to(persona);
        Ok(self.discovery.inspect(&window, server).await.err())
    }

    fn report(&self, config: &Policy, name: &str) -> Option<ServerReport> {
        let module = self.services.registry.module(name)?;
        let (source, confined) = match &config.server(name)?.endpoint {
            Endpoint::Local(local) => (local.command.clone(), Some(local.confine)),
            Endpoint::Remote(remote) => (remote.url.origin().ascii_serialization(), None),
        };
        let having = config.personas().filter(|persona| persona.has_module(name));
        let tools = module.tools();
        Some(ServerReport {
            name: name.into(),
            source,
            confined,
            personas: having.map(|persona| persona.name.clone()).collect(),
            tools: tools.map(<[_]>::len),
            read_only_tools: tools.into_iter().flatten().filter(|tool| tool.read_only).count(),
            running_in: self.pool.workspaces_of(name),
            problem: module.problem(),
            failure: None,
            changes: Changes::default(),
        })
    }
}
