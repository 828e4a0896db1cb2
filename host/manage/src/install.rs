//! `install`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::json;
use toolbay_policy::paths;

use crate::ides::{Ide, Settings, fixed_workspace, is_http};
use crate::output::Format;

#[derive(clap::Args)]
pub struct Install {
    /// The IDE
    #[arg(value_name = "CLIENT", ignore_case = true)]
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

impl Install {
    pub fn run(self) -> anyhow::Result<()> {
        let folder = |given: &PathBuf| {
            given.canonicalize().ok().filter(|folder| folder.is_dir()).with_context(|| {
                format!("--workspace {}: there is no such folder", given.display())
            })
        };
        let project = self.workspace.as_ref().map(folder).transpose()?;
        let file = self.ide.file(project.as_deref())?;
        // A cloned repository could ship its file as a link to any other.
        if let Some(project) = project.as_ref().filter(|project| file.starts_with(project)) {
            ensure!(
                paths::resolve(&file).starts_with(project),
                "{} is a link that leads out of the project; nothing is changed",
                file.display()
            );
        }
        let unusable =
            || format!("{} is left as it is, because it cannot be edited", file.display());
        let settings = Settings::read(self.ide, &file).with_context(unusable)?;
        ensure!(
            self.remove || !is_http(&settings.entry),
            "{} has toolbay as an HTTP server; to replace that, use --remove first",
            file.display()
        );

        let is_anothers = project
            .as_deref()
            .zip(fixed_workspace(&settings.entry))
            .is_some_and(|(project, named)| project != named);
        ensure!(
            !(self.remove && is_anothers && self.ide == Ide::ClaudeDesktop),
            "the entry in {} is for another workspace; leave --workspace out to remove it",
            file.display()
        );

        let entry = (!self.remove)
            .then(|| self.ide.entry(project.as_deref(), &settings.entry))
            .transpose()?;
        let edited = if self.remove && settings.entry.is_null() {
            settings.text.clone()
        } else {
            settings.with(entry.as_ref()).with_context(unusable)?
        };
        let is_changed = edited != settings.text;
        if is_changed && !self.dry_run {
            paths::replace(&file, edited)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        let report = json!({ "client": self.ide.name(), "file": file, "entry": entry, "changed": is_changed, "dry_run": self.dry_run });
        self.format.print(&report, || match (is_changed, self.dry_run, self.remove) {
            (false, _, false) => format!("{} has toolbay already.", file.display()),
            (false, _, true) => format!("{} has no entry of toolbay.", file.display()),
            (true, true, false) => {
                format!("Would set toolbay in {} to:\n{:#}", file.display(), report["entry"])
            }
            (true, true, true) => format!("Would take toolbay out of {}.", file.display()),
            (true, false, false) => format!(
                "toolbay is in {}. Restart {} if it is open.",
                file.display(),
                self.ide.name()
            ),
            (true, false, true) => format!("toolbay is out of {}.", file.display()),
        })
    }
}
