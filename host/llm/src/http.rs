//! The two providers that are servers: OpenAI's chat completions, and the generic endpoint.

use std::time::Duration;

use serde_json::{Value, json};
use toolbay_net::proxy;
use toolbay_os::{Environment, variable};
use toolbay_policy::AiSettings;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};
use url::Url;

use super::Question;
use super::chain::timed_out;
use super::question::{INSTRUCTION, MAX_REPLY_BYTES};

#[derive(Clone)]
pub(super) struct Server {
    pub name: String,
    url: String,
    authorization: Option<String>,
    environment: Environment,
    /// Set for chat completions.
    model: Option<String>,
}

impl Server {
    pub fn openai(settings: &AiSettings, environment: &Environment) -> Option<Self> {
        let key = variable(environment, "OPENAI_API_KEY");
        // A server on this machine needs no key.
        let base = settings.openai_base_url.as_deref().or(variable(environment, "OPENAI_BASE_URL"));
        let base = base.or(key.map(|_| "https://api.openai.com/v1"))?;
        let model = settings
            .openai_model
            .as_deref()
            .or(variable(environment, "WORKSPACE_MCP_AI_MODEL"))
            .unwrap_or("gpt-4o-mini");
        Some(Self {
            name: format!("openai:{model}"),
            url: format!("{}/chat/completions", base.trim_end_matches('/')),
            authorization: key.map(|key| format!("Bearer {key}")),
            environment: environment.clone(),
            model: Some(model.into()),
        })
    }

    pub fn endpoint(settings: &AiSettings, environment: &Environment) -> Option<Self> {
        Some(Self {
            name: "endpoint".into(),
            url: settings
                .endpoint
                .as_deref()
                .or(variable(environment, "WORKSPACE_MCP_AI_ENDPOINT"))?
                .into(),
            authorization: variable(environment, "WORKSPACE_MCP_AI_AUTH").map(str::to_owned),
            environment: environment.clone(),
            model: None,
        })
    }

    pub fn identity(&self) -> String {
        format!("{:?}", (&self.url, &self.authorization, &self.model, self.proxy()))
    }

    /// The text that should hold the answer. This blocks.
    pub fn ask(&self, question: &Question, timeout: Duration) -> Result<String, String> {
        let Some(model) = &self.model else {
            return self.post(&question.body, timeout);
        };
        // No response_format or temperature: some compatible servers and models refuse each.
        let messages = json!([{ "role": "system", "content": INSTRUCTION }, { "role": "user", "content": question.body.to_string() }]);
        let reply = self.post(&json!({ "model": model, "messages": messages }), timeout)?;
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        let content = reply["choices"][0]["message"]["content"].as_str();
        content.map(str::to_owned).ok_or_else(|| "its reply is not a chat completion".into())
    }

    fn proxy(&self) -> Option<&str> {
        proxy(&self.environment, &Url::parse(&self.url).ok()?)
    }

    fn post(&self, body: &Value, timeout: Duration) -> Result<String, String> {
        // The system's roots, because company proxies have their own.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        // A redirect would take the snippets where the user has not said.
        let config =
            Agent::config_builder().tls_config(tls).max_redirects(0).http_status_as_error(false);
        let proxy = self
            .proxy()
            .map(Proxy::new)
            .transpose()
            .map_err(|_| "the window's proxy variable is malformed")?;
        let agent: Agent = config.proxy(proxy).timeout_global(Some(timeout)).build().into();
        let mut request = agent.post(&self.url).content_type("application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let explain = |error: ureq::Error| match error {
            ureq::Error::Timeout(_) => timed_out(timeout),
            // These would quote the URL, which may hold a key.
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
                "its URL or its key is malformed".into()
            }
            error => error.to_string(),
        };
        let mut response = request.send(body.to_string()).map_err(explain)?;
        if !response.status().is_success() {
            return Err(format!("it answered {}", response.status()));
        }
        response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_string().map_err(explain)
    }
}
