//! What is said on the daemon's socket: one [`Hello`] line, one [`Greeting`] line, and then either
//! MCP or one line of answer.
//!
//! Programs of different versions meet here, so these types may only gain optional fields and
//! variants.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolbay_workspace::HostStatus;

use crate::Signals;

/// The longest line, MCP messages included. It is rmcp's limit too.
pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;

pub(crate) fn too_long() -> String {
    format!("The message is longer than {} MiB. Send less at once.", MAX_LINE_BYTES >> 20)
}

/// Parsed, a value takes some fifty times the bytes of its shortest text.
const MAX_VALUES: usize = 500_000;

pub(crate) fn too_many_values() -> String {
    format!("The message has more than {MAX_VALUES} values. Send less at once.")
}

/// Counts what precedes a value, outside strings.
pub(crate) fn has_too_many_values(json: &[u8]) -> bool {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut precedes_value = |byte: &&u8| {
        is_in_string ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        !is_in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.len() > MAX_VALUES && json.iter().filter(&mut precedes_value).count() > MAX_VALUES
}

/// The JSON-RPC code of a request that the daemon's end cut short.
pub(crate) const DAEMON_LEFT: i32 = -32099;

/// Orders programs: by version, and builds of one version by the time of their file.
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

/// `R` lets a daemon learn that it is outdated before it tries to understand the request.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hello<R> {
    /// None from a client that only looks at the daemon, and would not start another.
    pub build: Option<Build>,
    pub request: R,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Greeting {
    /// With what the user should be told.
    Ready { warnings: Vec<String> },
    /// The daemon is making way; start another.
    Leaving,
}

/// What a connection is for.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// An MCP session.
    Mcp {
        /// What names its workspace.
        signals: Signals,
        /// Set if the client was talking to an earlier daemon.
        resumed: Option<Settled>,
    },
    /// Answered with the tools that a window would list.
    Tools(Signals),
    /// Answered with a [`Reply`](toolbay_workspace::Reply).
    Call {
        /// What names the workspace.
        signals: Signals,
        /// The tool's name.
        tool: String,
        /// Its arguments.
        arguments: Map<String, Value>,
        /// One that the workspace may load, for this call alone.
        persona: Option<String>,
    },
    /// Answered with a persona in full: the named one, or the workspace's.
    Persona(Signals, Option<String>),
    /// Answered with an [`Explanation`](toolbay_workspace::Explanation) of a tool.
    Explain(Signals, String),
    /// Starts the console, with a workspace to show. Answered with its URL, which holds its token.
    Console(Signals),
    /// Starts indexing a workspace. Answered with how far that is.
    Index {
        /// What names the workspace.
        signals: Signals,
        /// The user waits for the vectors.
        awaited: bool,
    },
    /// Answered with an [`Analysis`](toolbay_workspace::Analysis).
    Analyze(Signals),
    /// Answered with a [`Status`].
    Status,
    /// Answered once the waiting audit records and statistics are written.
    Flush,
    /// Answered before the daemon leaves.
    Stop,
}

pub(crate) const MAX_SUBSCRIPTIONS: usize = 2000;

/// Where a session has settled. A new daemon keeps it there, even if the client is slow to repeat
/// its roots or the folder has gone, rather than fall to another signal and another repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settled {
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
