//! Requests for briefings and completions, and resources.

/// Why a briefing is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// A piece of work begins.
    SessionStart,
    /// The agent looks for the tools that fit a message.
    Message,
}

/// An argument that the user is typing.
#[derive(Debug, Clone)]
pub struct CompletionRequest {
    /// The prompt's name, or the resource template.
    pub subject: String,
    /// The argument's name.
    pub argument: String,
    /// What has been typed so far.
    pub value: String,
    /// The arguments that are already filled in.
    pub given: Vec<(String, String)>,
}

/// A resource, or a template if its URI has braces.
#[derive(Debug, Clone)]
pub struct ResourceInfo {
    /// Where it is read.
    pub uri: String,
    /// What a client shows.
    pub name: String,
    /// What it holds.
    pub description: Option<String>,
    /// Its media type.
    pub mime_type: Option<String>,
}

/// What a resource holds.
#[derive(Debug, Clone)]
pub struct ResourceContent {
    /// Its media type.
    pub mime_type: Option<String>,
    /// Its content.
    pub body: Body,
}

/// A resource's content.
#[derive(Debug, Clone)]
pub enum Body {
    /// Text.
    Text(String),
    /// Anything else.
    Bytes(Vec<u8>),
}
