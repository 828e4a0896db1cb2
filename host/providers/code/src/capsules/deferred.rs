//! The model as the capsule plugin gets it: it answers from what is known, and notes what is not.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use toolbay_policy::Budget;
use toolbay_search::{Hints, ancestors};
use toolbay_types::{Snippet, Summarizer};

use crate::Host;
use crate::model::{Chain, Question};

pub(super) struct Deferred {
    pub host: Arc<Host>,
    pub chain: Arc<Chain>,
    /// The app, relative and absolute.
    pub app: String,
    pub folder: PathBuf,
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

#[async_trait::async_trait]
impl Summarizer for Deferred {
    async fn summarize(
        &self,
        subject: String,
        mut snippets: Vec<Snippet>,
    ) -> Result<toolbay_types::Summary, toolbay_types::BoxError> {
        snippets.retain(|snippet| hints_allow_ai(&self.folder, &snippet.path));
        let (models, question) =
            (&self.host.models, Question::new(&self.app, subject, snippets, Some(self.budget)));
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
        result.map_err(String::into)
    }
}

/// Whether no `.capsule.json` from a folder down to a path in it forbids a model. One that cannot be read might.
pub(super) fn hints_allow_ai(folder: &Path, path: &str) -> bool {
    ancestors(path).all(|above| {
        Hints::read(&folder.join(above))
            .is_ok_and(|hints| hints.is_none_or(|hints| hints.allows_ai))
    })
}
