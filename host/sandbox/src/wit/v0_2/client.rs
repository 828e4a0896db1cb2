//! The `client` interface.

use serde_json::json;
use toolbay_types::question::{
    self, Form, FormAnswer, ModelReply, Question, QuestionKind, Sampling, Turn,
};

use super::bindings::toolbay::plugin::client as wit;
use crate::capability::client::{AskError, parse_schema};
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::{Convert, records};

records! {
    wit::Turn => Turn { is_assistant, text }
    wit::Sampling => Sampling { system_prompt, messages, max_tokens }
    ModelReply => wit::ModelReply { text, model }
}

impl Convert<wit::Answer> for question::Answer {
    fn convert(self) -> wit::Answer {
        match self {
            Self::Form(FormAnswer::Accept { content }) => wit::Answer::Form(
                wit::FormAnswer::Accepted(json!(content.unwrap_or_default()).to_string()),
            ),
            Self::Form(FormAnswer::Decline) => wit::Answer::Form(wit::FormAnswer::Declined),
            Self::Form(FormAnswer::Cancel) => wit::Answer::Form(wit::FormAnswer::Dismissed),
            Self::Model(reply) => wit::Answer::Model(reply.convert()),
            Self::Roots(roots) => {
                wit::Answer::Roots(roots.iter().map(|root| toolbay_os::guest_path(root)).collect())
            }
        }
    }
}

fn parse((name, question): (String, wit::Question)) -> Result<(String, Question), AskError> {
    let question = match question {
        wit::Question::Form(wit::Form { message, schema }) => {
            Question::Form(Form { message, schema: parse_schema(&schema)? })
        }
        wit::Question::Model(sampling) => Question::Model(sampling.convert()),
        wit::Question::Roots => Question::Roots,
    };
    Ok((name, question))
}

impl wit::Host for Guest {
    fn can_ask_user(&mut self) -> wasmtime::Result<bool> {
        Ok(self.can_ask(QuestionKind::Form))
    }

    fn can_ask_model(&mut self) -> wasmtime::Result<bool> {
        Ok(self.can_ask(QuestionKind::Model))
    }

    async fn ask(&mut self, questions: Vec<(String, wit::Question)>) -> Answer<Vec<wit::Answer>> {
        let answers = self.ask_client(questions.into_iter().map(parse)).await;
        self.answer_afresh(answers)
    }

    fn max_result_bytes(&mut self) -> wasmtime::Result<u32> {
        Ok(self.call.as_ref().map_or(0, |call| call.max_result_bytes as u32))
    }
}
