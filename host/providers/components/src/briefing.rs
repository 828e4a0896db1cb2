//! What plugins have to tell an agent of its workspace.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use toolbay_dispatch::services::Briefing;
use toolbay_dispatch::{Failure, RequestContext, Window};
use toolbay_sandbox::Export;
use toolbay_types::Occasion;

use crate::module::PluginModule;
use crate::runner::Runner;

const MAX_BYTES: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
enum BriefingError {
    #[error("It took too long.")]
    TimedOut,
    #[error("It is larger than {} KiB.", MAX_BYTES >> 10)]
    TooLarge,
    #[error("It is not a JSON object: {0}.")]
    NotObject(#[from] serde_json::Error),
    #[error(transparent)]
    Failed(#[from] Failure),
}

#[async_trait]
impl Briefing for Runner {
    async fn brief(&self, context: &RequestContext, occasion: Occasion, report: &mut Value) {
        for module in PluginModule::exporting(context, Export::Briefing) {
            match briefing_of(self, &context.window, &module.name, occasion).await {
                Ok(members) => {
                    for (name, member) in members {
                        if report.get(&name).is_none() {
                            report[name] = member;
                        }
                    }
                }
                Err(error) => {
                    let mut warnings = report["warnings"].as_array().cloned().unwrap_or_default();
                    warnings.push(
                        format!("The module {} gave no briefing. {error}", module.name).into(),
                    );
                    report["warnings"] = warnings.into();
                }
            }
        }
    }
}

async fn briefing_of(
    runner: &Runner,
    window: &Window,
    module: &str,
    occasion: Occasion,
) -> Result<Map<String, Value>, BriefingError> {
    // A session's start may wait for the compiler; a message should not.
    let limit = Duration::from_secs(if occasion == Occasion::SessionStart { 30 } else { 3 });
    let export =
        runner.run_read_only_export(window, module, move |slot, call| slot.brief(call, occasion));
    let json = tokio::time::timeout(limit, export).await.map_err(|_| BriefingError::TimedOut)??;
    if json.len() > MAX_BYTES {
        return Err(BriefingError::TooLarge);
    }
    Ok(serde_json::from_str(&json)?)
}
