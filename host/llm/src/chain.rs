//! The providers that a window has, in the order that they are tried.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use toolbay_os::{Environment, variable};
use toolbay_policy::{AiSettings, Provider, WorkspacePolicy};

use crate::error::{ModelError, ProviderError};
use crate::gemini::Gemini;
use crate::http::Server;
use crate::question::{Answer, Question};

/// Any of these switches AI on. An API key alone does not: opening a folder must not upload it by
/// accident.
pub const SWITCH_VARIABLES: [&str; 5] = [
    "WORKSPACE_MCP_GEMINI_CLI",
    "WORKSPACE_MCP_GEMINI_MODEL",
    "WORKSPACE_MCP_GEMINI_ARGS",
    "WORKSPACE_MCP_AI_MODEL",
    "WORKSPACE_MCP_AI_ENDPOINT",
];

/// The providers to try, in order. There is at least one.
pub struct Chain {
    pub(crate) links: Vec<Link>,
    pub(crate) timeout: Duration,
    pub(crate) calls_per_minute: NonZeroUsize,
}

pub(crate) enum Link {
    Gemini(Gemini),
    Server(Server),
}

impl Chain {
    pub(crate) fn of(
        policy: &WorkspacePolicy,
        environment: &Environment,
    ) -> Result<Self, ModelError> {
        let is_switched_on =
            SWITCH_VARIABLES.iter().any(|name| variable(environment, name).is_some());
        let settings =
            policy.policy().ai().cloned().or_else(|| is_switched_on.then(AiSettings::default));
        let settings = settings.ok_or(ModelError::NotSwitchedOn)?;
        let link = |provider: &Provider| match provider {
            Provider::Gemini => Gemini::of(&settings, environment).map(Link::Gemini),
            Provider::OpenAi => Server::openai(&settings, environment).map(Link::Server),
            Provider::Endpoint => Server::endpoint(&settings, environment).map(Link::Server),
        };
        let links: Vec<Link> = settings.providers.iter().filter_map(link).collect();
        if links.is_empty() {
            return Err(ModelError::NoProvider);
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

    pub async fn ask(
        &self,
        question: &Question,
        timeout: Duration,
        scratch: &Path,
    ) -> Result<Answer, ProviderError> {
        let reply = async {
            match self {
                Self::Gemini(gemini) => gemini.ask(question, scratch).await,
                Self::Server(server) => server.ask(question).await,
            }
        };
        let reply = tokio::time::timeout(timeout, reply).await;
        Answer::parse(&reply.map_err(|_| ProviderError::TimedOut(timeout))??, self.name())
    }
}
