//! Passing on what a running call reports, to a client that has asked for it.

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc;
use toolbay_workspace::{Report, Window};

/// How far a client may fall behind.
const KEPT: usize = 256;

/// Every report that is passed on comes before the result.
pub(super) async fn relaying<T>(
    context: &RequestContext<RoleServer>,
    window: &Window,
    call: impl AsyncFnOnce(&Window) -> T,
) -> T {
    let Some(token) = context.meta.get_progress_token() else {
        return call(window).await;
    };
    let (reporter, mut reports) = mpsc::channel(KEPT);
    let window = window.reporting(reporter);
    let mut last = f64::NEG_INFINITY;
    let mut pass_on = async |Report::Progress { done, total, message }| {
        // MCP has progress grow with each notification.
        if done > last && done.is_finite() {
            last = done;
            let mut progress = ProgressNotificationParam::new(token.clone(), done);
            (progress.total, progress.message) = (total, message);
            let _ = context.peer.notify_progress(progress).await;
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
