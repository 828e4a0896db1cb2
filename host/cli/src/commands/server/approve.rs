//! `server approve`.

use std::io::{self, IsTerminal};

use anyhow::{Context, ensure};
use toolbay_policy::Places;
use toolbay_provider_gateway::{Changes, ServerAction, ToolChange};

use super::{Workspace, say_state};
use crate::output::{confirm, say};

#[derive(clap::Args)]
pub struct Approve {
    /// The server
    name: String,
    /// On a terminal, approve without a question
    #[arg(long, short)]
    yes: bool,
    /// Only show the difference
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    #[command(flatten)]
    workspace: Workspace,
}

impl Approve {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let (name, workspace) = (&self.name, &self.workspace);
        let report = workspace.administer(places, name, ServerAction::Check)?;
        let Changes { tools, instructions, digest } = &report.changes;
        if tools.is_empty() && instructions.is_none() {
            return say_state(&report).and_then(|()| say("No tool is new or changed."));
        }
        for ToolChange { tool, is_new, difference } in tools {
            say(format!(
                "{tool} {}:\n{difference}",
                if *is_new { "is new" } else { "has changed" }
            ))?;
        }
        if let Some(difference) = instructions {
            say(format!("The server's instructions have changed:\n{difference}"))?;
        }
        if self.dry_run {
            return say("Nothing is approved, as this is a dry run.");
        }
        let is_asked = !self.yes && io::stdin().is_terminal();
        ensure!(!is_asked || confirm("Offer these to the model?")?, "nothing is approved");
        let digest = digest.clone().context("the daemon has sent no digest")?;
        workspace.administer(places, name, ServerAction::Approve(digest))?;
        let also = if instructions.is_some() { " and the instructions" } else { "" };
        say(format!("{} tool(s){also} of {name} are approved.", tools.len()))
    }
}
