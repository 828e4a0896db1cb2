//! Running the plugin that writes capsules, for the provider that keeps them.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use toolbay_dispatch::services::{CapsuleOrder, CapsuleWriter};
use toolbay_dispatch::{Failure, Module, RequestContext, Reservation};
use toolbay_policy::Permit;
use toolbay_sandbox::{Queue, Slot};
use toolbay_types::BoxError;
use toolbay_types::capsule::Draft;

use crate::call::bare_call;
use crate::module::PluginModule;
use crate::runner::Runner;

/// What the plugin gets beyond its budget's time, to finish.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
#[error("The module {0} is not a plugin, and cannot write capsules.")]
struct NotPlugin(String);

#[async_trait]
impl CapsuleWriter for Runner {
    async fn wait_until_loaded(&self, module: &Arc<dyn Module>) -> Result<(), Failure> {
        as_plugin(module)?.loaded().await.map(drop)
    }

    async fn reserve(
        &self,
        context: &RequestContext,
        module: &Arc<dyn Module>,
    ) -> Result<Reservation, Failure> {
        as_plugin(module)?.reserve(context, Queue::Read).await.map(Reservation::new)
    }

    async fn write(
        &self,
        order: CapsuleOrder<'_>,
        reservation: Reservation,
        permit: Permit,
    ) -> Result<Draft, BoxError> {
        let CapsuleOrder { context, module, app, folder, summarizer } = order;
        let mut call = bare_call(&self.gate, context, module, permit.redeem().within(folder));
        call.settings.timeout =
            call.settings.timeout.min(Duration::from_millis(app.budget.timeout_ms) + GRACE);
        call.summarizer = summarizer;
        let slot: Slot = reservation.into_inner()?;
        Ok(slot.capsule(call, app).await?)
    }
}

fn as_plugin(module: &Arc<dyn Module>) -> Result<&PluginModule, Failure> {
    let plugin = (&**module as &dyn Any).downcast_ref();
    plugin.ok_or_else(|| Failure::error(NotPlugin(module.name().into())))
}
