//! Questions for the client. Reaching it, and checking its answers, is a [`Client`]'s job.

use std::collections::HashSet;
use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::Value;
use toolbay_policy::{Access, paths};
use toolbay_types::BoxError;
use toolbay_types::question::{Answer, Question, QuestionKind, Questions};

use super::error::{CapabilityError, denied};
use crate::guest::Guest;

const MAX_ROUNDS: u32 = 50;
const MAX_QUESTIONS: usize = 8;
const MAX_BYTES: usize = 256 << 10;

/// The client that has made one call.
#[async_trait]
pub trait Client: Send + Sync {
    /// Whether it takes a kind of question.
    fn can_ask(&self, kind: QuestionKind) -> bool;

    /// Returns one answer for each question. The roots are all that the client has.
    async fn ask(&self, questions: Questions) -> Result<Vec<Answer>, BoxError>;
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum AskError {
    #[error("This export has no client to ask.")]
    NoClient,
    #[error("A call cannot ask while it has the data lock, which other workspaces wait for.")]
    Locked,
    #[error("One call asks at most {MAX_ROUNDS} times.")]
    TooOften,
    #[error("Ask at most {MAX_QUESTIONS} questions at once, of {} KiB in all.", MAX_BYTES >> 10)]
    TooLarge,
    #[error("Each question needs a name of its own.")]
    SameName,
    #[error("A form's schema is not JSON: {0}.")]
    Schema(#[from] serde_json::Error),
}

pub(crate) fn parse_schema(json: &str) -> Result<Value, AskError> {
    if json.len() > MAX_BYTES {
        return Err(AskError::TooLarge);
    }
    Ok(serde_json::from_str(json)?)
}

impl Guest {
    pub(crate) fn can_ask(&self, kind: QuestionKind) -> bool {
        self.call.as_ref().is_some_and(|call| {
            call.client.as_ref().is_some_and(|client| client.can_ask(kind))
                && (kind != QuestionKind::Model || call.rights().sampling())
        })
    }

    pub(crate) async fn ask_client(
        &mut self,
        questions: impl Iterator<Item = Result<(String, Question), AskError>>,
    ) -> Result<Vec<Answer>, CapabilityError> {
        let questions: Questions = questions.take(MAX_QUESTIONS + 1).collect::<Result<_, _>>()?;
        self.check_limits(&questions)?;
        let call = self.call.clone().ok_or(AskError::NoClient)?;
        let is_for_model = |(_, question): &(_, Question)| question.kind() == QuestionKind::Model;
        if questions.iter().any(is_for_model) && !call.rights().sampling() {
            return Err(denied(
                "this call cannot ask the client's model: it does not declare the need.",
            ));
        }
        let client = call.client.as_ref().ok_or(AskError::NoClient)?;
        let mut answers = client.ask(questions).await.map_err(CapabilityError::Failed)?;
        for answer in &mut answers {
            if let Answer::Roots(roots) = answer {
                *roots = self.visible_roots(std::mem::take(roots)).await;
            }
        }
        Ok(answers)
    }

    fn check_limits(&mut self, questions: &Questions) -> Result<(), AskError> {
        self.rounds_asked = self.rounds_asked.saturating_add(1);
        let names: HashSet<&String> = questions.iter().map(|(name, _)| name).collect();
        let bytes: usize =
            questions.iter().map(|(name, question)| name.len() + bytes_of(question)).sum();
        match () {
            () if self.holds_lock => Err(AskError::Locked),
            () if self.rounds_asked > MAX_ROUNDS => Err(AskError::TooOften),
            () if questions.len() > MAX_QUESTIONS || bytes > MAX_BYTES => Err(AskError::TooLarge),
            () if names.len() < questions.len() => Err(AskError::SameName),
            () => Ok(()),
        }
    }

    /// The workspace's root, which every call is told, and the others that this one may read.
    async fn visible_roots(&mut self, roots: Vec<PathBuf>) -> Vec<PathBuf> {
        let readable = self.with_scope(move |scope| {
            let resolved = roots.iter().map(|root| paths::resolve(root));
            Ok(resolved.filter(|root| scope.judge(root, Access::Read, true).is_ok()).collect())
        });
        let readable: Vec<PathBuf> = readable.await.unwrap_or_default();
        let own = self.rights().and_then(|rights| rights.workspace().map(PathBuf::from));
        let mut seen = HashSet::new();
        own.into_iter().chain(readable).filter(|root| seen.insert(root.clone())).collect()
    }
}

fn bytes_of(question: &Question) -> usize {
    match question {
        Question::Form(form) => form.message.len() + form.schema.to_string().len(),
        Question::Model(sampling) => {
            let turns = sampling.messages.iter().map(|turn| turn.text.len() + 1);
            turns.chain(sampling.system_prompt.as_ref().map(String::len)).sum()
        }
        Question::Roots => 0,
    }
}
