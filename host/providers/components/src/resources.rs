//! Plugins' resources.

use std::sync::Arc;

use toolbay_dispatch::{Embedded, Failure, Outcome, RequestContext, Window};
use toolbay_sandbox::{Export, Slot};
use toolbay_types::ResourceInfo;

use crate::exports::Purpose;
use crate::module::PluginModule;
use crate::runner::Runner;

const MAX_RESOURCES: usize = 1000;

/// The module whose resource or template a URI is.
pub(crate) fn owner_of(context: &RequestContext, uri: &str) -> Option<Arc<PluginModule>> {
    context.catalog().modules_of::<PluginModule>().find(|module| {
        module.has(Export::Resources)
            && module.description().is_some_and(|described| uri.starts_with(&described.scheme()))
    })
}

/// A module that fails has none.
pub(crate) async fn list(runner: &Runner, context: &RequestContext) -> Vec<ResourceInfo> {
    let mut all = Vec::new();
    for module in PluginModule::exporting(context, Export::Resources) {
        let listed =
            runner.run_read_only_export(&context.window, &module.name, Slot::resources).await;
        let listed = listed.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        let Some(scheme) = module.description().map(|described| described.scheme()) else {
            continue;
        };
        all.extend(
            listed
                .into_iter()
                .filter(|resource| resource.uri.starts_with(&scheme))
                .take(MAX_RESOURCES),
        );
    }
    all
}

pub(crate) async fn read(
    runner: &Runner,
    window: &Window,
    module: &str,
    uri: &str,
) -> Result<Embedded, Failure> {
    let export = |slot: Slot, call| slot.read_resource(call, uri);
    let content = runner.run_export(window, module, Purpose::Resource(uri), export).await?;
    Embedded::new(uri, content).map_err(|error| Failure::failed(Outcome::BadResult, error))
}
