//! What every guest may do: learn its context, report progress, log, and emit events.

use std::sync::Arc;

use jiff::Timestamp;
use toolbay_os::{blocking, time_zone};
use toolbay_policy::Rights;
use toolbay_types::{Level, Report};

use crate::guest::Guest;

const MAX_LOG_LINES: u32 = 100;
const MAX_LOG_BYTES: usize = 2000;
const MAX_EVENTS: u32 = 10_000;
const MAX_EVENT_BYTES: usize = 64 << 10;

/// Something that a plugin tells clients.
#[derive(Debug, Clone)]
pub struct Event {
    /// Who may hear it.
    pub audience: Audience,
    /// What the guest claims is a JSON object.
    pub details: String,
    /// The URIs of the resources that have changed.
    pub resources: Vec<String>,
    /// Whether resources have come or gone.
    pub resource_list_changed: bool,
    /// The files that it is about. Only a persona that may see them all hears it.
    pub paths: Vec<String>,
}

/// Who may hear an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The windows of the calling workspace.
    Workspace,
    /// Every window that has the same shared data folder.
    SharedData,
}

/// An event, and where it is from.
#[derive(Debug)]
pub struct Emitted {
    /// The module of the plugin.
    pub module: String,
    /// Those of the call. They say whose data the event is about.
    pub rights: Arc<Rights>,
    /// As the guest gave it.
    pub event: Event,
}

impl Guest {
    /// The time in the window's zone, in RFC 3339.
    pub(crate) async fn local_time(&mut self) -> String {
        let environment =
            self.call.as_ref().map(|call| call.environment.clone()).unwrap_or_default();
        let zone = blocking(move || time_zone(&environment)).await;
        Timestamp::now().to_zoned_datetime(zone).strftime("%FT%T%:z").to_string()
    }

    pub(crate) fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>) {
        self.report(Report::Progress { done, total, message: message.map(cut) });
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.events = self.events.saturating_add(1);
        let names: usize =
            event.resources.iter().chain(&event.paths).map(|text| text.len() + 1).sum();
        let is_within_limits =
            self.events <= MAX_EVENTS && event.details.len() + names <= MAX_EVENT_BYTES;
        if let Some(call) = self.call.as_ref().filter(|_| is_within_limits) {
            (call.events)(Emitted { module: call.module.clone(), rights: call.rights(), event });
        }
    }

    pub(crate) fn log(&mut self, level: Level, message: String) {
        self.log_lines = self.log_lines.saturating_add(1);
        let Some(call) = self.call.as_ref().filter(|_| self.log_lines <= MAX_LOG_LINES) else {
            return;
        };
        // Quoted, so that a guest cannot forge a line of the daemon's.
        let (module, message) = (&call.module, cut(message));
        match level {
            Level::Debug => tracing::debug!(module, "{message:?}"),
            Level::Info => tracing::info!(module, "{message:?}"),
            Level::Warn => tracing::warn!(module, "{message:?}"),
            Level::Error => tracing::error!(module, "{message:?}"),
        }
        self.report(Report::Log { module: module.clone(), level, message });
    }

    fn report(&self, report: Report) {
        if let Some(reporter) = self.call.as_ref().and_then(|call| call.reporter.as_ref()) {
            let _ = reporter.try_send(report);
        }
    }
}

fn cut(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_LOG_BYTES));
    message
}
