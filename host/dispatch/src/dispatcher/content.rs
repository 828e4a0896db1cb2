//! Prompts, resources and events, over all providers.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Map, Value};
use tokio::sync::broadcast;
use toolbay_types::{CompletionRequest, ResourceInfo};

use crate::content::{Embedded, Message};
use crate::content_provider::{
    ContentList, ContentProvider, Event, Notification, prompt_label, resource_label, scheme_of,
};
use crate::context::{RequestContext, shortened};
use crate::dispatcher::tools::Dispatcher;
use crate::failure::Failure;
use crate::gate::state::Gate;
use crate::outcome::Outcome;
use crate::tool::Tool;
use crate::window::Window;

#[derive(Debug, thiserror::Error)]
enum NotFound {
    #[error("There is no such prompt: {0}.")]
    Prompt(String),
    #[error("There is no such resource: {0}.")]
    Resource(String),
    #[error("There is no prompt or template {0:.100}.")]
    Subject(String),
}

/// Receives all events, from the moment that it is made.
pub struct Listener {
    gate: Gate,
    events: broadcast::Receiver<Arc<dyn Event>>,
}

/// What a listener has for its window.
pub enum Received {
    /// One event.
    Event(Notification),
    /// The client was too slow, and has missed some.
    Missed,
}

impl Listener {
    /// The next event that the window may hear. Each is judged under the persona of the moment that
    /// it arrives.
    pub async fn next<Current: Future<Output = Arc<Window>>>(
        &mut self,
        window: impl Fn() -> Current,
    ) -> Received {
        // The listener holds the gate and so the sender, so the only error is lag.
        while let Ok(event) = self.events.recv().await {
            let context = self.gate.context(&*window().await).await;
            if let Some(notification) = event.notification_for(&context).await {
                return Received::Event(notification);
            }
        }
        Received::Missed
    }
}

impl Dispatcher {
    /// What a window has besides tools. This never waits for a module to load.
    pub async fn content_list(&self, window: &Window) -> ContentList {
        let (context, mut all) = (self.gate.context(window).await, ContentList::default());
        for offers in self.content().map(|provider| provider.content_list(&context)) {
            all.prompts.extend(offers.prompts);
            all.resources_of.extend(offers.resources_of);
        }
        all
    }

    /// The prompts that it may take time to list.
    pub async fn generated_prompts(&self, window: &Window) -> Vec<Arc<Tool>> {
        let context = self.gate.context(window).await;
        join_all(self.content().map(|provider| provider.generated_prompts(&context))).await.concat()
    }

    /// All prompts. Of two with one name, the first.
    pub async fn prompts(&self, window: &Window) -> Vec<Arc<Tool>> {
        let mut prompts =
            [self.content_list(window).await.prompts, self.generated_prompts(window).await]
                .concat();
        let mut names = HashSet::new();
        prompts.retain(|prompt| names.insert(prompt.name.clone()));
        prompts
    }

    /// A prompt's messages.
    pub async fn prompt(
        &self,
        window: &Window,
        name: &str,
        arguments: &Map<String, Value>,
    ) -> Result<Vec<Message>, Failure> {
        let context = self.gate.context(window).await;
        for provider in self.content() {
            if let Some(result) = provider.prompt(&context, name, arguments).await {
                return result.map_err(|failure| failure.with_notes(context.notice()));
            }
        }
        Err(self.refuse_unknown(
            &context,
            prompt_label(name),
            NotFound::Prompt(shortened(name).into()),
        ))
    }

    /// The resources, and the templates, whose URIs have braces.
    pub async fn resources(&self, window: &Window) -> Vec<ResourceInfo> {
        let context = self.gate.context(window).await;
        join_all(self.content().map(|provider| provider.resources(&context))).await.concat()
    }

    /// A resource's content.
    pub async fn read_resource(&self, window: &Window, uri: &str) -> Result<Embedded, Failure> {
        let context = self.gate.context(window).await;
        for provider in self.content() {
            if let Some(result) = provider.read_resource(&context, uri).await {
                return result.map_err(|failure| failure.with_notes(context.notice()));
            }
        }
        Err(self.refuse_unknown(
            &context,
            resource_label(uri),
            NotFound::Resource(scheme_of(uri).into()),
        ))
    }

    /// Suggestions for an argument of a prompt or a template.
    pub async fn complete(
        &self,
        window: &Window,
        request: &CompletionRequest,
    ) -> Result<Vec<String>, Failure> {
        let context = self.gate.context(window).await;
        for provider in self.content() {
            if let Some(result) = provider.complete(&context, request).await {
                return result.map_err(|failure| failure.with_notes(context.notice()));
            }
        }
        Err(Failure::refused(Outcome::UnknownTool, NotFound::Subject(request.subject.clone())))
    }

    /// Starts to receive events.
    pub fn listen(&self) -> Listener {
        Listener { gate: self.gate.clone(), events: self.gate.0.events.subscribe() }
    }

    /// Has the providers look for changes to a window's resources. It never returns.
    pub async fn watch(&self, window: &Window) {
        join_all(self.content().map(|provider| provider.watch(window))).await;
        std::future::pending().await
    }

    fn content(&self) -> impl Iterator<Item = &dyn ContentProvider> {
        self.providers.iter().filter_map(|provider| provider.content())
    }

    /// Records a request that no provider has an answer for.
    fn refuse_unknown(&self, context: &RequestContext, label: String, cause: NotFound) -> Failure {
        let failure = Failure::refused(Outcome::UnknownTool, cause);
        self.record_unstarted(context, label, &failure);
        failure.with_notes(context.notice())
    }
}
