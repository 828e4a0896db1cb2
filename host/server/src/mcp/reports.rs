//! Passing on a running call's progress and log, to a client that has asked for them.
#![expect(deprecated, reason = "2026-07-28 deprecates logging, and still has it")]

use rmcp::RoleServer;
use rmcp::model::{LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam};
use rmcp::service::RequestContext;
use tokio::sync::mpsc;
use toolbay_workspace::{Level, Report, Window};

pub(super) type LogLevel = LoggingLevel;

/// How far a client may fall behind.
const KEPT: usize = 256;

/// Every report that is passed on comes before the result.
pub(super) async fn relaying<T>(
    context: &RequestContext<RoleServer>,
    of_session: Option<LogLevel>,
    window: &Window,
    call: impl AsyncFnOnce(&Window) -> T,
) -> T {
    let (token, least) =
        (context.meta.get_progress_token(), context.meta.log_level().or(of_session));
    if token.is_none() && least.is_none() {
        return call(window).await;
    }
    let (reporter, mut reports) = mpsc::channel(KEPT);
    let window = window.reporting(reporter);
    let mut last = f64::NEG_INFINITY;
    let mut pass_on = async |report| match report {
        // MCP has progress grow with each notification.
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
            if least.is_some_and(|least| level as u8 >= least as u8) {
                let line =
                    LoggingMessageNotificationParam::new(level, message.into()).with_logger(module);
                let _ = context.peer.notify_logging_message(line).await;
            }
        }
    };
    let mut call = std::pin::pin!(call(&window));
    let result = loop {
        tokio::select! {
            result = &mut call => break result,
            Some(report) = reports.recv() => pass_on(report).await,
        }
    };
    reports.close();
    while let Some(report) = reports.recv().await {
        pass_on(report).await;
    }
    result
}
