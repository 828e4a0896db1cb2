//! Results that are more than text: images, audio, embedded resources and links.
//!
//! ```
//! #[toolbay_sdk::plugin(name = "charts")]
//! mod charts {
//!     use toolbay_sdk::content::{Block, Blocks};
//!
//!     /// Draws a dot.
//!     #[tool(read_only)]
//!     fn dot() -> toolbay_sdk::Result<Blocks> {
//!         let svg = r#"<svg xmlns="http://www.w3.org/2000/svg"><circle r="9"/></svg>"#;
//!         Ok([Block::text("A dot:"), Block::image("image/svg+xml", svg)].into())
//!     }
//! }
//! # fn main() {}
//! ```

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::output::Returned;
use crate::resources::{Body, Content, Resource};
use crate::{Error, Output};

/// One part of a tool's result, or one message of a prompt.
#[derive(Debug, Clone)]
pub struct Block(Value);

/// What a tool or a prompt returns to give several [`Block`]s.
#[derive(Debug, Clone, Default)]
pub struct Blocks(pub Vec<Block>);

impl Block {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(json!({ "type": "text", "text": text.into() }))
    }

    /// An image, such as one of the type `image/png`.
    pub fn image(mime_type: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self(
            json!({ "type": "image", "mimeType": mime_type, "data": BASE64_STANDARD.encode(bytes) }),
        )
    }

    /// Sound, such as that of the type `audio/wav`.
    pub fn audio(mime_type: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self(
            json!({ "type": "audio", "mimeType": mime_type, "data": BASE64_STANDARD.encode(bytes) }),
        )
    }

    /// A resource, with its content.
    pub fn resource(uri: &str, Content { mime_type, body }: Content) -> Self {
        let (key, content) = match body {
            Body::Text(text) => ("text", text),
            Body::Bytes(bytes) => ("blob", BASE64_STANDARD.encode(bytes)),
        };
        Self(
            json!({ "type": "resource", "resource": { "uri": uri, "mimeType": mime_type, key: content } }),
        )
    }

    /// A resource that the client can read if it wants to.
    pub fn link(Resource { uri, name, description, mime_type }: Resource) -> Self {
        Self(
            json!({ "type": "resource_link", "uri": uri, "name": name, "description": description, "mimeType": mime_type }),
        )
    }

    /// In a prompt, makes it the model's message rather than the user's.
    #[must_use]
    pub fn by_assistant(mut self) -> Self {
        self.0["role"] = "assistant".into();
        self
    }
}

impl<T: IntoIterator<Item = Block>> From<T> for Blocks {
    fn from(blocks: T) -> Self {
        Self(blocks.into_iter().collect())
    }
}

impl<E: Into<Error>> Returned for Result<Blocks, E> {
    // A type that has no output schema.
    type Value = String;

    fn into_output(self) -> crate::Result<Output> {
        let blocks: Value = self.map_err(Into::into)?.0.into_iter().map(|block| block.0).collect();
        Ok(Output::Content(blocks.to_string()))
    }
}
