//! Importing the settings of workspace-mcp and ai-workflow.
//!
//! An import only adds: a key, a file or a job that already exists stays as it is, and is reported.

mod ai_workflow;
mod importer;
mod jobs;
mod skills;
mod workspace_mcp;

use std::path::PathBuf;

use anyhow::{Context, bail};
use serde_json::Value;
use toolbay_os::canonical;
use toolbay_policy::{ConfigFile, Places};

use self::importer::{Importer, read_text};

pub use self::importer::{Report, SkillReport};

/// What to import.
pub struct Import {
    /// The `config.json` of workspace-mcp, or the folder of ai-workflow.
    pub path: PathBuf,
    /// Whether to only report, and change nothing.
    pub dry_run: bool,
    /// The workspace of the jobs that name no repository.
    pub workspace: Option<PathBuf>,
}

impl Import {
    /// Detects which program the settings are from, and imports them.
    pub fn run(&self, places: &Places) -> anyhow::Result<Report> {
        let path = canonical(&self.path)
            .with_context(|| format!("there is no {}", self.path.display()))?;
        let (source, file) = match path.parent().filter(|_| path.is_file()) {
            Some(folder) => (folder.to_owned(), path.clone()),
            None => (path.clone(), path.join("config.json")),
        };
        let read = || {
            anyhow::Ok(serde_json::from_str::<serde_json::Map<_, _>>(&read_text(&file)?)?.into())
        };
        let settings: Value = file
            .exists()
            .then(read)
            .transpose()
            .with_context(|| {
                format!(
                    "{} is not a JSON object; give a config.json, or its folder",
                    file.display()
                )
            })?
            .unwrap_or_default();

        let report = Report { dry_run: self.dry_run, ..Report::default() };
        let mut importer = Importer { places, source, config: ConfigFile::open(places)?, report };
        let has = |keys: &[&str]| keys.iter().any(|key| settings.get(key).is_some());
        if has(&["workspaceRoot", "appGlobs"]) {
            importer.workspace_mcp(&settings);
            importer.save()?;
        } else if has(&["repositories", "schedules"])
            || ["personas", "skills", "memory"]
                .iter()
                .any(|name| importer.source.join(name).is_dir())
        {
            let known = importer.ai_workflow(&settings);
            // The jobs are checked against the personas and the skills.
            importer.save()?;
            importer.check_skills(&known.skills, self.workspace.as_deref());
            importer.jobs(&settings["schedules"], &known, self.workspace.as_deref());
        } else {
            bail!(
                "{} is neither workspace-mcp's config.json, with workspaceRoot, nor ai-workflow's folder, with personas, skills or memory",
                path.display()
            );
        }
        Ok(importer.report)
    }
}
