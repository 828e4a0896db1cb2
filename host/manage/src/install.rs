//! Adding toolbay's entry to an IDE's MCP settings, and removing it.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::{Map, Value};
use toolbay_os::{canonical, durable};
use toolbay_policy::{Places, Policy, paths};
use toolbay_server::WorkspaceHints;

use crate::ides::{Ide, Settings, fixed_workspace, is_http};

/// A change to an IDE's settings.
pub struct Install {
    /// The IDE.
    pub ide: Ide,
    /// The project whose file is edited. Without one, the user's file is.
    pub workspace: Option<PathBuf>,
    /// Whether to leave the file unwritten.
    pub dry_run: bool,
    /// Whether to remove the entry, rather than set it.
    pub remove: bool,
}

/// What was written, or would be in a dry run.
pub struct Outcome {
    /// The settings file.
    pub file: PathBuf,
    /// The keys that toolbay sets in its entry. None for a removal.
    pub entry: Option<Map<String, Value>>,
    /// False if the file was already as asked.
    pub is_changed: bool,
    /// What may still keep toolbay from working in the IDE, each with its fix.
    pub warnings: Vec<String>,
}

impl Install {
    /// Edits the file, and leaves everything in it but toolbay's entry as it is.
    pub fn run(&self, places: &Places) -> anyhow::Result<Outcome> {
        let (project, file) = settings_file(self.ide, self.workspace.as_deref())?;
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

        let policy = Policy::load(places).ok();
        let entry = (!self.remove)
            .then(|| self.ide.entry(project.as_deref(), &settings.entry, policy.as_ref()))
            .transpose()?;
        let edited = if self.remove && settings.entry.is_null() {
            settings.text.clone()
        } else {
            settings.with(entry.as_ref()).with_context(unusable)?
        };
        let is_changed = edited != settings.text;
        if is_changed && !self.dry_run {
            let is_saved = durable::replace_if_unchanged(&file, &settings.text, &edited)
                .with_context(|| format!("cannot write {}", file.display()))?;
            ensure!(
                is_saved,
                "nothing is saved, because {} has just been changed; try again",
                file.display()
            );
        }
        let is_in_project = project.is_some();
        let folder = project.or_else(|| WorkspaceHints::of_this_process(None).workspace());
        let distrust = folder.and_then(|folder| self.ide.trust_warning(&folder, is_in_project));
        let warnings = Vec::from_iter(distrust.filter(|_| !self.remove));
        Ok(Outcome { file, entry, is_changed, warnings })
    }
}

/// The project, if one is given, and its settings file or else the user's.
pub(crate) fn settings_file(
    ide: Ide,
    workspace: Option<&Path>,
) -> anyhow::Result<(Option<PathBuf>, PathBuf)> {
    let folder = |given: &Path| {
        canonical(given)
            .ok()
            .filter(|folder| folder.is_dir())
            .with_context(|| format!("--workspace {}: there is no such folder", given.display()))
    };
    let project = workspace.map(folder).transpose()?;
    let file = ide.file(project.as_deref())?;
    // A cloned repository could ship its file as a link to any other.
    if let Some(project) = project.as_ref().filter(|project| file.starts_with(project)) {
        ensure!(
            paths::resolve(&file).starts_with(project),
            "{} is a link that leads out of the project; nothing is changed",
            file.display()
        );
    }
    Ok((project, file))
}
