//! `init` and `analyze`: saving the detected apps as `app_globs`.

use std::path::Path;

use anyhow::Context;
use serde_json::json;
use toml_edit::{Array, Item, value};
use toolbay_policy::{ConfigFile, Places};
use toolbay_provider_code::Analysis;
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use super::Workspace;
use crate::output::Format;

#[derive(clap::Args)]
pub struct Analyze {
    /// Only show what would be saved
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

impl Analyze {
    /// With `extend`, globs that are already there are added to; without, they are left alone.
    pub fn run(self, places: &Places, extend: bool) -> anyhow::Result<()> {
        let analysis: Analysis =
            Client::new(places.clone())?.ask(&Request::Analyze(self.workspace.hints()?))?;
        let file = &places.config;
        let mut config = ConfigFile::open(places)?;
        let entry = config.workspace(Path::new(&analysis.workspace))?;
        let mut globs: Vec<String> = strings(entry.get("app_globs"));
        let count = globs.len();
        if extend || globs.is_empty() {
            let new: Vec<String> = analysis
                .suggested_globs
                .iter()
                .filter(|glob| !globs.contains(glob))
                .cloned()
                .collect();
            globs.extend(new);
        }
        let is_changed = globs.len() > count;
        if is_changed && !self.dry_run {
            let list = entry.entry("app_globs").or_insert(value(Array::new())).as_array_mut();
            list.context("app_globs is not a list")?.extend(&globs[count..]);
            config.save()?;
        }

        let saved = is_changed && !self.dry_run;
        let report = json!({ "workspace": analysis.workspace, "suggested": analysis.suggested_globs, "app_globs": globs, "saved": saved });
        self.format.print(&report, || {
            let verb = match (is_changed, self.dry_run) {
                (false, _) => "Already in",
                (true, true) => "Would be saved in",
                (true, false) => "Saved in",
            };
            format!(
                "app_globs = {}\n{verb} {}, for {}.",
                json!(globs),
                file.display(),
                analysis.workspace
            )
        })
    }
}

fn strings(list: Option<&Item>) -> Vec<String> {
    list.and_then(Item::as_array)
        .into_iter()
        .flatten()
        .filter_map(|item| item.as_str().map(str::to_owned))
        .collect()
}
