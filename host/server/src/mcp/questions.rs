//! Questions and answers in MCP's terms. Both protocol families spell them alike.

use rmcp::model::{ClientCapabilities, InputRequest};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolbay_dispatch::ClientProfile;
use toolbay_os::path_of_uri;
use toolbay_types::question::{
    Answer, Form, FormAnswer, ModelReply, NoAnswer, Question, QuestionKind, Turn,
};

/// Added to a form that has no fields, for a client that would not show it to its user otherwise.
const CONFIRM_FIELD: &str = "confirm";

/// The kinds of questions that a client has said it takes.
pub(super) fn kinds_in(capabilities: &ClientCapabilities) -> Vec<QuestionKind> {
    // A client that names no mode has forms.
    let elicitation = capabilities.elicitation.as_ref();
    let has_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
    let kinds = [
        has_forms.then_some(QuestionKind::Form),
        capabilities.sampling.as_ref().map(|_| QuestionKind::Model),
        capabilities.roots.as_ref().map(|_| QuestionKind::Roots),
    ];
    kinds.into_iter().flatten().collect()
}

pub(super) fn request(
    question: &Question,
    client: ClientProfile,
) -> Result<InputRequest, NoAnswer> {
    let request = match question {
        Question::Form(form) => {
            let mut schema = form.schema.clone();
            if client.accepts_empty_forms && has_no_fields(form) {
                schema["properties"][CONFIRM_FIELD] =
                    json!({ "type": "boolean", "title": "Confirm", "default": true });
            }
            json!({
                "method": "elicitation/create",
                "params": { "mode": "form", "message": form.message, "requestedSchema": schema },
            })
        }
        Question::Model(sampling) => {
            let message = |Turn { is_assistant, text }: &Turn| {
                let role = if *is_assistant { "assistant" } else { "user" };
                json!({ "role": role, "content": { "type": "text", "text": text } })
            };
            json!({
                "method": "sampling/createMessage",
                "params": {
                    "messages": sampling.messages.iter().map(message).collect::<Value>(),
                    "systemPrompt": sampling.system_prompt,
                    "maxTokens": sampling.max_tokens,
                },
            })
        }
        Question::Roots => json!({ "method": "roots/list", "params": {} }),
    };
    serde_json::from_value(request).map_err(|_| NoAnswer::NotAskable)
}

pub(super) fn answer(question: &Question, result: &Value) -> Result<Answer, NoAnswer> {
    #[derive(Deserialize)]
    struct Sampled {
        content: Value,
        model: String,
    }
    #[derive(Deserialize)]
    struct Roots {
        roots: Vec<Root>,
    }
    #[derive(Deserialize)]
    struct Root {
        uri: String,
    }

    let answer = match question {
        Question::Form(form) if has_no_fields(form) => {
            Deserialize::deserialize(result).map(without_confirm_field).map(Answer::Form)
        }
        Question::Form(_) => Deserialize::deserialize(result).map(Answer::Form),
        Question::Model(_) => Sampled::deserialize(result).map(|Sampled { content, model }| {
            let blocks = content.as_array().map_or(std::slice::from_ref(&content), Vec::as_slice);
            let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
            Answer::Model(ModelReply { text, model })
        }),
        Question::Roots => Roots::deserialize(result).map(|Roots { roots }| {
            let folder = |root: &Root| path_of_uri(&root.uri);
            Answer::Roots(roots.iter().filter_map(folder).collect())
        }),
    };
    answer.map_err(|error| NoAnswer::Failed(error.to_string()))
}

fn has_no_fields(form: &Form) -> bool {
    form.schema["properties"].as_object().is_some_and(Map::is_empty)
}

fn without_confirm_field(mut answer: FormAnswer) -> FormAnswer {
    if let FormAnswer::Accept { content: Some(fields) } = &mut answer
        && fields.remove(CONFIRM_FIELD).is_some_and(|confirmed| confirmed != true)
    {
        return FormAnswer::Decline;
    }
    answer
}
