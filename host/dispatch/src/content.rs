//! MCP's content blocks as a guest gives them: checked, bounded, and without any field that is not named here.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use toolbay_types::{Body, ResourceContent};

const MAX_BLOCKS: usize = 1000;
/// Of all blocks together, as JSON.
const MAX_BYTES: usize = 8 << 20;
const MAX_RESOURCE_TEXT_BYTES: usize = 1 << 20;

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
    pub(crate) fn text(text: String) -> Self {
        Self { role: Role::User, block: Block::Text { text } }
    }

    /// The error completes a sentence about the result.
    pub(crate) fn parse_all(json: &str) -> Result<Vec<Self>, String> {
        if json.len() > MAX_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
        }
        let messages: Vec<Self> = serde_json::from_str(json)
            .map_err(|error| format!("it is not a list of content blocks: {error}"))?;
        if messages.len() > MAX_BLOCKS {
            return Err(format!("it has more than {MAX_BLOCKS} blocks"));
        }
        match messages
            .iter()
            .filter_map(|message| message.block.base64())
            .find_map(|data| BASE64_STANDARD.decode(data).err())
        {
            Some(error) => Err(format!("a block's data is not base64: {error}")),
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
    pub(crate) fn new(
        uri: &str,
        ResourceContent { mime_type, body }: ResourceContent,
    ) -> Result<Self, String> {
        let (usual_type, body) = match body {
            Body::Text(text) if text.len() <= MAX_RESOURCE_TEXT_BYTES => ("text/plain", EmbeddedBody::Text(text)),
            Body::Bytes(bytes) if bytes.len() <= MAX_BYTES / 4 * 3 => ("application/octet-stream", EmbeddedBody::Blob(BASE64_STANDARD.encode(bytes))),
            _ => return Err("It is larger than 1 MiB of text, or 6 MiB of bytes. Use the module's tools, which give it in parts.".into()),
        };
        Ok(Self { uri: uri.into(), mime_type: mime_type.or(Some(usual_type.into())), body })
    }
}
