//! What plugins have to tell an agent of its workspace.

use std::time::Duration;

use serde_json::{Map, Value};
use toolbay_sandbox::Export;
use toolbay_types::Occasion;

use crate::dispatch::Scene;

const MAX_BYTES: usize = 16 << 10;

impl Scene<'_> {
    /// Adds the plugins' members to an object, and a warning for each plugin that fails.
    pub async fn brief(&self, occasion: Occasion, report: &mut Value) {
        // A session's start may wait for the compiler; a message should not.
        let patience = Duration::from_secs(if occasion == Occasion::SessionStart { 30 } else { 3 });
        let modules: Vec<String> =
            self.exporting(Export::Briefing).map(|module| module.name.clone()).collect();
        for module in modules {
            let ask =
                async |plugin: toolbay_sandbox::Slot, call| plugin.brief(call, occasion).await;
            let briefing =
                tokio::time::timeout(patience, self.host.consult(self.window, &module, ask)).await;
            match briefing
                .unwrap_or_else(|_| Err("It took too long.".into()))
                .and_then(|json| parse(&json))
            {
                Ok(members) => {
                    for (name, member) in members {
                        if report.get(&name).is_none() {
                            report[name] = member;
                        }
                    }
                }
                Err(why) => {
                    let mut warnings = report["warnings"].as_array().cloned().unwrap_or_default();
                    warnings.push(format!("The module {module} gave no briefing. {why}").into());
                    report["warnings"] = warnings.into();
                }
            }
        }
    }
}

fn parse(json: &str) -> Result<Map<String, Value>, String> {
    if json.len() > MAX_BYTES {
        return Err(format!("It is larger than {} KiB.", MAX_BYTES >> 10));
    }
    serde_json::from_str(json).map_err(|error| format!("It is not a JSON object: {error}."))
}
