//! A request that may stop to ask its client.
//!
//! A call that waits for an answer is a future that nobody polls. The server may thus keep it
//! between two requests, and the call goes on from where it stood.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::mpsc;
use toolbay_types::question::{NoAnswer, QuestionKind, Questions, Waiting};

use crate::context::RequestContext;
use crate::conversation::{Answers, Asker, Conversation, Inquiry, PendingAnswers};
use crate::window::Window;

/// A request that may stop to ask its client. Dropping it cancels the request.
pub struct Interactive<T> {
    running: BoxFuture<'static, T>,
    conversation: Arc<Conversation>,
    inquiries: mpsc::UnboundedReceiver<Inquiry>,
}

/// How far an [`Interactive`] request has come.
pub enum Step<T> {
    /// It has its result.
    Ended(T),
    /// It needs answers.
    Asked(Inquiry),
}

impl<T> Interactive<T> {
    /// Makes a request through a window whose client takes these kinds of questions.
    pub fn new<Running: Future<Output = T> + Send + 'static>(
        mut window: Window,
        kinds: Vec<QuestionKind>,
        request: impl FnOnce(Window) -> Running,
    ) -> Self {
        let (conversation, inquiries) = Conversation::new(kinds);
        window.caller.conversation = Some(conversation.clone());
        Self { running: Box::pin(request(window)), conversation, inquiries }
    }

    /// Runs the request until it ends or asks.
    pub async fn advance(&mut self) -> Step<T> {
        tokio::select! {
            biased;
            result = &mut self.running => Step::Ended(result),
            Some(inquiry) = self.inquiries.recv() => Step::Asked(inquiry),
        }
    }

    /// A kind of question that the request's plugin had, and the client does not take.
    pub fn missed(&self) -> Option<QuestionKind> {
        self.conversation.missed.get().copied()
    }
}

impl Window {
    /// Whether this request's client takes a kind of question.
    pub fn can_ask(&self, kind: QuestionKind) -> bool {
        let conversation = self.caller.conversation.as_ref();
        conversation.is_some_and(|conversation| conversation.kinds.contains(&kind))
    }

    /// Signals when this request, or a call within it, starts and stops waiting for an answer.
    pub fn waiting(&self) -> Option<Waiting> {
        Some(self.caller.conversation.as_ref()?.waiting())
    }
}

impl RequestContext {
    /// Asks the client, and returns one answer for each question.
    pub async fn ask(&self, asker: Asker, questions: Questions) -> Answers {
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        self.inquire(asker, questions)?.wait().await
    }

    pub(crate) fn inquire(
        &self,
        asker: Asker,
        questions: Questions,
    ) -> Result<PendingAnswers, NoAnswer> {
        let caller = &self.window.caller;
        let mut kinds = questions.iter().map(|(_, question)| question.kind());
        if let Some(kind) = kinds.find(|kind| !self.window.can_ask(*kind)) {
            let is_outermost = asker == Asker::Plugin && caller.depth == 0;
            if let Some(conversation) = caller.conversation.as_ref().filter(|_| is_outermost) {
                conversation.missed.get_or_init(|| kind);
            }
            return Err(NoAnswer::Unable(kind));
        }
        let conversation =
            caller.conversation.as_ref().ok_or(NoAnswer::Unable(QuestionKind::Form))?;
        let seconds = self.config().daemon().answer_timeout_seconds.get();
        let (timeout, open) = (Duration::from_secs(seconds.into()), self.workspace().local());
        conversation.inquire(asker, questions, caller.depth, timeout, &open)
    }
}
