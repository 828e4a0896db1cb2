//! A request to a server that the gate has allowed: its start, its deadline, its questions, its result.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};
use toolbay_dispatch::{Failure, Outcome, Output, RequestContext};
use toolbay_os::detect_wait;
use toolbay_policy::{Endpoint, Permit, Rights};
use toolbay_types::question::QuestionKind;

use crate::catalog::ToolDefinition;
use crate::error::Cause;
use crate::mcp::{CallLink, ServerQuestion};
use crate::pool::{Lease, Pool};
use crate::questions::Relay;
use crate::services::Services;
use crate::uris;

/// Progress puts a call's deadline off, but not beyond this.
const MAX_DURATION: Duration = Duration::from_hours(1);
const MAX_ROUNDS: usize = 50;
/// Between two rounds in which a server has asked nothing.
const POLL_PAUSE: Duration = Duration::from_millis(100);

/// How the system's error for a write to a read-only mount reads.
const READ_ONLY: &str = "read-only file system";

/// The text of a result that a server marks as an error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct ToolError(String);

#[derive(Debug, thiserror::Error)]
#[error("{0} is no longer a server in the configuration.")]
pub(crate) struct Removed(pub String);

/// A request that has a running instance, and was allowed after its last wait.
pub(crate) struct Call<'a> {
    services: &'a Services,
    pub instance: Lease,
    context: RequestContext,
    rights: Rights,
}

impl<'a> Call<'a> {
    /// Starts the server if it does not run. With `tool`, it must offer that as it was approved.
    pub async fn begin(
        services: &'a Services,
        pool: &Pool,
        mut context: RequestContext,
        permit: Permit,
        tool: Option<&ToolDefinition>,
    ) -> Result<Self, Failure> {
        let mut rights = permit.redeem();
        let server = rights.action().module.clone();
        let (mut lease, mut offer) = (None::<Lease>, None);
        loop {
            context
                .config()
                .server(&server)
                .ok_or_else(|| Failure::error(Removed(server.clone())))?;
            let held = lease.take();
            match pool.running(&context, &server) {
                None => pool.start(&context, &rights).await?,
                Some(instance) => {
                    // A server that keeps announcing changes is asked once for each call.
                    let is_checked = held.is_some_and(|held| std::ptr::eq(&*held, &*instance));
                    let mut has_waited = false;
                    if !is_checked {
                        let check = async {
                            match instance.is_deaf().await {
                                true => Err(Cause::Deaf),
                                false => instance.current_offer(services).await,
                            }
                        };
                        let current;
                        (current, has_waited) = detect_wait(check).await;
                        offer = Some(match current {
                            Ok(current) => current,
                            Err(cause) => return Err(instance.failure(cause).await.into()),
                        });
                    }
                    let offered = offer.iter().flat_map(|offer| &offer.tools);
                    if tool.is_some_and(|tool| !offered.into_iter().any(|it| it.is_same_as(tool))) {
                        let cause = Cause::Withheld(rights.action().name.clone());
                        return Err(instance.log.error(cause).into());
                    }
                    if !has_waited {
                        return Ok(Self { services, instance, context, rights });
                    }
                    lease = Some(instance);
                }
            }
            let (renewed, permit) = services.gate.renew(&context.window, &rights).await?;
            (context, rights) = (renewed, permit.redeem());
        }
    }

    pub async fn call_tool(&self, name: &str, arguments: Value) -> Result<Output, Failure> {
        let (log, refusals) = (&self.instance.log, self.instance.log.refusals());
        let params =
            Map::from_iter([("name".into(), name.into()), ("arguments".into(), arguments)]);
        let explain = |failure| self.explain(failure, log.refusal_after(refusals));
        let mut result = self.request("tools/call", params.into()).await.map_err(explain)?;
        let mut blocks = match result.get_mut("content").map(Value::take) {
            Some(Value::Array(blocks)) => blocks,
            _ => Vec::new(),
        };
        let structured =
            result.get_mut("structuredContent").map(Value::take).filter(|it| !it.is_null());
        if result["isError"] == true {
            let texts: Vec<&str> =
                blocks.iter().filter_map(|block| block["text"].as_str()).collect();
            let text = Some(texts.join("\n")).filter(|text| !text.is_empty());
            let text = text.or(structured.map(|it| it.to_string()));
            let text = text.unwrap_or(format!("{name} has failed."));
            return Err(explain(Failure::error(ToolError(text))));
        }
        blocks.iter_mut().for_each(|block| uris::rewrite_in(block, &log.server));
        Ok(match structured {
            Some(object @ Value::Object(_)) if blocks.is_empty() => Output::Object(object),
            Some(object @ Value::Object(_)) => {
                Output::BlocksAndObject(json!(blocks).to_string(), object)
            }
            // Before 2026-07-28, a client takes only an object.
            Some(other) if blocks.is_empty() => Output::Text(other.to_string()),
            _ => Output::Blocks(Value::from(blocks).to_string()),
        })
    }

    /// Adds what the server's confinement may have to do with its error.
    fn explain(&self, failure: Failure, refusal: Option<String>) -> Failure {
        let is_confined =
            matches!(&self.instance.settings.endpoint, Endpoint::Local(server) if server.confine);
        let is_read_only = || failure.to_string().to_lowercase().contains(READ_ONLY);
        match refusal {
            _ if failure.outcome() != Outcome::Error => failure,
            Some(refusal) => failure
                .with_outcome(Outcome::Capability)
                .with_notes([format!("During this call, toolbay has noted: {refusal}")]),
            // The kernel refuses such a write by itself, so the log has nothing.
            None if is_confined && is_read_only() => failure.with_notes([format!(
                "The server is confined, and can write only to its private folder and to the folders of its write grant. \
                 The user can grant it the folder, or point it at ${{privateFolder}} under [servers.{}].",
                self.instance.log.server
            )]),
            None => failure,
        }
    }

    /// Sends a request, and on 2026-07-28 sends it again with the answers for as long as it has questions.
    pub async fn request(&self, method: &str, mut params: Value) -> Result<Value, Failure> {
        for _ in 0..MAX_ROUNDS {
            let mut result = match self.round(method, &params).await {
                Ok(result) if result.is_object() => result,
                Ok(_) => return Err(self.failure(Cause::unusable("it is not an object")).await),
                Err(cause) => return Err(self.failure(cause).await),
            };
            self.instance.note_result();
            // A local server holds its secrets itself, and may be asked for them.
            if matches!(self.instance.settings.endpoint, Endpoint::Remote(_)) {
                self.instance.log.secrets.conceal_in(&mut result);
            }
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            let requests = result["inputRequests"].as_object().cloned().unwrap_or_default();
            if requests.is_empty() {
                sleep(POLL_PAUSE).await;
            }
            params["inputResponses"] = self.relay().answer(requests).await?.into();
            params["requestState"] = result["requestState"].take();
        }
        Err(self
            .failure(Cause::unusable(format!("it has asked more than {MAX_ROUNDS} times")))
            .await)
    }

    async fn round(&self, method: &str, params: &Value) -> Result<Value, Cause> {
        let (window, timeout) = (&self.context.window, self.instance.settings.timeout);
        let (questions, mut asked) = mpsc::channel(8);
        let link = Arc::new(CallLink {
            reporter: window.caller.reporter.clone(),
            can_ask: window.can_ask(QuestionKind::Form) || window.can_ask(QuestionKind::Model),
            is_asking: false.into(),
            questions,
            last_progress: Instant::now().into(),
        });
        let latest = Instant::now() + MAX_DURATION;
        let deadline = || latest.min(*link.last_progress.lock() + timeout);
        let mut pending = self.instance.connection.send(method, params, Some(&link)).await?;
        let mut questions_left = MAX_ROUNDS;
        loop {
            tokio::select! {
                biased;
                result = pending.result() => return result,
                Some(ServerQuestion { request, answer }) = asked.recv() => {
                    let too_many = || Cause::unusable(format!("it has asked more than {MAX_ROUNDS} times"));
                    questions_left = questions_left.checked_sub(1).ok_or_else(too_many)?;
                    let results = self.relay().answer(Map::from_iter([("question".into(), request)])).await;
                    let _ = answer.send(results.map(|mut it| it["question"].take()).map_err(|it| it.to_string()));
                    link.is_asking.store(false, Ordering::Relaxed);
                    *link.last_progress.lock() = Instant::now();
                }
                () = sleep_until(deadline()) => {
                    if deadline() <= Instant::now() {
                        return Err(Cause::TimedOut(timeout));
                    }
                }
            }
        }
    }

    async fn failure(&self, cause: Cause) -> Failure {
        self.instance.failure(cause).await.into()
    }

    fn relay(&self) -> Relay<'_> {
        let Self { services, instance, context, rights } = self;
        Relay { services, instance, context, rights }
    }
}
