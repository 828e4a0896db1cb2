//! The data that passes between plugins, providers and dispatch.
//!
//! These types are the host's own. Each version of the WIT is converted to them in the sandbox, so
//! nothing else depends on a version, or on wasmtime.

mod canned;
pub mod capsule;
mod content;
mod error;
mod manifest;
pub mod message;
pub mod question;
mod report;
mod summary;

pub use canned::CannedReply;
pub use content::{Body, CompletionRequest, Occasion, ResourceContent, ResourceInfo};
pub use error::BoxError;
pub use manifest::{Manifest, ManifestError, ToolManifest};
pub use report::{Level, Report, Reporter};
pub use summary::{OpenWindows, Snippet, Summarizer, Summary};
