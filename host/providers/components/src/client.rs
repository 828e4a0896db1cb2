//! A plugin's questions for the client that has called it.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use toolbay_dispatch::{Asker, Contract, Gate, Mismatch, Window};
use toolbay_llm::Models;
use toolbay_os::blocking;
use toolbay_sandbox::Client;
use toolbay_types::BoxError;
use toolbay_types::question::{Answer, FormAnswer, Question, QuestionKind, Questions};

pub(crate) struct CallClient {
    pub gate: Gate,
    pub models: Arc<Models>,
    pub window: Window,
    pub module: String,
}

#[derive(Debug, thiserror::Error)]
#[error("The user's answer does not fit the form: {0}.")]
struct UnfitAnswer(Mismatch);

#[async_trait]
impl Client for CallClient {
    fn can_ask(&self, kind: QuestionKind) -> bool {
        self.window.can_ask(kind)
    }

    async fn ask(&self, mut questions: Questions) -> Result<Vec<Answer>, BoxError> {
        let context = self.gate.context(&self.window).await;
        for (_, question) in &mut questions {
            match question {
                Question::Form(form) => form.attribute_to(&format!("plugin {}", self.module))?,
                Question::Model(_) => {
                    let (models, policy, window) =
                        (self.models.clone(), context.policy.clone(), self.window.clone());
                    let check = move || {
                        models.check_not_switched_off(
                            &policy,
                            &window.environment,
                            &window.workspace.open_windows(),
                        )
                    };
                    blocking(check).await?;
                }
                Question::Roots => {}
            }
        }
        // A client that does not list its roots may have named them in its environment.
        let is_known = |question: &Question| {
            question.kind() == QuestionKind::Roots && !self.can_ask(QuestionKind::Roots)
        };
        let open = questions.iter().filter(|(_, question)| !is_known(question)).cloned().collect();
        let mut given = context.ask(Asker::Plugin, open).await?.into_iter();
        let answers = questions.into_iter().filter_map(|(_, question)| match is_known(&question) {
            true => Some(Ok(Answer::Roots(self.window.other_roots.clone()))),
            false => given.next().map(|answer| checked(question, answer)),
        });
        Ok(answers.collect::<Result<_, _>>()?)
    }
}

fn checked(question: Question, answer: Answer) -> Result<Answer, UnfitAnswer> {
    if let (Question::Form(form), Answer::Form(FormAnswer::Accept { content })) =
        (question, &answer)
    {
        let content = json!(content.clone().unwrap_or_default());
        Contract::new(form.schema).check(&content).map_err(UnfitAnswer)?;
    }
    Ok(answer)
}
