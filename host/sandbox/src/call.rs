//! What one call of a plugin runs with, and how it can fail.

use std::sync::Arc;
use std::time::Duration;

use toolbay_os::Environment;
use toolbay_policy::{PluginSettings, Rights};
use toolbay_types::question::Waiting;
use toolbay_types::{BoxError, CannedReply, Reporter, Summarizer};
use wasmtime::Trap;

use crate::capability::extraction::Parts;
use crate::guest::{MAX_TRANSFER_BYTES, OutOfMemory};
use crate::search::Library;
use crate::toolbox::Toolbox;
use crate::{Authority, Client, Emitted};

/// Everything that one call runs with.
#[derive(Clone)]
pub struct Call {
    /// What the gate allowed.
    pub authority: Authority,
    /// The module's name in the configuration.
    pub module: String,
    /// The workspace's project.
    pub project: String,
    /// The module's settings and limits.
    pub settings: PluginSettings,
    /// For the programs that the host runs on the call's behalf.
    pub environment: Environment,
    /// For a call that may use the model.
    pub summarizer: Option<Arc<dyn Summarizer>>,
    /// For a call that may use search.
    pub library: Option<Arc<dyn Library>>,
    /// For a call that extracts a document's text.
    pub parts: Option<Arc<Parts>>,
    /// For a call that may use other tools.
    pub toolbox: Option<Arc<dyn Toolbox>>,
    /// For a call that may have questions.
    pub client: Option<Arc<dyn Client>>,
    /// Says when the call, or one that it has made, waits for an answer.
    pub waiting: Option<Waiting>,
    /// The largest result that reaches the caller whole.
    pub max_result_bytes: usize,
    /// Whether its error also has what it printed.
    pub shows_printed: bool,
    /// Where its progress and its log go, if the client wants them.
    pub reporter: Option<Reporter>,
    /// What stands in for the network, in a plugin's test.
    pub canned: Option<Arc<[CannedReply]>>,
    /// Where its events go.
    pub events: Arc<dyn Fn(Emitted) + Send + Sync>,
}

impl Call {
    /// What the call may touch now.
    pub fn rights(&self) -> Arc<Rights> {
        self.authority.rights()
    }
}

/// Why a call gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The tool's own message.
    #[error("{0}")]
    Failed(String),
    /// The tool failed because the host refused it something: its message, and the host's reason.
    #[error("{0}")]
    Denied(String),
    /// It waited for a lock, a sign-in or an answer, and was no longer allowed after that. The error is the
    /// gate's.
    #[error(transparent)]
    Revoked(BoxError),
    /// It ran past its deadline.
    #[error("it ran past its deadline of {} ms", .0.as_millis())]
    Deadline(Duration),
    /// It ran past its memory cap, in MiB.
    #[error("it used more than its {0} MiB of memory")]
    Memory(u64),
    /// It handed the host more than the host accepts.
    #[error("it produced more than {} MiB at once", MAX_TRANSFER_BYTES >> 20)]
    Transfer,
    /// It trapped.
    #[error("it crashed: {0}")]
    Crashed(String),
}

impl CallError {
    pub(crate) fn from_trap(error: &wasmtime::Error, memory_mb: u64, printed: &str) -> Self {
        if error.is::<OutOfMemory>() {
            return Self::Memory(memory_mb);
        }
        let cause = match error.downcast_ref::<Trap>() {
            Some(trap) => trap.to_string(),
            None => error.root_cause().to_string(),
        };
        // Wasmtime's type for this error is private.
        if cause.contains("fuel allocated for hostcalls") {
            return Self::Transfer;
        }
        Self::Crashed(if printed.is_empty() {
            cause
        } else {
            format!("{cause}. It printed:\n{printed}")
        })
    }

    /// `refusal` is why the host last refused the guest something. `printed` is what to show of its output.
    pub(crate) fn returned(message: String, refusal: Option<String>, printed: &str) -> Self {
        let mut lines = message;
        if let Some(reason) = refusal.as_ref().filter(|reason| !lines.contains(*reason)) {
            lines = format!("{lines}\n{reason}");
        }
        if !printed.is_empty() {
            lines = format!("{lines}\nIt printed:\n{printed}");
        }
        if refusal.is_some() { Self::Denied(lines) } else { Self::Failed(lines) }
    }
}
