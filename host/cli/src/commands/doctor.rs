//! `doctor`.

use anyhow::ensure;
use serde_json::json;
use toolbay_manage::doctor::{self, Finding, Level};
use toolbay_policy::Places;

use super::Workspace;
use crate::output::{Format, plain, table};

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

impl Doctor {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let findings = doctor::examine(places, &self.workspace.hints()?);
        let faults = findings.iter().filter(|finding| finding.status == Level::Fault).count();
        self.format.print(&json!({ "healthy": faults == 0, "findings": findings }), || {
            table(findings.iter().flat_map(rows))
        })?;
        ensure!(faults == 0, "found {faults} fault(s)");
        Ok(())
    }
}

/// One row for each line of the message. Only the first has the status and the check.
fn rows(finding: &Finding) -> impl Iterator<Item = [String; 3]> {
    let mut heading = [plain(&json!(finding.status)), finding.check.to_owned()];
    finding.message.lines().map(move |line| {
        let [status, check] = std::mem::take(&mut heading);
        [status, check, line.to_owned()]
    })
}
