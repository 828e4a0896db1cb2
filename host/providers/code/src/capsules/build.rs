//! The two steps of a capsule that go through the gate: getting the plugin ready, and running it.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;
use toolbay_dispatch::services::CapsuleOrder;
use toolbay_dispatch::{Allowed, Failure, Module, RequestContext, Reservation, Resolved, Work};
use toolbay_policy::{Action, Capability, Needs, Rights, Route, WorkspacePolicy, serving_plugin};
use toolbay_types::capsule::{App, Draft};
use toolbay_types::{BoxError, Summarizer};

use crate::error::CodeError;
use crate::module::{MODULE, needs};
use crate::shared::{ProviderState, WorkspaceState};

/// Waits for the capsule plugin to compile, and gets the rights that capsules are built under.
pub(crate) struct Prepare<'a>(pub &'a ProviderState);

/// Runs the plugin on one app.
pub(crate) struct Build<'a> {
    pub shared: &'a ProviderState,
    /// What the app's files were listed under. Under other rules, the list may name hidden files.
    pub listed_under: &'a RequestContext,
    pub plugin: &'a Arc<dyn Module>,
    pub app: &'a App,
    pub folder: &'a Path,
    pub summarizer: Option<Arc<dyn Summarizer>>,
}

impl Work for Prepare<'_> {
    type Target = dyn Module;
    type Reservation = ();
    type Output = (RequestContext, Arc<dyn Module>, Rights);

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<dyn Module>>, Failure> {
        let plugin = serving_plugin(MODULE).and_then(|name| context.catalog().module(name));
        Ok(Some(resolved(context, plugin.ok_or(CodeError::NoCapsulePlugin)?)))
    }

    async fn wait(&mut self, _: &RequestContext, plugin: &Arc<dyn Module>) -> Result<(), Failure> {
        self.0.sources.capsule_writer.wait_until_loaded(plugin).await
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<Self::Output, Failure> {
        Ok((allowed.context, allowed.target, allowed.permit.redeem()))
    }
}

impl Work for Build<'_> {
    type Target = dyn Module;
    type Reservation = (Option<OwnedSemaphorePermit>, Reservation);
    /// The plugin's own failure is a result, which is stored.
    type Output = Result<Draft, BoxError>;

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<dyn Module>>, Failure> {
        if !context.has_same_rules(self.listed_under) {
            return Err(CodeError::RulesChanged.into());
        }
        Ok(Some(resolved(context, self.plugin)))
    }

    async fn wait(
        &mut self,
        context: &RequestContext,
        plugin: &Arc<dyn Module>,
    ) -> Result<Self::Reservation, Failure> {
        let entries = WorkspaceState::of(context.workspace()).capsules.clone();
        let room = entries.builds.acquire(context.config().capsules().concurrency).await;
        Ok((room, self.shared.sources.capsule_writer.reserve(context, plugin).await?))
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<Self::Output, Failure> {
        let Allowed { context, reservation: (_room, reservation), permit, .. } = allowed;
        let Self { shared, plugin, app, folder, summarizer, .. } = self;
        let order =
            CapsuleOrder { context: &context, module: plugin.name(), app, folder, summarizer };
        Ok(shared.sources.capsule_writer.write(order, reservation, permit).await)
    }
}

/// A capsule is built under this module's grants. It does without the model if that is not granted,
/// here and in each pinned folder inside.
fn resolved(context: &RequestContext, plugin: &Arc<dyn Module>) -> Resolved<dyn Module> {
    let declared = needs().iter().cloned().fold(plugin.needs(), Needs::with);
    let mut action = Action::reading("A capsule", MODULE, declared);
    let is_refused = |policy: &WorkspacePolicy| !policy.allows(&action, Route::Direct);
    if is_refused(&context.policy) || context.policy.inner_pins().any(|pin| is_refused(&pin)) {
        action.needs = action.needs.without(Capability::Model);
    }
    Resolved { target: plugin.clone(), action: action.into(), route: Route::Direct }
}
