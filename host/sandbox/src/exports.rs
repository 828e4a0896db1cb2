//! The optional exports. Each is looked up by name when it is called, in a fresh instance.

use std::sync::Arc;

use wasmtime::Store;

pub use self::briefing::exports::toolbay::plugin::briefing::Occasion;
pub use self::capsules::exports::toolbay::plugin::capsules::{
    App, Budget, Capsule, File, KeyModule,
};
pub use self::completions::exports::toolbay::plugin::completions::Question;
pub use self::extractor::exports::toolbay::plugin::extractor::Extracted;
pub use self::prompts::exports::toolbay::plugin::prompts::Messages;
pub use self::resources::exports::toolbay::plugin::resources::{Body, Content, ResourceInfo};
pub use self::workflows::exports::toolbay::plugin::workflows::Workflow;
use crate::guest::Guest;
use crate::{Call, CallError, Plugin};

macro_rules! bindings {
    ($($module:ident: $world:tt),*) => {$(
        #[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
        mod $module {
            wasmtime::component::bindgen!({ path: "../../wit/0.1.0", world: $world, exports: { default: async } });
        }
    )*};
}

bindings!(
    advisor: "error-advisor",
    briefing: "briefer",
    capsules: "capsule-writer",
    completions: "completer",
    extractor: "text-extractor",
    prompts: "prompt-provider",
    resources: "resource-provider",
    watcher: "data-watcher",
    workflows: "workflow-provider"
);

/// Calls one function of an interface, whose module here has its name.
macro_rules! call {
    ($plugin:ident, $call:ident, $module:ident::$world:ident.$interface:ident.$function:ident($($argument:expr),*)) => {{
        let lacks = |_| CallError::Failed(concat!("it does not export toolbay:plugin/", stringify!($module)).into());
        let linked = $module::$world::new($plugin.instance_pre()).map_err(lacks)?;
        let ask = async |store: &mut Store<Guest>| {
            let instance = linked.instantiate_async(&mut *store).await?;
            instance.$interface().$function(store, $($argument),*).await
        };
        $plugin.run(Some($call.into()), ask).await
    }};
}

impl Plugin {
    /// Has an app described.
    pub async fn capsule(&self, call: Call, app: &App) -> Result<Capsule, CallError> {
        call!(self, call, capsules::CapsuleWriterPre.toolbay_plugin_capsules.call_describe(app))
    }

    /// Has a document read.
    pub async fn extract(&self, call: Arc<Call>, path: &str) -> Result<Extracted, CallError> {
        call!(self, call, extractor::TextExtractorPre.toolbay_plugin_extractor.call_extract(path))
    }

    /// Gets a prompt's message.
    pub async fn prompt(
        &self,
        call: Call,
        name: &str,
        arguments: &str,
    ) -> Result<Messages, CallError> {
        call!(
            self,
            call,
            prompts::PromptProviderPre.toolbay_plugin_prompts.call_get(name, arguments)
        )
    }

    /// Gets suggestions for an argument.
    pub async fn complete(
        &self,
        call: Call,
        question: &Question,
    ) -> Result<Vec<String>, CallError> {
        call!(
            self,
            call,
            completions::CompleterPre.toolbay_plugin_completions.call_complete(question)
        )
    }

    /// Lists its resources.
    pub async fn resources(&self, call: Call) -> Result<Vec<ResourceInfo>, CallError> {
        call!(self, call, resources::ResourceProviderPre.toolbay_plugin_resources.call_all())
    }

    /// Reads one.
    pub async fn read_resource(&self, call: Call, uri: &str) -> Result<Content, CallError> {
        call!(self, call, resources::ResourceProviderPre.toolbay_plugin_resources.call_read(uri))
    }

    /// Tells it that its shared data may have changed.
    pub async fn data_changed(&self, call: Call) -> Result<(), CallError> {
        call!(self, call, watcher::DataWatcherPre.toolbay_plugin_watcher.call_data_changed())
    }

    /// Gets what it has to tell an agent, as what it claims is a JSON object.
    pub async fn brief(&self, call: Call, occasion: Occasion) -> Result<String, CallError> {
        call!(self, call, briefing::BrieferPre.toolbay_plugin_briefing.call_brief(occasion))
    }

    /// Tells it of a tool's error, and gets its advice.
    pub async fn advise(
        &self,
        call: Call,
        tool: &str,
        error: &str,
    ) -> Result<Option<String>, CallError> {
        call!(self, call, advisor::ErrorAdvisorPre.toolbay_plugin_advisor.call_advise(tool, error))
    }

    /// Lists its workflows.
    pub async fn workflows(&self, call: Call) -> Result<Vec<Workflow>, CallError> {
        call!(self, call, workflows::WorkflowProviderPre.toolbay_plugin_workflows.call_all())
    }
}
