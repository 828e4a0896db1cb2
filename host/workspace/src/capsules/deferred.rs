//! The model as the capsule plugin gets it: it answers from what is known, and notes what is not.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use toolbay_policy::Budget;
use toolbay_sandbox::{Snippet, Summarized, Summarizer};

use crate::Host;
use crate::model::{Chain, Question};

pub(super) struct Deferred {
    pub host: Arc<Host>,
    pub chain: Arc<Chain>,
    pub budget: Budget,
    /// Whether a question that has just failed is worth asking again.
    pub retries: bool,
    pub outcome: Mutex<Outcome>,
}

/// What came of the plugin's requests.
#[derive(Default)]
pub(super) struct Outcome {
    /// Who wrote an answer that it got.
    pub author: Option<String>,
    /// The first that is still to be asked.
    pub question: Option<Question>,
    pub failure: Option<String>,
}

impl fmt::Debug for Deferred {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Deferred").finish_non_exhaustive()
    }
}

impl Summarizer for Deferred {
    fn summarize(&self, subject: String, snippets: Vec<Snippet>) -> Summarized<'_> {
        let (models, question) =
            (&self.host.models, Question::new(subject, snippets, Some(self.budget)));
        let mut outcome = self.outcome.lock();
        let result = if let Some(answer) = models.known_answer(&question) {
            outcome.author = Some(answer.author.clone());
            Ok(answer.into())
        } else if let Some(why) =
            models.recent_failure(&question, &self.chain).filter(|_| !self.retries)
        {
            Err(outcome.failure.insert(why).clone())
        } else {
            outcome.question.get_or_insert(question);
            Err("The model has not answered yet.".into())
        };
        Box::pin(std::future::ready(result))
    }
}
