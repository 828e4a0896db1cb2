//! What every call of a plugin runs with.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_dispatch::{Failure, Gate, Outcome, RequestContext, Window};
use toolbay_policy::{Permit, Policy, Rights};
use toolbay_sandbox::{Authority, Call, Reauthorize};
use toolbay_types::BoxError;

use crate::events::PluginEvent;

/// Asks the gate again for a call that has waited inside its plugin.
struct Renewal {
    gate: Gate,
    window: Window,
    /// The project that the call began in.
    project: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "The project or the data folder changed while this call waited, so it was stopped. Try again."
)]
struct DataMoved;

#[async_trait]
impl Reauthorize for Renewal {
    async fn reauthorize(&self, rights: &Rights) -> Result<Permit, BoxError> {
        let (context, permit) = self.gate.renew(&self.window, rights).await?;
        // The guest already has the paths of its data folders, and would go on writing there.
        let location = |policy: &Policy| {
            let settings = policy.plugin(&rights.action().module);
            (settings.data_dir, settings.data_dir_env)
        };
        let has_moved = || {
            context.project() != self.project
                || location(context.config()) != location(rights.policy().policy())
        };
        if rights.data_folders().is_some() && has_moved() {
            return Err(Failure::refused(Outcome::Grant, DataMoved).into());
        }
        Ok(permit)
    }
}

/// A call that cannot reach a model, the search engine, other tools or its client.
pub(crate) fn bare_call(
    gate: &Gate,
    context: &RequestContext,
    module: &str,
    rights: Rights,
) -> Call {
    let (window, project, emitter) = (&context.window, context.project(), gate.clone());
    Call {
        authority: Authority::new(
            rights,
            Renewal { gate: gate.clone(), window: window.clone(), project: project.clone() },
        ),
        module: module.to_owned(),
        project,
        settings: context.config().plugin(module),
        environment: window.environment.clone(),
        summarizer: None,
        library: None,
        parts: None,
        toolbox: None,
        client: None,
        waiting: window.waiting(),
        max_result_bytes: context.max_result_bytes(),
        shows_printed: false,
        reporter: window.caller.reporter.clone(),
        canned: window.canned.clone(),
        events: Arc::new(move |emitted| {
            emitter.emit(PluginEvent { gate: emitter.clone(), emitted })
        }),
    }
}
