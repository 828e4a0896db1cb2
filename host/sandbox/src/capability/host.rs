//! The `host` interface: what every guest may ask.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::mpsc;
use wasmtime::component::{HasSelf, Linker};

use crate::Call;
use crate::bindings::toolbay::plugin::host::{self, Context};
pub use crate::bindings::toolbay::plugin::host::{Audience, Event, Level};
use crate::guest::Guest;

const MAX_LOG_LINES: u32 = 100;
const MAX_LOG_BYTES: usize = 2000;
const MAX_EVENTS: u32 = 10_000;
const MAX_EVENT_BYTES: usize = 64 << 10;

/// An event, with the call that it is from.
#[derive(Debug)]
pub struct Emitted {
    /// It says whose data the event is about.
    pub call: Arc<Call>,
    /// As the guest gave it.
    pub event: Event,
}

/// What a running call tells the client that made it.
#[derive(Debug)]
pub enum Report {
    /// How far it is.
    Progress {
        /// What is done.
        done: f64,
        /// Of how much.
        total: Option<f64>,
        /// What it is doing.
        message: Option<String>,
    },
    /// A line of its log.
    Log {
        /// The module that it is from.
        module: String,
        /// How much it matters.
        level: Level,
        /// The line.
        message: String,
    },
}

/// Where reports go. Those that the client is too slow for are dropped.
pub type Reporter = mpsc::Sender<Report>;

impl Guest {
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

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    host::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl host::Host for Guest {
    fn current_context(&mut self) -> wasmtime::Result<Context> {
        let Some(call) = &self.call else {
            wasmtime::bail!("there is no context outside a tool call");
        };
        Ok(Context {
            workspace: call.rights.workspace().map(|root| root.to_string_lossy().into_owned()),
            project: call.project.clone(),
            persona: call.rights.persona().to_owned(),
        })
    }

    fn settings(&mut self) -> wasmtime::Result<String> {
        Ok(self.call.as_ref().map_or("{}", |call| &call.settings.settings).to_owned())
    }

    fn local_time(&mut self) -> wasmtime::Result<String> {
        let zone = toolbay_os::time_zone(
            &self.call.as_ref().map(|call| call.environment.clone()).unwrap_or_default(),
        );
        Ok(Timestamp::now().to_zoned_datetime(zone).strftime("%FT%T%:z").to_string())
    }

    fn progress(
        &mut self,
        done: f64,
        total: Option<f64>,
        message: Option<String>,
    ) -> wasmtime::Result<()> {
        self.report(Report::Progress { done, total, message: message.map(cut) });
        Ok(())
    }

    fn emit(&mut self, event: Event) -> wasmtime::Result<()> {
        self.events = self.events.saturating_add(1);
        let bytes = event.details.len()
            + event.resources.iter().chain(&event.paths).map(|text| text.len() + 1).sum::<usize>();
        if let Some(call) =
            self.call.as_ref().filter(|_| self.events <= MAX_EVENTS && bytes <= MAX_EVENT_BYTES)
        {
            // It fails only if nobody listens.
            let _ = call.events.send(Arc::new(Emitted { call: call.clone(), event }));
        }
        Ok(())
    }

    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        self.log_lines = self.log_lines.saturating_add(1);
        let Some(call) = self.call.as_ref().filter(|_| self.log_lines <= MAX_LOG_LINES) else {
            return Ok(());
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
        Ok(())
    }
}
