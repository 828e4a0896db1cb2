//! The protocol of the daemon's socket: one [`Hello`] line, one [`Greeting`] line, and then either
//! MCP or one line of answer.
//!
//! Clients and daemons of different versions use it together, so these types may only gain optional fields and
//! variants.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolbay_dispatch::HostStatus;
use toolbay_provider_gateway::ServerAction;
use toolbay_types::message::MAX_VALUES;
pub(crate) use toolbay_types::message::{MAX_LINE_BYTES, has_too_many_values};
use toolbay_types::question::Form;

use crate::WorkspaceHints;

pub(crate) fn too_long() -> String {
    format!("The message is longer than {} MiB. Send less at once.", MAX_LINE_BYTES >> 20)
}

pub(crate) fn too_many_values() -> String {
    format!("The message has more than {MAX_VALUES} values. Send less at once.")
}

/// The message without the members of its `params` that are null, if it has any. Some clients send
/// null for what they leave out, and rmcp refuses that.
pub(crate) fn without_null_params(mut message: Value) -> Option<Vec<u8>> {
    let params = message.get_mut("params")?.as_object_mut()?;
    let count = params.len();
    params.retain(|_, member| !member.is_null());
    (params.len() < count).then(|| format!("{message}\n").into_bytes())
}

/// The JSON-RPC code of a request that was cut short because the daemon stopped.
pub(crate) const DAEMON_STOPPED: i32 = -32099;
/// The same from 2026-07-28 on, which reserves -32020 to -32099 for itself.
pub(crate) const DAEMON_STOPPED_STATELESS: i32 = -31099;

/// The method of the notification with which a daemon tells a relay that it has taken a request,
/// whose id is the parameter `requestId`. It is flushed before the request is acted on.
///
/// So once a daemon has ended, in whichever way, the relay knows which requests it may send to the
/// next: those without a receipt, and those that do not need one.
pub(crate) const RECEIPT: &str = "notifications/toolbay/taken";

/// Whether a request must not run twice.
pub(crate) fn needs_receipt(method: &str) -> bool {
    matches!(method, "tools/call" | "prompts/get")
}

/// Identifies a toolbay executable. Builds are ordered by version, then by the file's modification time.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Build {
    pub version: Version,
    modified: SystemTime,
}

impl Build {
    pub fn of(program: &Path) -> anyhow::Result<Self> {
        let modified = program.metadata()?.modified()?;
        Ok(Self { version: env!("CARGO_PKG_VERSION").parse()?, modified })
    }
}

/// A client's first line. A daemon first reads `R` as raw JSON, so that it can find out that it is
/// outdated even if it cannot parse the request.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hello<R> {
    /// None from a client that would not start a daemon itself, and so must not replace this one.
    pub build: Option<Build>,
    pub request: R,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Greeting {
    /// The request is accepted. The client shows the warnings to the user.
    Ready {
        warnings: Vec<String>,
        /// Whether the daemon will send the receipts that were asked for.
        #[serde(default)]
        has_receipts: bool,
    },
    /// The daemon is stopping, and the client should start another.
    #[serde(rename = "leaving")]
    ShuttingDown,
}

/// The line that answers any request but [`Request::Mcp`] and [`Request::Stop`].
#[derive(Serialize, Deserialize)]
pub(crate) enum Answer<T> {
    Ok(T),
    /// The message for the user.
    Err(String),
    /// Not the answer yet. The client sends one line with a `FormAnswer`, and reads on.
    Form(Form),
}

/// What a connection is for.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// An MCP session.
    Mcp {
        /// What identifies the workspace.
        #[serde(rename = "signals")]
        hints: WorkspaceHints,
        /// Set if the client was talking to an earlier daemon.
        resumed: Option<ResumeState>,
        /// Whether the client wants receipts. An older relay would pass them on to its IDE.
        #[serde(default)]
        wants_receipts: bool,
    },
    /// Answered with the tools that a window would list.
    Tools(WorkspaceHints),
    /// Answered with a [`Reply`](toolbay_dispatch::Reply).
    Call {
        /// What identifies the workspace.
        #[serde(rename = "signals")]
        hints: WorkspaceHints,
        /// The tool's name.
        tool: String,
        /// Its arguments.
        arguments: Map<String, Value>,
        /// A persona for this call alone. The workspace must be allowed to load it.
        persona: Option<String>,
        /// Whether the client can show the user a form.
        #[serde(default)]
        can_ask: bool,
    },
    /// Answered with a persona in full: the named one, or the workspace's.
    Persona(WorkspaceHints, Option<String>),
    /// Answered with an [`Explanation`](toolbay_dispatch::Explanation) of a tool.
    Explain(WorkspaceHints, String),
    /// Starts the console, with a workspace to show. Answered with its URL, which holds its token.
    Console(WorkspaceHints),
    /// Starts indexing a workspace. Answered with the index's status.
    Index {
        /// What identifies the workspace.
        #[serde(rename = "signals")]
        hints: WorkspaceHints,
        /// Whether the user is waiting for the embeddings.
        awaited: bool,
    },
    /// Answered with an [`Analysis`](toolbay_provider_code::Analysis).
    Analyze(WorkspaceHints),
    /// Answered with a [`ServerReport`](toolbay_provider_gateway::ServerReport) for each server.
    Servers,
    /// Answered with the same for one server.
    Server {
        /// What identifies the workspace that it is started in.
        hints: WorkspaceHints,
        /// The server's name.
        name: String,
        /// What to do first.
        action: ServerAction,
    },
    /// Forgets what a workspace's tool filter has learned. Answered with how many examples that were.
    ForgetExamples(WorkspaceHints),
    /// Answered with a [`Status`].
    Status,
    /// Answered once the waiting audit records and statistics are written.
    Flush,
    /// Stops the daemon. The connection closes when its process ends.
    Stop,
}

pub(crate) const MAX_SUBSCRIPTIONS: usize = 2000;

/// What a new daemon needs to resume a session. It keeps the same workspace even if the client is slow
/// to repeat its roots or the folder has gone: the next hint could name another repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ResumeState {
    pub(crate) roots: Vec<String>,
    pub(crate) folder: Option<std::ffi::OsString>,
    /// The resources that the client has subscribed to.
    pub(crate) subscribed: Vec<String>,
}

/// The state of a running daemon.
#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    /// Its process id.
    pub pid: u32,
    /// Its version.
    pub version: Version,
    /// Its program file.
    pub program: PathBuf,
    /// Where it listens.
    pub socket: PathBuf,
    /// The URL at which it serves MCP, if it does.
    pub http: Option<String>,
    /// How long it has run.
    pub uptime_seconds: u64,
    /// The other connections to it.
    pub clients: usize,
    /// What it serves.
    #[serde(flatten)]
    pub host: HostStatus,
}
