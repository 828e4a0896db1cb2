//! `import`.

use std::path::PathBuf;

use toolbay_manage::import::{self, Report, SkillReport};
use toolbay_policy::Places;

use crate::output::Format;

#[derive(clap::Args)]
pub struct Import {
    /// The config.json of workspace-mcp, or the folder of ai-workflow
    path: PathBuf,
    /// Only show what would be carried over
    #[arg(long)]
    dry_run: bool,
    /// The workspace of the jobs that name no repository
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Import {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { path, dry_run, workspace, format } = self;
        let report = import::Import { path, dry_run, workspace }.run(places)?;
        format.print(&report, || describe(&report))
    }
}

fn describe(report: &Report) -> String {
    let skills = |is_wanted: fn(Option<bool>) -> bool| {
        let line = |skill: &SkillReport| match &skill.problem {
            Some(problem) => format!("{}: {problem}", skill.name),
            None => skill.name.clone(),
        };
        report.skills.iter().filter(|skill| is_wanted(skill.can_run)).map(line).collect()
    };
    let lists = [
        (if report.dry_run { "Would import" } else { "Imported" }, &report.imported),
        ("There already", &report.unchanged),
        ("Not imported", &report.not_imported),
        ("Skills that can run", &skills(|can_run| can_run == Some(true))),
        ("Skills that cannot run yet", &skills(|can_run| can_run == Some(false))),
        ("Other skills", &skills(|can_run| can_run.is_none())),
    ];
    let list = |(title, lines): &(&str, &Vec<String>)| {
        format!(
            "{title}:\n{}",
            lines.iter().map(|line| format!("  {}\n", line.replace('\n', " "))).collect::<String>()
        )
    };
    let text: String = lists.iter().filter(|(_, lines)| !lines.is_empty()).map(list).collect();
    if text.is_empty() { "There was nothing to import.".into() } else { text }
}
