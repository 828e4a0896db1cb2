//! Why there is no summary.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use reqwest::StatusCode;
use toolbay_net::{Unreachable, root_cause};

/// Why there is no summary.
#[derive(Debug, Clone, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ModelError {
    #[error("The configuration switches AI off for this workspace.")]
    OffInConfiguration,
    #[error("A window on this workspace has switched AI off.")]
    OffInWindow,
    #[error("AI is off. An [ai] table in the configuration switches it on.")]
    NotSwitchedOn,
    #[error("AI has no provider. Set one under [ai], or give the window an API key.")]
    NoProvider,
    #[error("The model's calls_per_minute under [ai] are used up. Try again in {seconds} s.")]
    RateLimited { seconds: u64 },
    #[error("The persona or the AI settings have changed.")]
    Withdrawn,
    #[error("No model answered ({}).", by_provider(.0))]
    NoAnswer(Arc<[(String, ProviderError)]>),
}

/// Why one provider gave no answer. It has none of what the provider said, which could quote a key
/// or a file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ProviderError {
    #[error("it did not answer within {} ms", .0.as_millis())]
    TimedOut(Duration),
    #[error("WORKSPACE_MCP_GEMINI_ARGS has an unclosed quote")]
    UnclosedQuote,
    #[error("{} cannot be run: {}", .0.display(), .1)]
    NotRun(PathBuf, io::Error),
    #[error("it failed with {0}")]
    Exited(ExitStatus),
    #[error("its URL or its key is malformed")]
    Malformed,
    #[error(transparent)]
    Unreachable(#[from] Unreachable),
    #[error("{}", root_cause(.0))]
    Network(reqwest::Error),
    #[error("it answered {0}")]
    Status(StatusCode),
    #[error("its reply is too long")]
    TooLong,
    #[error("its reply is not a chat completion")]
    NotChat,
    #[error("its reply is not JSON with a purpose")]
    NoPurpose,
}

impl From<reqwest::Error> for ProviderError {
    /// The URL is left out, because it may hold a key.
    fn from(error: reqwest::Error) -> Self {
        if error.is_builder() { Self::Malformed } else { Self::Network(error.without_url()) }
    }
}

fn by_provider(failures: &[(String, ProviderError)]) -> String {
    let lines = failures.iter().map(|(provider, error)| format!("{provider}: {error}"));
    lines.collect::<Vec<_>>().join("; ")
}
