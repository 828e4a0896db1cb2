//! Forwarding a running call's progress and log, to a client that has asked for them.
#![expect(deprecated, reason = "2026-07-28 deprecates logging, and still has it")]

use rmcp::model::{
    LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam, ProgressToken,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::Window;
use toolbay_types::{Level, Report};

pub(super) type LogLevel = LoggingLevel;
pub(super) type Reports = mpsc::Receiver<Report>;

/// How many reports are queued for a slow client.
const MAX_QUEUED_REPORTS: usize = 256;

/// Sends the reports that one request has asked for.
pub(super) struct Forwarder<'a> {
    peer: &'a Peer<RoleServer>,
    token: Option<ProgressToken>,
    min_level: Option<LogLevel>,
    last_progress: f64,
}

impl<'a> Forwarder<'a> {
    pub fn new(context: &'a RequestContext<RoleServer>, session_level: Option<LogLevel>) -> Self {
        Self {
            peer: &context.peer,
            token: context.meta.get_progress_token(),
            min_level: context.meta.log_level().or(session_level),
            last_progress: f64::NEG_INFINITY,
        }
    }

    /// The window for the request's call, and its reports if the client wants any.
    pub fn attach(&self, window: Window) -> (Window, Option<Reports>) {
        if self.token.is_none() && self.min_level.is_none() {
            return (window, None);
        }
        let (reporter, reports) = mpsc::channel(MAX_QUEUED_REPORTS);
        (window.reporting(reporter), Some(reports))
    }

    /// Runs a call and forwards its reports. All of them are sent before its output is returned.
    pub async fn during<T>(
        &mut self,
        reports: &mut Option<Reports>,
        call: impl Future<Output = T>,
    ) -> T {
        let Some(reports) = reports else { return call.await };
        // Side by side: a client that does not read must not stall a call that holds a lock.
        let has_ended = CancellationToken::new();
        let running = async {
            let _ended = has_ended.drop_guard_ref();
            call.await
        };
        let forwarding = async {
            while let Some(Some(report)) = has_ended.run_until_cancelled(reports.recv()).await {
                self.forward(report).await;
            }
            for _ in 0..reports.len() {
                let Ok(report) = reports.try_recv() else { break };
                self.forward(report).await;
            }
        };
        tokio::join!(running, Box::pin(forwarding)).0
    }

    async fn forward(&mut self, report: Report) {
        match report {
            Report::Progress { done, total, message } => {
                // MCP requires progress to increase with each notification.
                let has_grown = done > self.last_progress && done.is_finite();
                if let Some(token) = self.token.clone().filter(|_| has_grown) {
                    self.last_progress = done;
                    let mut progress = ProgressNotificationParam::new(token, done);
                    (progress.total, progress.message) = (total, message);
                    let _ = self.peer.notify_progress(progress).await;
                }
            }
            Report::Log { module, level, message } => {
                let level = match level {
                    Level::Debug => LoggingLevel::Debug,
                    Level::Info => LoggingLevel::Info,
                    Level::Warn => LoggingLevel::Warning,
                    Level::Error => LoggingLevel::Error,
                };
                if self.min_level.is_some_and(|min_level| level as u8 >= min_level as u8) {
                    let line = LoggingMessageNotificationParam::new(level, message.into());
                    let _ = self.peer.notify_logging_message(line.with_logger(module)).await;
                }
            }
        }
    }
}
