//! Calling a plugin. Each call gets a fresh instance, and dropping its future stops the guest.

use toolbay_types::capsule::{App, Draft};
use toolbay_types::{CompletionRequest, Occasion, ResourceContent, ResourceInfo};

use crate::output::{Extracted, Messages, Output, Workflow};
use crate::{Call, CallError, Slot};

impl Slot {
    /// Runs a tool.
    pub async fn call(self, call: Call, tool: &str, arguments: &str) -> Result<Output, CallError> {
        self.run(Some(call), async |plugin, store| {
            plugin.adapter.call(store, tool, arguments).await
        })
        .await
    }

    /// Has an app described.
    pub async fn capsule(self, call: Call, app: &App) -> Result<Draft, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.capsule(store, app).await).await
    }

    /// Has a document read.
    pub async fn extract(self, call: Call, path: &str) -> Result<Extracted, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.extract(store, path).await).await
    }

    /// Gets a prompt's messages.
    pub async fn prompt(
        self,
        call: Call,
        name: &str,
        arguments: &str,
    ) -> Result<Messages, CallError> {
        self.run(Some(call), async |plugin, store| {
            plugin.adapter.prompt(store, name, arguments).await
        })
        .await
    }

    /// Gets suggestions for an argument.
    pub async fn complete(
        self,
        call: Call,
        request: &CompletionRequest,
    ) -> Result<Vec<String>, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.complete(store, request).await)
            .await
    }

    /// Lists the plugin's resources.
    pub async fn resources(self, call: Call) -> Result<Vec<ResourceInfo>, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.resources(store).await).await
    }

    /// Reads a resource.
    pub async fn read_resource(self, call: Call, uri: &str) -> Result<ResourceContent, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.read_resource(store, uri).await)
            .await
    }

    /// Tells the plugin that its shared data may have changed.
    pub async fn data_changed(self, call: Call) -> Result<(), CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.data_changed(store).await).await
    }

    /// Gets what the plugin has to tell an agent, as what it claims is a JSON object.
    pub async fn brief(self, call: Call, occasion: Occasion) -> Result<String, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.brief(store, occasion).await)
            .await
    }

    /// Tells the plugin of a tool's error, and gets its advice.
    pub async fn advise(
        self,
        call: Call,
        tool: &str,
        error: &str,
    ) -> Result<Option<String>, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.advise(store, tool, error).await)
            .await
    }

    /// Lists the plugin's workflows.
    pub async fn workflows(self, call: Call) -> Result<Vec<Workflow>, CallError> {
        self.run(Some(call), async |plugin, store| plugin.adapter.workflows(store).await).await
    }
}
