//! MCP's content blocks as a provider gives them: checked, bounded, and without any field that is
//! not named here.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use toolbay_types::{Body, ResourceContent};

use crate::schema::contract::Mismatch;

const MAX_BLOCKS: usize = 1000;
/// Of all blocks together, as JSON.
const MAX_BYTES: usize = 8 << 20;
const MAX_RESOURCE_TEXT_BYTES: usize = 1 << 20;

/// Why a result cannot be passed on. Each message completes a sentence about the result.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ResultError {
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is not a list of content blocks: {0}")]
    NotBlocks(serde_json::Error),
    #[error("it has more than {MAX_BLOCKS} blocks")]
    TooManyBlocks,
    #[error("a block's data is not base64: {0}")]
    NotBase64(base64::DecodeError),
    #[error(transparent)]
    NotJson(#[from] serde_json::Error),
    #[error("it is not a JSON object")]
    NotObject,
    #[error(transparent)]
    Schema(#[from] Mismatch),
}

/// A resource is too large to send whole.
#[derive(Debug, thiserror::Error)]
#[error(
    "It is larger than 1 MiB of text, or 6 MiB of bytes. Use the module's tools, which give it \
     in parts."
)]
pub struct ResourceTooLarge;

/// One part of a result. It is serialized as MCP has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "MCP's own names")]
pub enum Block {
    Text {
        text: String,
    },
    Image {
        data: String,
        mime_type: String,
    },
    Audio {
        data: String,
        mime_type: String,
    },
    Resource {
        resource: Embedded,
    },
    ResourceLink {
        uri: String,
        name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<String>,
    },
}

/// A resource with its content.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Embedded {
    uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<String>,
    #[serde(flatten)]
    body: EmbeddedBody,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum EmbeddedBody {
    Text(String),
    Blob(String),
}

/// One message of a prompt.
#[derive(Debug, Deserialize)]
pub struct Message {
    #[serde(default)]
    role: Role,
    #[serde(flatten)]
    pub(crate) block: Block,
}

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    #[default]
    User,
    Assistant,
}

impl Message {
    /// A text from the user.
    pub fn text(text: String) -> Self {
        Self { role: Role::User, block: Block::Text { text } }
    }

    /// Parses and checks a JSON list of messages.
    pub fn parse_all(json: &str) -> Result<Vec<Self>, ResultError> {
        if json.len() > MAX_BYTES {
            return Err(ResultError::TooLarge);
        }
        let messages: Vec<Self> = serde_json::from_str(json).map_err(ResultError::NotBlocks)?;
        if messages.len() > MAX_BLOCKS {
            return Err(ResultError::TooManyBlocks);
        }
        match messages
            .iter()
            .filter_map(|message| message.block.base64())
            .find_map(|data| BASE64_STANDARD.decode(data).err())
        {
            Some(error) => Err(ResultError::NotBase64(error)),
            None => Ok(messages),
        }
    }

    /// As MCP has it.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "role": self.role, "content": self.block })
    }
}

impl Block {
    fn base64(&self) -> Option<&str> {
        match self {
            Self::Image { data, .. }
            | Self::Audio { data, .. }
            | Self::Resource { resource: Embedded { body: EmbeddedBody::Blob(data), .. } } => {
                Some(data)
            }
            _ => None,
        }
    }

    /// What a model would read of it.
    pub(crate) fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Text { text }
            | Self::Resource { resource: Embedded { body: EmbeddedBody::Text(text), .. } } => {
                Some(text)
            }
            _ => None,
        }
    }

    /// For a terminal or a skill, which have only text.
    pub fn into_text(self) -> String {
        match self {
            Self::Text { text }
            | Self::Resource { resource: Embedded { body: EmbeddedBody::Text(text), .. } } => text,
            Self::Image { mime_type, .. } | Self::Audio { mime_type, .. } => {
                format!("[{mime_type}]")
            }
            Self::Resource { resource: Embedded { uri, .. } } | Self::ResourceLink { uri, .. } => {
                format!("[{uri}]")
            }
        }
    }
}

impl Embedded {
    /// Encodes a resource for MCP.
    pub fn new(
        uri: &str,
        ResourceContent { mime_type, body }: ResourceContent,
    ) -> Result<Self, ResourceTooLarge> {
        let (usual_type, body) = match body {
            Body::Text(text) if text.len() <= MAX_RESOURCE_TEXT_BYTES => {
                ("text/plain", EmbeddedBody::Text(text))
            }
            Body::Bytes(bytes) if bytes.len() <= MAX_BYTES / 4 * 3 => {
                ("application/octet-stream", EmbeddedBody::Blob(BASE64_STANDARD.encode(bytes)))
            }
            _ => return Err(ResourceTooLarge),
        };
        Ok(Self { uri: uri.into(), mime_type: mime_type.or(Some(usual_type.into())), body })
    }
}
