//! Whether the skills of ai-workflow can run. The skills plugin is asked, so both say the same.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};
use toolbay_policy::Policy;
use toolbay_server::{Client, WorkspaceHints};

use super::importer::{Importer, Place, SkillReport, read_text};
use crate::call::call_as;

const MODULE: &str = "skills";

impl Importer<'_> {
    /// Compute steps find the repositories in `config`. The rest of config.json may hold secrets.
    pub(super) fn config_for_skills(&mut self, files: &[PathBuf], settings: &Value) {
        let reads_config = |file: &PathBuf| {
            read_text(&self.source.join(file)).is_ok_and(|text| text.contains("config"))
        };
        if settings["repositories"].is_object() && files.iter().any(reads_config) {
            let place = Place::Table(&["plugins", MODULE, "settings", "config"]);
            let repositories = without_nulls(settings["repositories"].clone());
            self.set("repositories for the skills' config", place, "repositories", &repositories);
        }
    }

    pub(super) fn check_skills(&mut self, files: &[PathBuf], workspace: Option<&Path>) {
        if files.is_empty() {
            return;
        }
        let hints = WorkspaceHints::of_this_process(workspace.map(Path::to_owned));
        let checker = self.checker(hints);
        for file in files {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let checked = checker.as_ref().map_err(|why| format!("{why:#}")).and_then(|check| {
                // A file that was there already stays, and is the one that would run.
                let installed = Some(self.places.data.join(file)).filter(|file| file.exists());
                let text = read_text(&installed.unwrap_or_else(|| self.source.join(file)));
                text.and_then(|text| check(&name, &text)).map_err(|why| format!("{why:#}"))
            });
            self.report.skills.push(match checked {
                Ok(found) => SkillReport::of(name, &found),
                Err(why) => SkillReport::unchecked(name, &why),
            });
        }
    }

    /// Calls `skill_check`, under the first persona that has it in the workspace.
    fn checker(
        &self,
        hints: WorkspaceHints,
    ) -> anyhow::Result<impl Fn(&str, &str) -> anyhow::Result<Value> + use<>> {
        let client = Client::new(self.places.clone())?;
        let call = move |persona: &str, arguments| {
            call_as(&client, hints.clone(), Some(persona), "skill_check", arguments)
        };
        let policy = Policy::load(self.places)?;
        let mut personas = policy.personas().map(|persona| persona.name.clone());
        let persona = personas.find(|persona| call(persona, json!({ "content": "" })).is_ok());
        let persona = persona.context("no persona of this workspace has the module skills")?;
        Ok(move |name: &str, text: &str| call(&persona, json!({ "content": text, "name": name })))
    }
}

/// TOML has no null.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => (members.into_iter())
            .filter(|(_, member)| !member.is_null())
            .map(|(name, member)| (name, without_nulls(member)))
            .collect(),
        other => other,
    }
}
