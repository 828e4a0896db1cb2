//! What a session tool may use.

use std::sync::Arc;

use toolbay_dispatch::services::{Briefing, CodeSearch, Jobs, Workflows};
use toolbay_dispatch::{Failure, Gate, RequestContext};
use toolbay_policy::Rights;

use crate::ranking::Ranker;

/// What the session tools report of other providers.
pub struct Sources {
    /// For `session_start`, `context_filter` and the export.
    pub briefing: Arc<dyn Briefing>,
    /// For the tool filter.
    pub workflows: Arc<dyn Workflows>,
    /// For `context_filter`.
    pub code: Arc<dyn CodeSearch>,
    /// For the export.
    pub jobs: Arc<dyn Jobs>,
}

/// One call of a session tool.
#[derive(Clone)]
pub(crate) struct Request {
    pub gate: Gate,
    pub sources: Arc<Sources>,
    pub ranker: Arc<Ranker>,
    pub context: RequestContext,
    pub rights: Arc<Rights>,
}

impl Request {
    /// Has the gate decide on the request again, after a wait.
    pub async fn reauthorized(self) -> Result<Self, Failure> {
        let (context, permit) = self.gate.renew(&self.context.window, &self.rights).await?;
        Ok(Self { context, rights: permit.redeem().into(), ..self })
    }

    /// The same request, under the persona and configuration of this moment. It keeps its rights,
    /// and the gate is not asked.
    pub async fn with_current_context(self) -> Self {
        Self { context: self.gate.context(&self.context.window).await, ..self }
    }
}
