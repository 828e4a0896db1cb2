//! Asking a language model for a summary.

use async_trait::async_trait;
use toolbay_os::Environment;

use crate::error::BoxError;

/// The start of a file.
#[derive(Debug, Clone)]
pub struct Snippet {
    /// Which file.
    pub path: String,
    /// Its text.
    pub text: String,
}

/// A model's answer.
#[derive(Debug, Clone)]
pub struct Summary {
    /// What the subject is for.
    pub purpose: String,
    /// A word or two, such as `library`.
    pub role: Option<String>,
    /// From 0 to 1.
    pub confidence: Option<f32>,
}

/// Answers one call's requests for summaries.
#[async_trait]
pub trait Summarizer: Send + Sync {
    /// The snippets are within the model capability's limits.
    async fn summarize(&self, subject: String, snippets: Vec<Snippet>)
    -> Result<Summary, BoxError>;
}

/// A workspace's windows at one moment. Any of them can switch AI off for the workspace.
#[derive(Debug, Clone)]
pub struct OpenWindows {
    /// The workspace's path, or `default`.
    pub workspace: String,
    /// Whether one of them is an IDE's, and not a passing command's.
    pub is_open_in_an_ide: bool,
    /// The variables of each.
    pub environments: Vec<Environment>,
}
