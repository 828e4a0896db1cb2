//! `audit`.

use std::path::PathBuf;

use anyhow::Context;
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
        let latest = &records[records.len().saturating_sub(self.limit)..];
        let heading = ["TIME", "WORKSPACE", "PERSONA", "TOOL", "RESULT", "MS"].map(String::from);
        self.format.print(&json!({ "records": latest }), || {
            table([heading].into_iter().chain(latest.iter().map(row)))
        })
    }
}

fn row(record: &Record) -> [String; 6] {
    let route = if record.route == Route::Direct { "" } else { " (indirect)" };
    let decision = if record.decision == Decision::Refused { "refused: " } else { "" };
    let answer = record.confirmation.map(|answer| format!(" ({})", plain(&json!(answer))));
    [
        record.time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string(),
        record.workspace.clone(),
        record.persona.clone(),
        format!("{}{route}", record.tool),
        format!("{decision}{}{}", record.outcome, answer.unwrap_or_default()),
        format!("{:.1}", record.duration_us as f64 / 1000.0),
    ]
}
