//! What a provider can offer besides tools: prompts, resources and events.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};
use toolbay_types::{CompletionRequest, ResourceInfo};

use crate::content::{Embedded, Message};
use crate::context::{RequestContext, shortened};
use crate::failure::Failure;
use crate::tool::Tool;
use crate::window::Window;

/// A provider's prompts and resources. It runs them through
/// [`Gate::run_audited`](crate::Gate::run_audited).
///
/// A method that returns an `Option` returns `None` for a name that is not this provider's.
#[async_trait]
pub trait ContentProvider: Send + Sync {
    /// What a window has now. This must not wait.
    fn content_list(&self, context: &RequestContext) -> ContentList;

    /// The prompts that it may take time to list, such as those made from skills.
    async fn generated_prompts(&self, context: &RequestContext) -> Vec<Arc<Tool>>;

    /// A prompt's messages.
    async fn prompt(
        &self,
        context: &RequestContext,
        name: &str,
        arguments: &Map<String, Value>,
    ) -> Option<Result<Vec<Message>, Failure>>;

    /// Its resources, and its templates, whose URIs have braces.
    async fn resources(&self, context: &RequestContext) -> Vec<ResourceInfo>;

    /// A resource's content.
    async fn read_resource(
        &self,
        context: &RequestContext,
        uri: &str,
    ) -> Option<Result<Embedded, Failure>>;

    /// Suggestions for an argument of a prompt or a template.
    async fn complete(
        &self,
        context: &RequestContext,
        request: &CompletionRequest,
    ) -> Option<Result<Vec<String>, Failure>>;

    /// Looks for changes to a window's resources, and emits events, for as long as it is polled.
    async fn watch(&self, window: &Window);
}

/// What a window has. It changes when a client's lists do.
#[derive(Default, PartialEq)]
pub struct ContentList {
    /// Each is described as a tool is.
    pub prompts: Vec<Arc<Tool>>,
    /// The modules whose resources it may read.
    pub resources_of: Vec<String>,
}

/// Something that has happened, which some windows may hear.
#[async_trait]
pub trait Event: Send + Sync {
    /// What a window is told, if its persona may hear this.
    async fn notification_for(&self, context: &RequestContext) -> Option<Notification>;
}

/// What a window is told of an event.
pub struct Notification {
    /// The module that it is from.
    pub module: String,
    /// What happened.
    pub details: Map<String, Value>,
    /// The URIs of the resources that have changed.
    pub resources: Vec<String>,
    /// Whether resources have come or gone.
    pub resource_list_changed: bool,
}

/// The audit log's name for a request for a prompt.
pub fn prompt_label(name: &str) -> String {
    format!("prompt:{}", shortened(name))
}

/// The audit log's name for a request for a resource. It has only the scheme, because the rest is
/// an argument.
pub fn resource_label(uri: &str) -> String {
    format!("resource:{}", scheme_of(uri))
}

/// The part of a URI before `://`, cut as [`shortened`] cuts.
pub fn scheme_of(uri: &str) -> &str {
    shortened(uri.split_once("://").map_or("", |(scheme, _)| scheme))
}
