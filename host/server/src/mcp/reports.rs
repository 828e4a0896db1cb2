//! Forwarding a running call's progress and log, to a client that has asked for them.
#![expect(deprecated, reason = "2026-07-28 deprecates logging, and still has it")]

use rmcp::RoleServer;
use rmcp::model::{LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam};
use rmcp::service::RequestContext;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::Window;
use toolbay_types::{Level, Report};

pub(super) type LogLevel = LoggingLevel;

/// How many reports are queued for a slow client.
const MAX_QUEUED_REPORTS: usize = 256;

/// Runs a call and forwards its reports. All of them are sent before the result is returned.
pub(super) async fn forward_during<T>(
    context: &RequestContext<RoleServer>,
    session_level: Option<LogLevel>,
    window: &Window,
    call: impl AsyncFnOnce(&Window) -> T,
) -> T {
    let (token, min_level) =
        (context.meta.get_progress_token(), context.meta.log_level().or(session_level));
    if token.is_none() && min_level.is_none() {
        return call(window).await;
    }
    let (reporter, mut reports) = mpsc::channel(MAX_QUEUED_REPORTS);
    let window = window.reporting(reporter);
    let mut last = f64::NEG_INFINITY;
    let mut forward = async |report| match report {
        // MCP requires progress to increase with each notification.
        Report::Progress { done, total, message } => {
            if let Some(token) = token.clone().filter(|_| done > last && done.is_finite()) {
                last = done;
                let mut progress = ProgressNotificationParam::new(token, done);
                (progress.total, progress.message) = (total, message);
                let _ = context.peer.notify_progress(progress).await;
            }
        }
        Report::Log { module, level, message } => {
            let level = match level {
                Level::Debug => LoggingLevel::Debug,
                Level::Info => LoggingLevel::Info,
                Level::Warn => LoggingLevel::Warning,
                Level::Error => LoggingLevel::Error,
            };
            if min_level.is_some_and(|min_level| level as u8 >= min_level as u8) {
                let line =
                    LoggingMessageNotificationParam::new(level, message.into()).with_logger(module);
                let _ = context.peer.notify_logging_message(line).await;
            }
        }
    };
    // Side by side: a client that does not read must not stall a call that holds a lock.
    let has_ended = CancellationToken::new();
    let running = async {
        let _ended = has_ended.drop_guard_ref();
        call(&window).await
    };
    let forwarding = async {
        while let Some(Some(report)) = has_ended.run_until_cancelled(reports.recv()).await {
            forward(report).await;
        }
        reports.close();
        while let Some(report) = reports.recv().await {
            forward(report).await;
        }
    };
    tokio::join!(running, forwarding).0
}
