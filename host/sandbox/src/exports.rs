//! The optional exports. Each is looked up by name when it is called, in a fresh instance.

use std::sync::Arc;

use wasmtime::Store;

pub use self::capsules::exports::toolbay::plugin::capsules::{
    App, Budget, Capsule, File, KeyModule,
};
pub use self::extractor::exports::toolbay::plugin::extractor::Extracted;
pub use self::resources::exports::toolbay::plugin::resources::{Content, ResourceInfo};
use crate::guest::Guest;
use crate::plugin::Queue;
use crate::{Call, CallError, Plugin};

macro_rules! bindings {
    ($($module:ident: $world:tt),*) => {$(
        #[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
        mod $module {
            wasmtime::component::bindgen!({ path: "../../wit/0.1.0", world: $world, exports: { default: async } });
        }
    )*};
}

bindings!(capsules: "capsule-writer", extractor: "text-extractor", prompts: "prompt-provider", resources: "resource-provider", watcher: "data-watcher");

fn lacks(interface: &str) -> impl FnOnce(wasmtime::Error) -> CallError {
    move |_| CallError::Failed(format!("it does not export toolbay:plugin/{interface}"))
}

impl Plugin {
    /// Has an app described.
    pub async fn capsule(&self, call: Call, app: &App) -> Result<Capsule, CallError> {
        let linked =
            capsules::CapsuleWriterPre::new(self.instance_pre()).map_err(lacks("capsules"))?;
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_capsules()
                .call_describe(store, app)
                .await
        };
        self.run(Some(call.into()), Queue::Calls, ask).await
    }

    /// Has a document read, on behalf of a call that waits for it.
    pub async fn extract(&self, call: Arc<Call>, path: &str) -> Result<Extracted, CallError> {
        let linked =
            extractor::TextExtractorPre::new(self.instance_pre()).map_err(lacks("extractor"))?;
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_extractor()
                .call_extract(store, path)
                .await
        };
        self.run(Some(call), Queue::Nested, ask).await
    }

    /// Gets a prompt's message.
    pub async fn prompt(
        &self,
        call: Call,
        name: &str,
        arguments: &str,
    ) -> Result<String, CallError> {
        let linked =
            prompts::PromptProviderPre::new(self.instance_pre()).map_err(lacks("prompts"))?;
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_prompts()
                .call_get(store, name, arguments)
                .await
        };
        self.run(Some(call.into()), Queue::Calls, ask).await
    }

    /// Lists its resources.
    pub async fn resources(&self, call: Call) -> Result<Vec<ResourceInfo>, CallError> {
        let linked =
            resources::ResourceProviderPre::new(self.instance_pre()).map_err(lacks("resources"))?;
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_resources()
                .call_all(store)
                .await
        };
        self.run(Some(call.into()), Queue::Calls, ask).await
    }

    /// Reads one.
    pub async fn read_resource(&self, call: Call, uri: &str) -> Result<Content, CallError> {
        let linked =
            resources::ResourceProviderPre::new(self.instance_pre()).map_err(lacks("resources"))?;
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_resources()
                .call_read(store, uri)
                .await
        };
        self.run(Some(call.into()), Queue::Calls, ask).await
    }

    /// Tells it that its shared data may have changed.
    pub async fn data_changed(&self, call: Call) -> Result<(), CallError> {
        let linked = watcher::DataWatcherPre::new(self.instance_pre()).map_err(lacks("watcher"))?;
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_watcher()
                .call_data_changed(store)
                .await
        };
        self.run(Some(call.into()), Queue::Calls, ask).await
    }
}
