//! The model capability for a tool, which waits for its summary.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use toolbay_dispatch::{Gate, RequestContext};
use toolbay_llm::{Chain, ModelError, Models, Question};
use toolbay_os::blocking;
use toolbay_policy::{Action, Route};
use toolbay_types::{BoxError, Snippet, Summarizer, Summary};

/// It uses the settings of the window that made the call.
pub(crate) struct CallSummarizer {
    pub gate: Gate,
    pub models: Arc<Models>,
    /// What the call was allowed under.
    pub context: RequestContext,
    pub action: Arc<Action>,
    pub route: Route,
}

impl CallSummarizer {
    /// The providers that the call may use at this moment.
    async fn chain(&self) -> Result<Chain, BoxError> {
        let RequestContext { window, policy, .. } = self.gate.context(&self.context.window).await;
        policy.check(&self.action, self.route)?;
        let models = self.models.clone();
        Ok(blocking(move || {
            models.chain(&policy, &window.environment, &window.workspace.open_windows())
        })
        .await?)
    }
}

#[async_trait]
impl Summarizer for CallSummarizer {
    async fn summarize(
        &self,
        subject: String,
        snippets: Vec<Snippet>,
    ) -> Result<Summary, BoxError> {
        let chain = self.chain().await?;
        let question = Arc::new(Question::new(&subject, subject.clone(), snippets, None));
        if let Some(answer) = self.models.known_answer(&question).await {
            return Ok(answer.into());
        }
        self.models.count_call(&self.context.window.workspace.name(), &chain).map_err(|free| {
            ModelError::RateLimited {
                seconds: free.saturating_duration_since(Instant::now()).as_secs() + 1,
            }
        })?;
        // Under other rules, the files that the snippets are from may be denied.
        let may_send = || async {
            self.gate.is_current(&self.context).await
                && self.chain().await.is_ok_and(|now| now.digest() == chain.digest())
        };
        let workspace = self.context.window.workspace.name();
        Ok(self.models.ask(&workspace, &chain, &question, may_send).await?.into())
    }
}
