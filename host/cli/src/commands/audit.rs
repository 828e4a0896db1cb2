//! `audit`.

use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use toolbay_dispatch::Decision;
use toolbay_dispatch::audit::{self, Record};
use toolbay_policy::{Places, Route};
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use crate::output::{Format, plain, table};

#[derive(clap::Args)]
pub struct Audit {
    /// Only this workspace's calls [default: every workspace's]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Only this tool's calls
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only refusals
    #[arg(long)]
    refused: bool,
    /// Show changes of policies, personas, plugins, servers and tokens, in place of calls
    #[arg(long, conflicts_with_all = ["workspace", "tool", "refused"])]
    changes: bool,
    /// How many of the latest records to show
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    format: Format,
}

impl Audit {
    pub fn run(self, places: Places) -> anyhow::Result<()> {
        Client::new(places.clone())?.ask_if_running::<()>(&Request::Flush)?;
        let workspace = self.workspace.as_deref().map(super::recorded_name).transpose()?;
        let mut records = audit::read(&places).context("cannot read the audit log")?;
        records.retain(|record| {
            workspace.as_ref().is_none_or(|workspace| record.workspace == *workspace)
                && self.tool.as_ref().is_none_or(|tool| record.tool == *tool)
                && (!self.refused || record.decision == Decision::Refused)
        });
        let is_unfiltered = workspace.is_none() && self.tool.is_none() && !self.refused;
        let changes = if is_unfiltered {
            audit::read_changes(&places).context("cannot read the log of changes")?
        } else {
            Vec::new()
        };
        let records = if self.changes { &[] } else { latest(&records, self.limit) };
        let changes = latest(&changes, self.limit);

        let heading = ["TIME", "WORKSPACE", "PERSONA", "TOOL", "RESULT", "MS"].map(String::from);
        self.format.print(&json!({ "records": records, "changes": changes }), || {
            if !self.changes {
                return table([heading].into_iter().chain(records.iter().map(row)));
            }
            let rows = changes.iter().map(|change| [local(change.time), change.to_string()]);
            table([["TIME", "CHANGE"].map(String::from)].into_iter().chain(rows))
        })
    }
}

fn latest<T>(all: &[T], most: usize) -> &[T] {
    &all[all.len().saturating_sub(most)..]
}

fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string()
}

fn row(record: &Record) -> [String; 6] {
    let route = if record.route == Route::Direct { "" } else { " (indirect)" };
    let decision = if record.decision == Decision::Refused { "refused: " } else { "" };
    let answer = record.confirmation.map(|answer| format!(" ({})", plain(&json!(answer))));
    [
        local(record.time),
        record.workspace.clone(),
        record.persona.clone(),
        format!("{}{route}", record.tool),
        format!("{decision}{}{}", record.outcome, answer.unwrap_or_default()),
        format!("{:.1}", record.duration_us as f64 / 1000.0),
    ]
}
