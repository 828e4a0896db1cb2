//! Whether AI is on for a workspace, and with which providers.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use toolbay_os::{Environment, variable};
use toolbay_policy::{AiSettings, Provider, WorkspacePolicy};

use super::gemini::Gemini;
use super::http::Server;
use super::opt_outs::is_disabled_by;
use super::{Answer, Question};
use crate::{Host, Workspace, blocking};

/// Any of these switches AI on. An API key alone does not: opening a folder must not upload it by accident.
const SWITCHES: [&str; 5] = [
    "WORKSPACE_MCP_GEMINI_CLI",
    "WORKSPACE_MCP_GEMINI_MODEL",
    "WORKSPACE_MCP_GEMINI_ARGS",
    "WORKSPACE_MCP_AI_MODEL",
    "WORKSPACE_MCP_AI_ENDPOINT",
];

/// The providers to try, in order. There is at least one.
pub(crate) struct Chain {
    pub(super) links: Vec<Link>,
    pub(super) timeout: Duration,
    pub calls_per_minute: NonZeroUsize,
}

pub(super) enum Link {
    Gemini(Gemini),
    Server(Server),
}

impl Chain {
    /// The error says why there is none.
    pub fn of(
        host: &Host,
        workspace: &Workspace,
        standing: &WorkspacePolicy,
        environment: &Environment,
    ) -> Result<Self, String> {
        if !standing.allows_ai() {
            return Err("The configuration switches AI off for this workspace.".into());
        }
        if is_disabled_by(environment) || host.models.opt_outs.bind(workspace) {
            return Err("A window on this workspace has switched AI off.".into());
        }
        let is_switched_on = SWITCHES.iter().any(|name| variable(environment, name).is_some());
        let settings =
            standing.policy().ai().cloned().or_else(|| is_switched_on.then(AiSettings::default));
        let settings =
            settings.ok_or("AI is off. An [ai] table in the configuration switches it on.")?;
        let link = |provider: &Provider| match provider {
            Provider::Gemini => Gemini::of(&settings, environment).map(Link::Gemini),
            Provider::OpenAi => Server::openai(&settings, environment).map(Link::Server),
            Provider::Endpoint => Server::endpoint(&settings, environment).map(Link::Server),
        };
        let links: Vec<Link> = settings.providers.iter().filter_map(link).collect();
        if links.is_empty() {
            return Err(
                "AI has no provider. Set one under [ai], or give the window an API key.".into()
            );
        }
        Ok(Self { links, timeout: settings.timeout(), calls_per_minute: settings.calls_per_minute })
    }

    /// Changes when a provider or its key does.
    pub fn digest(&self) -> String {
        let identity = |link: &Link| match link {
            Link::Gemini(gemini) => gemini.identity(),
            Link::Server(server) => server.identity(),
        };
        toolbay_policy::digest(self.links.iter().map(identity).collect::<Vec<_>>().join("\n"))
    }
}

impl Link {
    pub fn name(&self) -> &str {
        match self {
            Self::Gemini(gemini) => &gemini.name,
            Self::Server(server) => &server.name,
        }
    }

    /// An error has none of what the provider said, which could quote a key or a file.
    pub async fn ask(
        &self,
        question: &Arc<Question>,
        timeout: Duration,
        scratch: &Path,
    ) -> Result<Answer, String> {
        let reply = match self {
            Self::Gemini(gemini) => gemini.ask(question, timeout, scratch).await?,
            Self::Server(server) => {
                let (server, question) = (server.clone(), question.clone());
                blocking(move || server.ask(&question, timeout)).await?
            }
        };
        Answer::parse(&reply, self.name())
    }
}

pub(super) fn timed_out(timeout: Duration) -> String {
    format!("it did not answer within {} ms", timeout.as_millis())
}
