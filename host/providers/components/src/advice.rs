//! Telling plugins of a tool's error, and adding what they know of it. Advice changes nothing but the message.

use std::sync::Arc;
use std::time::Duration;

use toolbay_policy::{Action, Route};
use toolbay_sandbox::{Call, Export};

use crate::audit::Decision;
use crate::dispatch::{Failure, Scene};
use crate::{Host, Window};

/// For all advisors together, compiling included.
const PATIENCE: Duration = Duration::from_secs(3);
/// Of the error that an advisor hears, and of its advice.
const MAX_BYTES: usize = 4096;

impl Host {
    pub(crate) async fn with_advice(
        self: &Arc<Self>,
        window: &Window,
        tool: &str,
        mut failure: Failure,
    ) -> Failure {
        // The gate's refusals say all that there is to do.
        if failure.decision == Decision::Refused && failure.outcome != "capability" {
            return failure;
        }
        let error = failure.message[..failure.message.floor_char_boundary(MAX_BYTES)].to_owned();
        let scene = self.scene(window).await;
        // Its error is most likely another tool's, which has had its advice.
        if scene
            .snapshot
            .catalog
            .tool(tool)
            .is_some_and(|tool| tool.action().needs.has(toolbay_policy::Capability::Tools))
        {
            return failure;
        }
        let advisors: Vec<String> =
            scene.exporting(Export::Advisor).map(|module| module.name.clone()).collect();
        let gather = async {
            for name in &advisors {
                match self.advise(window, name, tool, &error).await {
                    Ok(Some(advice)) if !failure.message.contains(&advice) => {
                        failure.message +=
                            &format!("\n{}", &advice[..advice.floor_char_boundary(MAX_BYTES)]);
                    }
                    Ok(_) => {}
                    Err(why) => tracing::debug!("{name} gives no advice: {why}"),
                }
            }
        };
        let _ = tokio::time::timeout(PATIENCE, gather).await;
        failure
    }

    async fn advise(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
        tool: &str,
        error: &str,
    ) -> Result<Option<String>, String> {
        // An error can quote what its tool has read, so only a plugin that could call the tool hears it.
        let choose = |scene: &Scene<'_>| {
            let module =
                scene.snapshot.catalog.module(name).filter(|module| module.has(Export::Advisor))?;
            let facts = &Arc::new(Action::reading(
                "Advice",
                name,
                module.needs().with(toolbay_policy::Need::Tools),
            ));
            Some((
                module.clone(),
                scene.standing.authorize(facts, Route::Direct).map(toolbay_policy::Permit::redeem),
                (),
            ))
        };
        // A call of its own that failed would have it asked again.
        let ask = async |plugin: toolbay_sandbox::Slot, call, ()| {
            plugin.advise(Call { toolbox: None, reporter: None, ..call }, tool, error).await
        };
        self.use_offer(window, None, name, choose, ask).await
    }
}
