//! Progress and log lines, on their way from a running call to its client.

use tokio::sync::mpsc;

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

/// How much a log line matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// For the plugin's author.
    Debug,
    /// Ordinary.
    Info,
    /// Something may be wrong.
    Warn,
    /// Something is wrong.
    Error,
}

/// Where reports go. Those that the client is too slow for are dropped.
pub type Reporter = mpsc::Sender<Report>;
