//! The model capability: which providers a workspace has, how often they are asked, and what they said.

mod chain;
mod gemini;
mod http;
mod opt_outs;
mod question;
mod rate;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;
use toolbay_os::KeyedMutex;
use toolbay_policy::Places;
use toolbay_store::Store;
use toolbay_types::{Snippet, Summarizer};

use self::opt_outs::OptOuts;
use self::rate::Rate;
use crate::dispatch::Scene;
use crate::{Host, Workspace, blocking};

pub(crate) use self::chain::Chain;
pub(crate) use self::question::{Answer, Question};

const KEPT_ANSWERS: usize = 5000;
/// How long a question that every provider failed on is left alone.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(600);

/// What all workspaces share.
pub(crate) struct Models {
    /// Answers by their question's digest, so that no input is paid for twice.
    answers: PathBuf,
    scratch: PathBuf,
    pub rate: Rate,
    pub opt_outs: OptOuts,
    /// By digest: a second worktree asks the same at the same time.
    in_flight: KeyedMutex<String>,
    /// By the digests of the question and the chain.
    failures: Mutex<HashMap<(String, String), (Instant, String)>>,
}

impl Models {
    pub fn new(places: &Places) -> Self {
        Self {
            answers: places.cache.join("summaries-v1"),
            scratch: places.cache.join("scratch"),
            rate: Rate::default(),
            opt_outs: OptOuts::open(places),
            in_flight: KeyedMutex::new(),
            failures: Mutex::default(),
        }
    }

    fn store(&self, question: &Question) -> (Store<Answer>, Option<Answer>) {
        Store::open(self.answers.join(format!("{}.json", question.digest)))
    }

    pub fn known_answer(&self, question: &Question) -> Option<Answer> {
        self.store(question).1
    }

    /// Why this chain had no answer a short while ago.
    pub fn recent_failure(&self, question: &Question, chain: &Chain) -> Option<String> {
        let mut failures = self.failures.lock();
        failures.retain(|_, (when, _)| when.elapsed() < REST_AFTER_FAILURE);
        failures.get(&(question.digest.clone(), chain.digest())).map(|(_, why)| why.clone())
    }

    /// This blocks.
    fn keep(&self, question: &Question, answer: &Answer) {
        self.store(question).0.save_or_log(answer);
        let mut files: Vec<_> =
            fs::read_dir(&self.answers).into_iter().flatten().flatten().collect();
        if files.len() > KEPT_ANSWERS {
            files.sort_by_cached_key(|file| file.metadata().and_then(|file| file.modified()).ok());
            files.iter().take(KEPT_ANSWERS / 10).for_each(|file| _ = fs::remove_file(file.path()));
        }
    }
}

impl Host {
    /// Asks one provider after another, each only if `may_send` still says so. The caller minds the rate.
    pub(crate) async fn ask_model<MaySend: Future<Output = bool>>(
        self: &Arc<Self>,
        workspace: &Workspace,
        chain: &Chain,
        question: &Arc<Question>,
        may_send: impl Fn() -> MaySend,
    ) -> Result<Answer, String> {
        let _turn = self.models.in_flight.lock(question.digest.clone()).await;
        if let Some(answer) = self.models.known_answer(question) {
            return Ok(answer);
        }
        let mut failures = Vec::new();
        for link in &chain.links {
            if !may_send().await {
                return Err("The persona or the AI settings have changed.".into());
            }
            let started = Instant::now();
            let result = link.ask(question, chain.timeout, &self.models.scratch).await;
            let outcome = result.as_ref().map_or_else(String::as_str, |_| "ok");
            let details = json!({ "subject": question.subject, "provider": link.name(), "outcome": outcome, "ms": started.elapsed().as_millis() });
            self.telemetry.record("model_call", &workspace.name(), details);
            match result {
                Ok(answer) => {
                    let (host, question, kept) = (self.clone(), question.clone(), answer.clone());
                    blocking(move || host.models.keep(&question, &kept)).await;
                    return Ok(answer);
                }
                Err(why) => failures.push(format!("{}: {why}", link.name())),
            }
        }
        let why = format!("No model answered ({}).", failures.join("; "));
        self.models
            .failures
            .lock()
            .insert((question.digest.clone(), chain.digest()), (Instant::now(), why.clone()));
        Err(why)
    }
}

/// A plugin's tool waits for its summary, with the settings of the window that called it.
struct ForToolCall {
    host: Arc<Host>,
    workspace: Arc<Workspace>,
    chain: Result<Chain, String>,
}

pub(crate) fn for_tool_call(scene: &Scene<'_>) -> Arc<dyn Summarizer> {
    let workspace = scene.window.workspace.clone();
    let chain = Chain::of(scene.host, &workspace, &scene.standing, &scene.window.environment);
    Arc::new(ForToolCall { host: scene.host.clone(), workspace, chain })
}

#[async_trait::async_trait]
impl Summarizer for ForToolCall {
    async fn summarize(
        &self,
        subject: String,
        snippets: Vec<Snippet>,
    ) -> Result<toolbay_types::Summary, toolbay_types::BoxError> {
        let answer: Result<_, String> = async move {
            let chain = self.chain.as_ref().map_err(String::clone)?;
            let question = Arc::new(Question::new(&subject, subject.clone(), snippets, None));
            if let Some(answer) = self.host.models.known_answer(&question) {
                return Ok(answer.into());
            }
            self.host.models.rate.take(chain.calls_per_minute).map_err(|free| {
                let seconds = free.saturating_duration_since(Instant::now()).as_secs() + 1;
                format!(
                    "The model's calls_per_minute under [ai] are used up. Try again in {seconds} s."
                )
            })?;
            let may_send = || async {
                let policy = self.host.snapshot().await.config.policy.clone();
                self.workspace.standing(&policy).allows_ai()
                    && !self.host.models.opt_outs.bind(&self.workspace)
            };
            self.host.ask_model(&self.workspace, chain, &question, may_send).await.map(Answer::into)
        }
        .await;
        Ok(answer?)
    }
}
