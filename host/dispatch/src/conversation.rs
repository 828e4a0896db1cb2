//! Carrying a running call's questions to whoever serves its client, and the answers back.
//!
//! A call that waits for an answer is a future that nobody polls. The server may thus keep it
//! between two requests, and the call goes on from where it stood.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio::time::Instant;
use toolbay_types::question::{Answer, NoAnswer, QuestionKind, Questions, Waiting};

use crate::context::RequestContext;
use crate::window::Window;

/// For each workspace.
const MAX_OPEN_QUESTIONS: usize = 128;

pub(crate) type Answers = Result<Vec<Answer>, NoAnswer>;

/// The way from one request, and all that it calls, to its client.
pub struct Conversation {
    kinds: Vec<QuestionKind>,
    inquiries: mpsc::UnboundedSender<Inquiry>,
    waiting: watch::Sender<Option<u8>>,
    /// What the request's own plugin asked for, and the client does not take.
    missed: OnceLock<QuestionKind>,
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

struct OpenQuestions(Arc<Semaphore>);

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
        let (sender, inquiries) = mpsc::unbounded_channel();
        let conversation = Arc::new(Conversation {
            kinds,
            inquiries: sender,
            waiting: watch::Sender::new(None),
            missed: OnceLock::new(),
        });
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

impl Window {
    /// Whether this request's client takes a kind of question.
    pub fn can_ask(&self, kind: QuestionKind) -> bool {
        let conversation = self.caller.conversation.as_ref();
        conversation.is_some_and(|conversation| conversation.kinds.contains(&kind))
    }

    /// Signals when this request, or a call within it, starts and stops waiting for an answer.
    pub fn waiting(&self) -> Option<Waiting> {
        Some(self.caller.conversation.as_ref()?.waiting.subscribe())
    }
}

impl RequestContext {
    /// Asks the client, and returns one answer for each question.
    pub async fn ask(&self, asker: Asker, questions: Questions) -> Answers {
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
        let (answers, pending) = oneshot::channel();
        let Some(conversation) = caller.conversation.as_ref().filter(|_| !questions.is_empty())
        else {
            let _ = answers.send(Ok(Vec::new()));
            return Ok(PendingAnswers(pending));
        };
        let permit = self.workspace().local::<OpenQuestions>().0.clone().try_acquire_owned();
        let permit = permit.map_err(|_| NoAnswer::TooMany(MAX_OPEN_QUESTIONS))?;
        let timeout =
            Duration::from_secs(self.config().daemon().answer_timeout_seconds.get().into());

        conversation.waiting.send_replace(Some(caller.depth + u8::from(asker == Asker::Plugin)));
        let _open = OpenQuestion { waiting: conversation.waiting.clone(), _permit: permit };
        let inquiry =
            Inquiry { questions, asker, asked_at: Instant::now(), timeout, answers, _open };
        let _ = conversation.inquiries.send(inquiry);
        Ok(PendingAnswers(pending))
    }
}
