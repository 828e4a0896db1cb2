//! Calling a plugin's exports. An optional one is looked up by name when it is called.

use async_trait::async_trait;
use toolbay_policy::Budget;
use toolbay_types::capsule::{App, Draft, File, KeyModule};
use toolbay_types::{Body, CompletionRequest, Occasion, ResourceContent, ResourceInfo};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::bindings::PluginPre;
use super::bindings::exports::toolbay::plugin::tools;
use super::bindings::{
    advisor, briefing, capsules, completions, extractor, prompts, resources, watcher, workflows,
};
use crate::guest::Guest;
use crate::output::{Extracted, Messages, Output, Workflow};
use crate::search::Section;
use crate::wit::adapter::{Adapter, ExportError, Exported};
use crate::wit::convert::{Convert, records, variants};

records! {
    App => capsules::App { name, folder, files, hints, budget }
    File => capsules::File { path, size, modified }
    Budget => capsules::Budget { max_files, max_bytes, timeout_ms }
    capsules::Capsule => Draft {
        purpose, role, confidence, evidence, entry_points, key_modules, flow, tests, test_command,
        docs, tags, notes
    }
    capsules::KeyModule => KeyModule { path, summary }
    extractor::Extracted => Extracted { sections, warning }
    extractor::Section => Section { label, text }
    CompletionRequest => completions::Question { subject, argument, value, given }
    resources::ResourceInfo => ResourceInfo { uri, name, description, mime_type }
    resources::Content => ResourceContent { mime_type, body }
    workflows::Workflow => Workflow { name, description, input_schema, tools, runner }
}

variants! {
    tools::Output => Output { Text(text), Structured(json), Content(json) }
    prompts::Messages => Messages { Text(text), Content(json) }
    resources::Body => Body { Text(text), Bytes(bytes) }
    Occasion => briefing::Occasion { SessionStart, Message }
}

/// Makes an instance of a plugin as the world of an optional interface.
macro_rules! instantiate {
    ($plugin:ident as $interface:ident, $store:ident) => {
        $interface::World::new($plugin.instance_pre().clone())
            .map_err(|_| ExportError::Missing(stringify!($interface)))?
            .instantiate_async(&mut *$store)
            .await?
    };
}

fn returned<T>(result: Result<impl Convert<T>, String>) -> Exported<T> {
    result.map(Convert::convert).map_err(ExportError::Returned)
}

#[async_trait]
impl Adapter for PluginPre<Guest> {
    async fn instantiate(&self, store: &mut Store<Guest>) -> wasmtime::Result<Instance> {
        self.instance_pre().instantiate_async(store).await
    }

    async fn manifest(&self, store: &mut Store<Guest>) -> Exported<String> {
        let instance = self.instantiate_async(&mut *store).await?;
        Ok(instance.toolbay_plugin_tools().call_manifest(store).await?)
    }

    async fn call(
        &self,
        store: &mut Store<Guest>,
        tool: &str,
        arguments: &str,
    ) -> Exported<Output> {
        let instance = match store.data().instance {
            Some(prepared) => super::bindings::Plugin::new(&mut *store, &prepared)?,
            None => self.instantiate_async(&mut *store).await?,
        };
        returned(instance.toolbay_plugin_tools().call_call(store, tool, arguments).await?)
    }

    async fn capsule(&self, store: &mut Store<Guest>, app: &App) -> Exported<Draft> {
        let instance = instantiate!(self as capsules, store);
        returned(
            instance.toolbay_plugin_capsules().call_describe(store, &app.clone().convert()).await?,
        )
    }

    async fn extract(&self, store: &mut Store<Guest>, path: &str) -> Exported<Extracted> {
        let instance = instantiate!(self as extractor, store);
        returned(instance.toolbay_plugin_extractor().call_extract(store, path).await?)
    }

    async fn prompt(
        &self,
        store: &mut Store<Guest>,
        name: &str,
        arguments: &str,
    ) -> Exported<Messages> {
        let instance = instantiate!(self as prompts, store);
        returned(instance.toolbay_plugin_prompts().call_get(store, name, arguments).await?)
    }

    async fn complete(
        &self,
        store: &mut Store<Guest>,
        request: &CompletionRequest,
    ) -> Exported<Vec<String>> {
        let instance = instantiate!(self as completions, store);
        returned(
            instance
                .toolbay_plugin_completions()
                .call_complete(store, &request.clone().convert())
                .await?,
        )
    }

    async fn resources(&self, store: &mut Store<Guest>) -> Exported<Vec<ResourceInfo>> {
        let instance = instantiate!(self as resources, store);
        returned(instance.toolbay_plugin_resources().call_all(store).await?)
    }

    async fn read_resource(
        &self,
        store: &mut Store<Guest>,
        uri: &str,
    ) -> Exported<ResourceContent> {
        let instance = instantiate!(self as resources, store);
        returned(instance.toolbay_plugin_resources().call_read(store, uri).await?)
    }

    async fn data_changed(&self, store: &mut Store<Guest>) -> Exported<()> {
        let instance = instantiate!(self as watcher, store);
        returned(instance.toolbay_plugin_watcher().call_data_changed(store).await?)
    }

    async fn brief(&self, store: &mut Store<Guest>, occasion: Occasion) -> Exported<String> {
        let instance = instantiate!(self as briefing, store);
        returned(instance.toolbay_plugin_briefing().call_brief(store, occasion.convert()).await?)
    }

    async fn advise(
        &self,
        store: &mut Store<Guest>,
        tool: &str,
        error: &str,
    ) -> Exported<Option<String>> {
        let instance = instantiate!(self as advisor, store);
        returned(instance.toolbay_plugin_advisor().call_advise(store, tool, error).await?)
    }

    async fn workflows(&self, store: &mut Store<Guest>) -> Exported<Vec<Workflow>> {
        let instance = instantiate!(self as workflows, store);
        returned(instance.toolbay_plugin_workflows().call_all(store).await?)
    }
}
