//! What all workspaces share: the cache of answers, the rate limit, and the windows that have opted
//! out.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;
use toolbay_os::{Environment, KeyedMutex, blocking};
use toolbay_policy::{Places, WorkspacePolicy};
use toolbay_store::{Store, Telemetry};
use toolbay_types::OpenWindows;

use crate::chain::{Chain, Link};
use crate::error::{ModelError, ProviderError};
use crate::opt_outs::{OptOuts, is_disabled_by};
use crate::question::{Answer, Question};
use crate::rate::Rate;

const KEPT_ANSWERS: usize = 5000;
/// How long a question that every provider failed on is not asked again.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(600);

/// The language models of one toolbay home.
pub struct Models {
    /// Answers by their question's digest, so that no input is paid for twice.
    answers: PathBuf,
    scratch: PathBuf,
    rate: Rate,
    opt_outs: OptOuts,
    /// By digest: a second worktree asks the same at the same time.
    in_flight: KeyedMutex<String>,
    /// By the digests of the question and the chain.
    failures: Mutex<HashMap<(String, String), (Instant, ModelError)>>,
    telemetry: Arc<Telemetry>,
}

impl Models {
    /// This blocks.
    pub fn open(places: &Places, telemetry: Arc<Telemetry>) -> Arc<Self> {
        Arc::new(Self {
            answers: places.cache.join("summaries-v1"),
            scratch: places.cache.join("scratch"),
            rate: Rate::default(),
            opt_outs: OptOuts::open(places),
            in_flight: KeyedMutex::new(),
            failures: Mutex::default(),
            telemetry,
        })
    }

    /// Remembers whether an IDE's window, which runs in `process`, has switched AI off. This
    /// blocks.
    pub fn note_ide_window(&self, workspace: String, environment: &Environment, process: u32) {
        self.opt_outs.note(workspace, environment, process);
    }

    /// The providers for a window with this environment, or why AI is off. This blocks.
    pub fn chain(
        &self,
        policy: &WorkspacePolicy,
        environment: &Environment,
        windows: &OpenWindows,
    ) -> Result<Chain, ModelError> {
        self.check_not_switched_off(policy, environment, windows)?;
        Chain::of(policy, environment)
    }

    /// Fails where the user wants nothing sent to any model. This blocks.
    pub fn check_not_switched_off(
        &self,
        policy: &WorkspacePolicy,
        environment: &Environment,
        windows: &OpenWindows,
    ) -> Result<(), ModelError> {
        if !policy.allows_ai() {
            return Err(ModelError::OffInConfiguration);
        }
        if is_disabled_by(environment) || self.opt_outs.applies_to(windows) {
            return Err(ModelError::OffInWindow);
        }
        Ok(())
    }

    /// The answer that a model has given before.
    pub async fn known_answer(self: &Arc<Self>, question: &Arc<Question>) -> Option<Answer> {
        let (models, question) = (self.clone(), question.clone());
        blocking(move || models.store(&question).1).await
    }

    /// Why this chain had no answer a short while ago.
    pub fn recent_failure(&self, question: &Question, chain: &Chain) -> Option<ModelError> {
        let mut failures = self.failures.lock();
        failures.retain(|_, (when, _)| when.elapsed() < REST_AFTER_FAILURE);
        failures.get(&(question.digest.clone(), chain.digest())).map(|(_, error)| error.clone())
    }

    /// Counts a call against the rate limit, or says when to try again.
    pub fn count_call(&self, workspace: &str, chain: &Chain) -> Result<(), Instant> {
        self.rate.take(workspace, chain.calls_per_minute)
    }

    /// Asks one provider after another, each only if `may_send` still says so. The caller has
    /// counted the call.
    pub async fn ask<MaySend: Future<Output = bool>>(
        self: &Arc<Self>,
        workspace: &str,
        chain: &Chain,
        question: &Arc<Question>,
        may_send: impl Fn() -> MaySend,
    ) -> Result<Answer, ModelError> {
        let _guard = self.in_flight.lock(question.digest.clone()).await;
        if let Some(answer) = self.known_answer(question).await {
            return Ok(answer);
        }
        let mut failures = Vec::new();
        for link in &chain.links {
            if !may_send().await {
                return Err(ModelError::Withdrawn);
            }
            match self.ask_provider(workspace, link, chain.timeout, question).await {
                Ok(answer) => return Ok(answer),
                Err(error) => failures.push((link.name().to_owned(), error)),
            }
        }
        let (key, error) =
            ((question.digest.clone(), chain.digest()), ModelError::NoAnswer(failures.into()));
        self.failures.lock().insert(key, (Instant::now(), error.clone()));
        Err(error)
    }

    /// Logs the attempt, and keeps the answer.
    async fn ask_provider(
        self: &Arc<Self>,
        workspace: &str,
        link: &Link,
        timeout: Duration,
        question: &Arc<Question>,
    ) -> Result<Answer, ProviderError> {
        let started = Instant::now();
        let result = link.ask(question, timeout, &self.scratch).await;
        let details = json!({
            "subject": question.subject,
            "provider": link.name(),
            "outcome": result.as_ref().map_or_else(ToString::to_string, |_| "ok".into()),
            "ms": started.elapsed().as_millis(),
        });
        let (models, workspace, question) = (self.clone(), workspace.to_owned(), question.clone());
        blocking(move || {
            models.telemetry.record("model_call", &workspace, details);
            result.inspect(|answer| models.keep(&question, answer))
        })
        .await
    }

    fn store(&self, question: &Question) -> (Store<Answer>, Option<Answer>) {
        Store::open(self.answers.join(format!("{}.json", question.digest)))
    }

    /// This blocks.
    fn keep(&self, question: &Question, answer: &Answer) {
        self.store(question).0.save_or_log(answer);
        let mut files: Vec<_> =
            fs::read_dir(&self.answers).into_iter().flatten().flatten().collect();
        if files.len() > KEPT_ANSWERS {
            files.sort_by_cached_key(|file| std::cmp::Reverse(toolbay_os::age(file)));
            files.iter().take(KEPT_ANSWERS / 10).for_each(|file| _ = fs::remove_file(file.path()));
        }
    }
}
