//! `stats`.

use std::path::PathBuf;

use serde_json::json;
use toolbay_dispatch::stats::{Calls, Statistics, Totals, Usage};
use toolbay_policy::Places;
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use crate::output::{Format, table};

#[derive(clap::Args)]
pub struct Stats {
    /// Only this workspace, tool by tool [default: every workspace]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Stats {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        Client::new(places.clone())?.ask_if_running::<()>(&Request::Flush)?;
        let mut workspaces = Statistics::read(places)?.workspaces;
        let only = self.workspace.as_deref().map(super::recorded_name).transpose()?;
        workspaces.retain(|name, _| only.as_ref().is_none_or(|only| name == only));
        let total = Totals::of(workspaces.values());
        self.format.print(&json!({ "workspaces": workspaces, "total": total }), || {
            let heading = [
                "WORKSPACE",
                "CALLS",
                "FAILED",
                "REFUSED",
                "SECONDS",
                "SKILL RUNS",
                "FILTERED",
                "CACHED",
            ]
            .map(String::from);
            let rows = workspaces.iter().map(|(name, usage)| summary(name, &Totals::of([usage])));
            let details =
                workspaces.values().filter(|_| only.is_some()).map(details).collect::<String>();
            table(
                [heading]
                    .into_iter()
                    .chain(rows)
                    .chain(only.is_none().then(|| summary("total", &total))),
            ) + &details
        })
    }
}

fn summary(name: &str, Totals { calls, skills, filter }: &Totals) -> [String; 8] {
    let [name, calls, failed, refused, seconds] = row(name, calls);
    let [runs, filtered, cached] =
        [skills.runs, filter.requests, filter.cache_hits].map(|count| count.to_string());
    [name, calls, failed, refused, seconds, runs, filtered, cached]
}

fn row(name: &str, tool: &Calls) -> [String; 5] {
    let [calls, failed, refused] =
        [tool.calls, tool.failures, tool.refusals].map(|count| count.to_string());
    [name.into(), calls, failed, refused, format!("{:.2}", tool.time_us as f64 / 1e6)]
}

fn details(usage: &Usage) -> String {
    let heading = ["TOOL", "CALLS", "FAILED", "REFUSED", "SECONDS"].map(String::from);
    let tools =
        table([heading].into_iter().chain(usage.tools.iter().map(|(name, tool)| row(name, tool))));
    let skills = usage
        .skills
        .iter()
        .map(|(name, skill)| [name.clone(), skill.runs.to_string(), skill.failures.to_string()]);
    let heading = (!usage.skills.is_empty()).then(|| ["SKILL", "RUNS", "FAILED"].map(String::from));
    format!("\n{tools}\n{}", table(heading.into_iter().chain(skills)))
}
