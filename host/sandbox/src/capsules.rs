//! The optional export `capsules`.

use wasmtime::Store;

use self::bindings::CapsuleWriterPre;
pub use self::bindings::exports::toolbay::plugin::capsules::{
    App, Budget, Capsule, File, KeyModule,
};
use crate::guest::Guest;
use crate::{Call, CallError, Plugin};

#[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit/0.1.0",
        world: "capsule-writer",
        exports: { default: async },
    });
}

impl Plugin {
    /// Has an app described, in a fresh instance.
    pub async fn capsule(&self, call: Call, app: &App) -> Result<Capsule, CallError> {
        let linked = CapsuleWriterPre::new(self.instance_pre().clone()).map_err(|_| {
            CallError::Failed(
                "it does not export toolbay:plugin/capsules; mark a function #[capsules]".into(),
            )
        })?;
        let (deadline, memory_mb) = (call.settings.timeout, call.settings.memory_mb);
        let ask = async |store: &mut Store<Guest>| {
            linked
                .instantiate_async(&mut *store)
                .await?
                .toolbay_plugin_capsules()
                .call_describe(store, app)
                .await
        };
        self.run(Some(call.into()), deadline, memory_mb, ask).await
    }
}
