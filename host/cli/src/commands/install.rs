//! `install`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use toolbay_manage::Ide;
use toolbay_manage::install::{self, Outcome};
use toolbay_policy::Places;

use crate::output::Format;

#[derive(clap::Args)]
pub struct Install {
    /// The IDE
    #[arg(value_name = "CLIENT", ignore_case = true, value_parser = ide_parser())]
    ide: Ide,
    /// Write this project's file, not the user's
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Only show what would be written
    #[arg(long)]
    dry_run: bool,
    /// Take toolbay's entry out
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    format: Format,
}

pub(super) fn ide_parser() -> impl TypedValueParser<Value = Ide> {
    PossibleValuesParser::new(Ide::ALL.map(Ide::name)).try_map(|name| {
        Ide::ALL
            .into_iter()
            .find(|ide| ide.name().eq_ignore_ascii_case(&name))
            .ok_or("there is no such client")
    })
}

impl Install {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { ide, workspace, dry_run, remove, format } = self;
        let Outcome { file, entry, is_changed, warnings } =
            install::Install { ide, workspace, dry_run, remove }.run(places)?;
        let report = json!({ "client": ide.name(), "file": file, "entry": entry, "changed": is_changed, "dry_run": dry_run, "warnings": warnings });
        let outcome = match (is_changed, dry_run, remove) {
            (false, _, false) => format!("{} has toolbay already.", file.display()),
            (false, _, true) => format!("{} has no entry of toolbay.", file.display()),
            (true, true, false) => {
                format!("Would set toolbay in {} to:\n{:#}", file.display(), report["entry"])
            }
            (true, true, true) => format!("Would take toolbay out of {}.", file.display()),
            (true, false, false) => {
                format!("toolbay is in {}. Restart {} if it is open.", file.display(), ide.name())
            }
            (true, false, true) => format!("toolbay is out of {}.", file.display()),
        };
        format.print(&report, || [vec![outcome], warnings].concat().join("\n"))
    }
}
