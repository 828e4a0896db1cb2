//! The two providers that are servers: OpenAI's chat completions, and the generic endpoint.

use reqwest::header;
use serde_json::{Value, json};
use toolbay_net::{Addresses, client_for, proxy};
use toolbay_os::{Environment, variable};
use toolbay_policy::AiSettings;
use url::Url;

use crate::error::ProviderError;
use crate::question::{INSTRUCTION, MAX_REPLY_BYTES, Question};

pub(crate) struct Server {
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

    /// The text that should hold the answer.
    pub async fn ask(&self, question: &Question) -> Result<String, ProviderError> {
        let Some(model) = &self.model else {
            return self.post(&question.body).await;
        };
        // No response_format or temperature: some compatible servers and models refuse each.
        let messages = json!([
            { "role": "system", "content": INSTRUCTION },
            { "role": "user", "content": question.body.to_string() },
        ]);
        let reply = self.post(&json!({ "model": model, "messages": messages })).await?;
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        let content = reply["choices"][0]["message"]["content"].as_str();
        content.map(str::to_owned).ok_or(ProviderError::NotChat)
    }

    fn proxy(&self) -> Option<&str> {
        proxy(&self.environment, &Url::parse(&self.url).ok()?)
    }

    /// It follows no redirect, which would take the snippets where the user has not said.
    async fn post(&self, body: &Value) -> Result<String, ProviderError> {
        let url = Url::parse(&self.url).map_err(|_| ProviderError::Malformed)?;
        let client = client_for(&url, Addresses::Any, &self.environment).await?;
        let mut request = client.post(url).header(header::CONTENT_TYPE, "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let mut response = request.body(body.to_string()).send().await?;
        if !response.status().is_success() {
            return Err(ProviderError::Status(response.status()));
        }
        let mut reply = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            reply.extend_from_slice(&chunk);
            if reply.len() as u64 > MAX_REPLY_BYTES {
                return Err(ProviderError::TooLong);
            }
        }
        Ok(String::from_utf8_lossy(&reply).into_owned())
    }
}
