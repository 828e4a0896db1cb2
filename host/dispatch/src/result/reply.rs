//! A tool's result, as its caller gets it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::content::Block;

/// The key under which a structured result carries what the host has to say.
pub(crate) const NOTICE_KEY: &str = "toolbay_notice";

/// The result of a call.
///
/// Some clients show the model only the text and others only the structure, so each is complete.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reply {
    content: Content,
    /// Whether the call was refused or failed.
    pub is_error: bool,
    notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Content {
    Text(String),
    Structured(Value),
    Blocks(Vec<Block>),
    Both(Vec<Block>, Value),
}

/// The text of a reply that is marked as an error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ErrorReply(String);

impl Content {
    pub fn structured(&self) -> Option<&Value> {
        match self {
            Self::Structured(value) | Self::Both(_, value) => Some(value),
            Self::Text(_) | Self::Blocks(_) => None,
        }
    }
}

impl Reply {
    pub(super) fn new(content: Content) -> Self {
        Self { content, is_error: false, notices: Vec::new() }
    }

    pub(super) fn into_error(self) -> Self {
        Self { is_error: true, ..self }
    }

    /// The structure, if it has one.
    pub fn structured(&self) -> Option<&Value> {
        self.content.structured()
    }

    /// For a tool or a job, which reads the result itself.
    pub fn into_result(self) -> Result<(String, Option<Value>), ErrorReply> {
        let is_error = self.is_error;
        let (texts, structured) = self.into_parts();
        if is_error {
            Err(ErrorReply(texts.join("\n")))
        } else {
            Ok((texts.join("\n"), structured))
        }
    }

    pub(crate) fn with_notice(mut self, notice: Option<String>) -> Self {
        self.notices.extend(notice);
        self
    }

    /// The content, and the structure if there is one. Both have the host's notices.
    pub fn into_blocks(self) -> (Vec<Block>, Option<Value>) {
        let block = |text| Block::Text { text };
        let with_notices = |mut value: Value| {
            if !self.notices.is_empty() {
                value[NOTICE_KEY] = self.notices.join("\n").into();
            }
            value
        };
        let (blocks, structured) = match self.content {
            Content::Text(text) => (vec![block(text)], None),
            Content::Blocks(blocks) => (blocks, None),
            Content::Both(blocks, value) => (blocks, Some(with_notices(value))),
            Content::Structured(value) => {
                let value = with_notices(value);
                return (vec![block(value.to_string())], Some(value));
            }
        };
        (blocks.into_iter().chain(self.notices.into_iter().map(block)).collect(), structured)
    }

    /// The same as text.
    pub fn into_parts(self) -> (Vec<String>, Option<Value>) {
        let (blocks, structured) = self.into_blocks();
        (blocks.into_iter().map(Block::into_text).collect(), structured)
    }
}
