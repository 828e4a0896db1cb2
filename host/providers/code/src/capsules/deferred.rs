//! The model as the capsule plugin gets it: it answers from what is known, and notes what is not.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use toolbay_llm::{Chain, ModelError, Models, Question};
use toolbay_os::blocking;
use toolbay_policy::Budget;
use toolbay_search::{Hints, ancestors};
use toolbay_types::{BoxError, Snippet, Summarizer, Summary};

pub(crate) struct Deferred {
    pub models: Arc<Models>,
    pub chain: Arc<Chain>,
    /// The app, relative and absolute.
    pub app: String,
    pub folder: PathBuf,
    pub budget: Budget,
    /// Whether a question that has just failed is worth asking again.
    pub retries: bool,
    pub requests: Mutex<ModelRequests>,
}

/// What came of the plugin's requests.
#[derive(Default)]
pub(crate) struct ModelRequests {
    /// Who wrote an answer that it got.
    pub author: Option<String>,
    /// The first that is still to be asked.
    pub question: Option<Arc<Question>>,
    pub failure: Option<ModelError>,
}

#[derive(Debug, thiserror::Error)]
#[error("The model has not answered yet.")]
struct NotYet;

#[async_trait]
impl Summarizer for Deferred {
    async fn summarize(
        &self,
        subject: String,
        mut snippets: Vec<Snippet>,
    ) -> Result<Summary, BoxError> {
        let folder = self.folder.clone();
        let snippets = blocking(move || {
            snippets.retain(|snippet| hints_allow_ai(&folder, &snippet.path));
            snippets
        })
        .await;
        let question = Arc::new(Question::new(&self.app, subject, snippets, Some(self.budget)));
        let known = self.models.known_answer(&question).await;

        let mut requests = self.requests.lock();
        if let Some(answer) = known {
            requests.author = Some(answer.author.clone());
            return Ok(answer.into());
        }
        if let Some(error) =
            self.models.recent_failure(&question, &self.chain).filter(|_| !self.retries)
        {
            return Err(requests.failure.insert(error).clone().into());
        }
        requests.question.get_or_insert(question);
        Err(NotYet.into())
    }
}

/// Whether no `.capsule.json` from a folder down to a path in it forbids a model. One that cannot
/// be read might. This blocks.
pub(crate) fn hints_allow_ai(folder: &Path, path: &str) -> bool {
    ancestors(path).all(|above| {
        Hints::read(&folder.join(above))
            .is_ok_and(|hints| hints.is_none_or(|hints| hints.allows_ai))
    })
}
