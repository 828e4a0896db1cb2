//! What a server sends by itself: progress, log lines, changes, and questions.
#![expect(deprecated, reason = "servers still use roots, sampling and logging")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rmcp::model::{
    ClientConfig, ClientResult, CustomResult, ErrorCode, LoggingLevel, ProgressToken, RequestId,
    ServerNotification, ServerRequest,
};
use rmcp::service::{InboundStreamOrigin, NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleClient, Service};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use toolbay_types::{Level, Report, Reporter};

use crate::log::Log;

/// The way from a server to one call that is under way.
pub(crate) struct CallLink {
    pub reporter: Option<Reporter>,
    /// Whether its client takes any question.
    pub can_ask: bool,
    pub is_asking: AtomicBool,
    pub questions: mpsc::Sender<ServerQuestion>,
    pub last_progress: Mutex<Instant>,
}

/// A request of a server before 2026-07-28.
pub(crate) struct ServerQuestion {
    /// Its method and its parameters.
    pub request: Value,
    pub answer: oneshot::Sender<Result<Value, String>>,
}

type SentCall = (RequestId, Option<ProgressToken>, Weak<CallLink>);

pub(crate) struct Inbound {
    pub log: Arc<Log>,
    /// The answer to `roots/list`.
    pub roots: Value,
    /// Cancelled when the server can no longer be heard.
    pub closed: CancellationToken,
    /// Set when one of its lists has changed.
    pub is_outdated: AtomicBool,
    pub outdated: Notify,
    /// When the first request went out after its last message.
    pub silent_since: Mutex<Option<Instant>>,
    on_resource_updated: Box<dyn Fn(&str) + Send + Sync>,
    /// The oldest first.
    calls: Mutex<Vec<SentCall>>,
}

impl Inbound {
    pub fn new(
        log: Arc<Log>,
        roots: Value,
        on_resource_updated: impl Fn(&str) + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            log,
            roots,
            closed: CancellationToken::new(),
            is_outdated: AtomicBool::new(false),
            outdated: Notify::new(),
            silent_since: Mutex::default(),
            on_resource_updated: Box::new(on_resource_updated),
            calls: Mutex::default(),
        })
    }

    pub(super) fn register(
        &self,
        id: RequestId,
        token: Option<ProgressToken>,
        link: Weak<CallLink>,
    ) {
        let mut calls = self.calls.lock();
        calls.retain(|(.., link)| link.strong_count() > 0);
        calls.push((id, token, link));
    }

    pub(super) fn hear(&self, notification: &ServerNotification) {
        match notification {
            ServerNotification::ProgressNotification(progress) => {
                let (progress, calls) = (&progress.params, self.calls.lock());
                let mut calls = calls.iter();
                let call =
                    calls.find(|(_, token, _)| token.as_ref() == Some(&progress.progress_token));
                let Some(link) = call.and_then(|(.., link)| link.upgrade()) else { return };
                *link.last_progress.lock() = Instant::now();
                let message = progress.message.as_deref().map(|message| self.shortened(message));
                link.report(Report::Progress {
                    done: progress.progress,
                    total: progress.total,
                    message,
                });
            }
            ServerNotification::LoggingMessageNotification(line) => {
                let data = &line.params.data;
                let text = data.as_str().map_or_else(|| data.to_string(), str::to_owned);
                self.log.add(&text);
                let level = match line.params.level {
                    LoggingLevel::Debug => Level::Debug,
                    LoggingLevel::Info | LoggingLevel::Notice => Level::Info,
                    LoggingLevel::Warning => Level::Warn,
                    _ => Level::Error,
                };
                if let Some(link) =
                    self.calls.lock().iter().rev().find_map(|(.., link)| link.upgrade())
                {
                    let (module, message) = (self.log.server.clone(), self.shortened(&text));
                    link.report(Report::Log { module, level, message });
                }
            }
            ServerNotification::ResourceUpdatedNotification(update) => {
                (self.on_resource_updated)(&update.params.uri);
            }
            ServerNotification::ToolListChangedNotification(_)
            | ServerNotification::PromptListChangedNotification(_)
            | ServerNotification::ResourceListChangedNotification(_) => {
                self.is_outdated.store(true, Ordering::Relaxed);
                self.outdated.notify_one();
            }
            _ => {}
        }
    }

    fn shortened(&self, message: &str) -> String {
        let mut message = message.to_owned();
        self.log.secrets.conceal(&mut message);
        message.chars().take(2000).collect()
    }

    /// On stdio, a question does not say which call it is about. The best guess is the latest call
    /// that is not asking already. All calls are of one workspace, so a wrong guess leaks nothing.
    fn call_for(&self, origin: Option<&InboundStreamOrigin>) -> Option<Arc<CallLink>> {
        let calls = self.calls.lock();
        let open = calls.iter().filter_map(|(id, _, link)| Some((id, link.upgrade()?)));
        let fit = |(id, link): &(&RequestId, Arc<CallLink>)| {
            let is_origin =
                matches!(origin, Some(InboundStreamOrigin::OutboundRequest(of)) if of == *id);
            (is_origin, link.can_ask, !link.is_asking.load(Ordering::Relaxed))
        };
        let (_, link) = open.max_by_key(fit)?;
        link.is_asking.store(true, Ordering::Relaxed);
        Some(link)
    }
}

impl CallLink {
    fn report(&self, report: Report) {
        // What a slow client has no room for is dropped.
        let _ = self.reporter.as_ref().map(|reporter| reporter.try_send(report));
    }
}

/// Answers a server's requests.
pub(super) struct Handler {
    pub inbound: Arc<Inbound>,
    pub info: ClientConfig,
}

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let refused = |message: String| ErrorData::invalid_request(message, None);
        let result = match request {
            ServerRequest::PingRequest(_) => json!({}),
            ServerRequest::ListRootsRequest(_) => self.inbound.roots.clone(),
            ServerRequest::ElicitRequest(_) | ServerRequest::CreateMessageRequest(_) => {
                let (answer, answered) = oneshot::channel();
                if let Some(link) = self.inbound.call_for(context.extensions.get()) {
                    let _ =
                        link.questions.try_send(ServerQuestion { request: json!(request), answer });
                } else {
                    drop(answer);
                }
                let nobody =
                    |_| refused("No call is under way whose client could be asked.".into());
                answered.await.map_err(nobody)?.map_err(refused)?
            }
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None)),
        };
        Ok(ClientResult::CustomResult(CustomResult(result)))
    }

    /// The tap has heard them all, in their order.
    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        self.info.clone()
    }
}
