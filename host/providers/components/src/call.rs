//! What every call of a plugin runs with.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_dispatch::{Gate, RequestContext, Window};
use toolbay_policy::{Permit, Rights};
use toolbay_sandbox::{Authority, Call, Reauthorize};
use toolbay_types::BoxError;

use crate::events::PluginEvent;

/// Asks the gate again for a call that has waited inside its plugin.
struct Renewal {
    gate: Gate,
    window: Window,
}

#[async_trait]
impl Reauthorize for Renewal {
    async fn reauthorize(&self, rights: &Rights) -> Result<Permit, BoxError> {
        let (_, permit) = self.gate.permit(&self.window, rights.action(), rights.route()).await?;
        Ok(permit)
    }
}

/// A call that cannot reach a model, the search engine or other tools.
pub(crate) fn bare_call(
    gate: &Gate,
    context: &RequestContext,
    module: &str,
    rights: Rights,
) -> Call {
    let (window, emitter) = (&context.window, gate.clone());
    Call {
        authority: Authority::new(rights, Renewal { gate: gate.clone(), window: window.clone() }),
        module: module.to_owned(),
        project: context.project(),
        settings: context.config().plugin(module),
        environment: window.environment.clone(),
        summarizer: None,
        library: None,
        toolbox: None,
        reporter: window.caller.reporter.clone(),
        canned: window.canned.clone(),
        events: Arc::new(move |emitted| {
            emitter.emit(PluginEvent { gate: emitter.clone(), emitted })
        }),
    }
}
