//! Carrying a running call's questions to whoever serves its client, and the answers back.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio::time::Instant;
use toolbay_types::question::{Answer, NoAnswer, QuestionKind, Questions, Waiting};

/// For each workspace.
const MAX_OPEN_QUESTIONS: usize = 128;

pub(crate) type Answers = Result<Vec<Answer>, NoAnswer>;

/// The way from one request, and all that it calls, to its client.
pub struct Conversation {
    pub(crate) kinds: Vec<QuestionKind>,
    inquiries: mpsc::UnboundedSender<Inquiry>,
    waiting: watch::Sender<Option<u8>>,
    /// What the request's own plugin asked for, and the client does not take.
    pub(crate) missed: OnceLock<QuestionKind>,
}

/// Who wants to know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// The gate, before a call starts.
    Gate,
    /// A plugin that is running.
    Plugin,
}

/// Questions that a call waits on.
pub struct Inquiry {
    /// Each is of a kind that the client takes.
    pub questions: Questions,
    /// Who asks them.
    pub asker: Asker,
    asked_at: Instant,
    timeout: Duration,
    answers: oneshot::Sender<Answers>,
    _open: OpenQuestion,
}

/// The other end of an [`Inquiry`].
pub(crate) struct PendingAnswers(oneshot::Receiver<Answers>);

/// Ends the wait when it is dropped.
struct OpenQuestion {
    waiting: watch::Sender<Option<u8>>,
    _permit: OwnedSemaphorePermit,
}

/// How many more questions a workspace may have open.
pub(crate) struct OpenQuestions(Arc<Semaphore>);

impl Conversation {
    /// With the receiver of its inquiries.
    pub(crate) fn new(kinds: Vec<QuestionKind>) -> (Arc<Self>, mpsc::UnboundedReceiver<Inquiry>) {
        let (inquiries, receiver) = mpsc::unbounded_channel();
        let (waiting, missed) = (watch::Sender::new(None), OnceLock::new());
        (Self { kinds, inquiries, waiting, missed }.into(), receiver)
    }

    pub(crate) fn waiting(&self) -> Waiting {
        self.waiting.subscribe()
    }

    /// `depth` is that of the call that asks.
    pub(crate) fn inquire(
        &self,
        asker: Asker,
        questions: Questions,
        depth: u8,
        timeout: Duration,
        open: &OpenQuestions,
    ) -> Result<PendingAnswers, NoAnswer> {
        let permit = open.0.clone().try_acquire_owned();
        let permit = permit.map_err(|_| NoAnswer::TooMany(MAX_OPEN_QUESTIONS))?;
        self.waiting.send_replace(Some(depth + u8::from(asker == Asker::Plugin)));
        let _open = OpenQuestion { waiting: self.waiting.clone(), _permit: permit };
        let (answers, pending) = oneshot::channel();
        let asked_at = Instant::now();
        let _ =
            self.inquiries.send(Inquiry { questions, asker, asked_at, timeout, answers, _open });
        Ok(PendingAnswers(pending))
    }
}

impl Inquiry {
    /// When the call stops waiting.
    pub fn deadline(&self) -> Instant {
        self.asked_at + self.timeout
    }

    /// Answers with what `asking` returns, one answer for each question, unless the deadline comes
    /// first. Says whether `asking` was in time.
    pub async fn answer_with(self, asking: impl Future<Output = Answers>) -> bool {
        let answers = tokio::time::timeout_at(self.deadline(), asking).await;
        let (is_in_time, timeout) = (answers.is_ok(), self.timeout);
        self.answer(answers.unwrap_or(Err(NoAnswer::TimedOut(timeout))));
        is_in_time
    }

    /// Lets the call go on, once it is advanced again.
    pub fn answer(self, answers: Answers) {
        let _ = self.answers.send(answers);
    }
}

impl PendingAnswers {
    pub async fn wait(&mut self) -> Answers {
        let answers = (&mut self.0).await;
        answers.unwrap_or_else(|_| Err(NoAnswer::Failed("the question was withdrawn.".into())))
    }

    /// Those that have come, and that nobody has waited for.
    pub fn take(&mut self) -> Option<Answers> {
        self.0.try_recv().ok()
    }
}

impl Default for OpenQuestions {
    fn default() -> Self {
        Self(Semaphore::new(MAX_OPEN_QUESTIONS).into())
    }
}

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        self.waiting.send_replace(None);
    }
}
