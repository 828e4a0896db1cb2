//! Passing a server's questions to the client that has called, whichever protocol each speaks.

use serde_json::{Map, Value, json};
use toolbay_dispatch::{Asker, Failure, RequestContext};
use toolbay_os::blocking;
use toolbay_policy::Rights;
use toolbay_types::question::{Answer, Form, Question, Sampling, Turn};

use crate::instance::Instance;
use crate::services::Services;

const MAX_QUESTIONS: usize = 8;
const MAX_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
enum Unaskable {
    #[error("A server asks at most {MAX_QUESTIONS} questions at once, each of {} KiB.", MAX_BYTES >> 10)]
    TooLarge,
    #[error(
        "The server {0} wants to ask the client's model. That takes sampling = true in its grant."
    )]
    NotGranted(String),
    #[error("toolbay passes on forms, and text for the model. The server {0} has asked for more.")]
    Unsupported(String),
}

/// One call, as far as questions go.
pub(crate) struct Relay<'a> {
    pub services: &'a Services,
    pub instance: &'a Instance,
    pub context: &'a RequestContext,
    pub rights: &'a Rights,
}

impl Relay<'_> {
    /// Takes MCP's requests by their names, and returns their results by the same.
    pub async fn answer(
        &self,
        requests: Map<String, Value>,
    ) -> Result<Map<String, Value>, Failure> {
        if requests.len() > MAX_QUESTIONS
            || requests.values().any(|it| it.to_string().len() > MAX_BYTES)
        {
            return Err(Failure::error(Unaskable::TooLarge));
        }
        let (mut results, mut questions) = (Map::new(), Vec::new());
        for (name, mut request) in requests {
            let params = request.get_mut("params").map(Value::take).filter(Value::is_object);
            match self.question(request["method"].as_str(), params.unwrap_or_default()).await? {
                Some(question) => questions.push((name, question)),
                None => drop(results.insert(name, self.instance.connection.inbound.roots.clone())),
            }
        }
        let names: Vec<String> = questions.iter().map(|(name, _)| name.clone()).collect();
        let answers = self.context.ask(Asker::Plugin, questions).await.map_err(Failure::error)?;
        // The persona may have changed while a person thought.
        drop(self.services.gate.renew(&self.context.window, self.rights).await?);
        results.extend(names.into_iter().zip(answers.into_iter().map(result_of)));
        Ok(results)
    }

    /// None for the roots, which are the workspace's and not the client's.
    async fn question(
        &self,
        method: Option<&str>,
        mut params: Value,
    ) -> Result<Option<Question>, Failure> {
        let server = &self.instance.log.server;
        let unsupported = || Failure::error(Unaskable::Unsupported(server.clone()));
        match method {
            Some("roots/list") => Ok(None),
            Some("elicitation/create") if params["mode"] != "url" => {
                let message = params["message"].as_str().ok_or_else(unsupported)?.to_owned();
                let mut form = Form { message, schema: params["requestedSchema"].take() };
                form.attribute_to(&format!("server {server}")).map_err(Failure::error)?;
                Ok(Some(Question::Form(form)))
            }
            Some("sampling/createMessage") if !self.instance.may_sample => {
                Err(Failure::error(Unaskable::NotGranted(server.clone())))
            }
            Some("sampling/createMessage") => {
                let (models, context) = (self.services.models.clone(), self.context.clone());
                let check = move || {
                    let windows = context.workspace().open_windows();
                    models.check_not_switched_off(
                        &context.policy,
                        &context.window.environment,
                        &windows,
                    )
                };
                blocking(check).await.map_err(Failure::error)?;
                Ok(Some(Question::Model(sampling_of(&params).ok_or_else(unsupported)?)))
            }
            _ => Err(unsupported()),
        }
    }
}

/// None if it has anything but text.
fn sampling_of(params: &Value) -> Option<Sampling> {
    let turn = |message: &Value| {
        let content = &message["content"];
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        let text = blocks.iter().map(|block| block["text"].as_str()).collect::<Option<_>>()?;
        Some(Turn { is_assistant: message["role"] == "assistant", text })
    };
    Some(Sampling {
        system_prompt: params["systemPrompt"].as_str().map(str::to_owned),
        messages: params["messages"].as_array()?.iter().map(turn).collect::<Option<_>>()?,
        max_tokens: params["maxTokens"].as_u64()?.try_into().ok()?,
    })
}

fn result_of(answer: Answer) -> Value {
    let mut result = match answer {
        Answer::Form(answer) => json!(answer),
        Answer::Model(reply) => json!({
            "role": "assistant",
            "content": { "type": "text", "text": reply.text },
            "model": reply.model,
        }),
        Answer::Roots(_) => json!({ "roots": [] }),
    };
    if result["action"] == "accept" && result["content"].is_null() {
        result["content"] = json!({});
    }
    result
}
