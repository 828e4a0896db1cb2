//! The personas, repositories, skills and memory of ai-workflow.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};
use toolbay_os::canonical;

use super::importer::{Importer, Place, read_text};

const MAX_DEPTH: usize = 8;

/// What the steps after saving refer to.
#[derive(Default)]
pub(super) struct Known {
    pub repositories: BTreeMap<String, PathBuf>,
    /// The personas that were imported, each with the skills that it named.
    pub personas: BTreeMap<String, Value>,
    /// The skills' files, relative to the source.
    pub skills: Vec<PathBuf>,
}

fn is_yaml(file: &Path) -> bool {
    file.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
    })
}

/// The modules that do the work of one of theirs.
fn modules_for(theirs: &str) -> &'static [&'static str] {
    match theirs
        .to_lowercase()
        .trim_end_matches("_basic")
        .trim_end_matches("_extra")
        .trim_end_matches("_core")
    {
        "workflow" => &["workspace", "memory", "skills", "schedule"],
        "git" => &["git"],
        "k8s" => &["k8s"],
        "code_search" => &["workspace"],
        _ => &[],
    }
}

impl Importer<'_> {
    pub(super) fn ai_workflow(&mut self, settings: &Value) -> Known {
        let mut known = Known::default();
        for file in self.files("personas", 1).into_iter().filter(|file| is_yaml(file)) {
            match self.persona(&file) {
                Ok(persona) => known.personas.extend(persona),
                Err(why) => self.skip(&file.display().to_string(), format!("{why:#}")),
            }
        }
        self.allow_loading(&known);
        for (project, repository) in settings["repositories"].as_object().into_iter().flatten() {
            let what = format!("repositories.{project}");
            let Some(folder) = repository["path"].as_str().map(|path| self.folder(path)) else {
                self.skip(&what, "it has no path.");
                continue;
            };
            self.set(
                &format!("{what} at {}", folder.display()),
                Place::Workspace(&folder),
                "project",
                &json!(project),
            );
            self.skip_others(&format!("{what}."), repository, &["path"]);
            known.repositories.insert(project.clone(), folder);
        }
        known.skills = self.files("skills", 1);
        for file in [known.skills.clone(), self.files("memory", MAX_DEPTH)].concat() {
            self.data_file(&file);
        }
        known.skills.retain(|file| is_yaml(file));
        self.config_for_skills(&known.skills, settings);
        let jobs = &settings["schedules"]["jobs"];
        for (key, is_fit) in [
            ("repositories", settings["repositories"].is_object()),
            ("schedules", settings["schedules"].is_object() && (jobs.is_array() || jobs.is_null())),
        ] {
            if !is_fit && !settings[key].is_null() {
                self.skip(key, "it is not in the form that ai-workflow writes.");
            }
        }
        self.skip_others("", settings, &["repositories", "schedules"]);
        known
    }

    /// Relative to the source, in order. A link could lead to any of the user's files, and is not followed.
    fn files(&mut self, folder: impl AsRef<Path>, depth: usize) -> Vec<PathBuf> {
        let mut entries: Vec<_> =
            fs::read_dir(self.source.join(&folder)).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut files = Vec::new();
        for entry in entries
            .into_iter()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        {
            let relative = folder.as_ref().join(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_file() => files.push(relative),
                Ok(kind) if kind.is_dir() && depth > 1 => {
                    files.extend(self.files(relative, depth - 1))
                }
                _ => self.skip(
                    &relative.display().to_string(),
                    "it is a link, or a folder that toolbay would not look in.",
                ),
            }
        }
        files
    }

    fn yaml(&self, file: &Path) -> anyhow::Result<Value> {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let parsed = serde_saphyr::from_str_with_options::<Option<Value>>(
            &read_text(&self.source.join(file))?,
            options,
        );
        Ok(parsed.context("it is not valid YAML")?.unwrap_or_default())
    }

    fn persona(&mut self, file: &Path) -> anyhow::Result<Option<(String, Value)>> {
        let (theirs, name) =
            (self.yaml(file)?, file.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let (what, mut modules) = (format!("the persona {name}"), Vec::new());
        let tools: Vec<String> =
            serde_json::from_value(theirs["tools"].clone()).context("it has no list of tools")?;
        for tool in &tools {
            match modules_for(tool) {
                [] => self.skip(
                    &format!("{what}, its module {tool}"),
                    "toolbay has none like it. `toolbay plugin add` adds one.",
                ),
                ours => modules.extend(
                    ours.iter().filter(|module| !modules.contains(*module)).collect::<Vec<_>>(),
                ),
            }
        }
        let mut ours = json!({ "description": theirs["description"].as_str().unwrap_or_default(), "modules": modules });
        match theirs["persona"].as_str().map(|given| self.instructions(given)) {
            Some(Ok(instructions)) => ours["instructions"] = instructions.into(),
            Some(Err(why)) => self.skip(&format!("{what}, its instructions"), format!("{why:#}")),
            None => {}
        }
        for (module, grant) in [
            ("memory", json!({ "data": "write" })),
            ("k8s", json!({ "clusters": { "*": { "access": "read" } } })),
        ] {
            if modules.contains(&module) {
                ours["grants"][module] = grant;
            }
        }
        let is_shipped =
            self.config.document.get("personas").and_then(|all| all.get(&name)).is_none()
                && self.config.policy()?.personas().any(|persona| persona.name == name);
        anyhow::ensure!(
            !is_shipped,
            "toolbay ships a persona of that name, which stays. Rename the file to import it."
        );
        if !self.set(&what, Place::Table(&["personas"]), &name, &ours) {
            return Ok(None);
        }
        if modules.contains(&"git") || modules.contains(&"k8s") {
            self.skip(
                &format!("{what}, its right to change repositories and clusters"),
                format!("it only reads them, until you grant more under [personas.{name}.grants]."),
            );
        }
        if theirs.get("skills").is_some() {
            self.skip(
                &format!("{what}, its list of skills"),
                "it has every skill whose tools it permits.",
            );
        }
        self.skip_others(
            &format!("{what}, its "),
            &theirs,
            &["name", "description", "persona", "tools", "skills"],
        );
        Ok(Some((name, theirs["skills"].clone())))
    }

    /// The text itself, or the path of a Markdown file in the source.
    fn instructions(&self, given: &str) -> anyhow::Result<String> {
        if given.contains('\n') || !given.to_lowercase().ends_with(".md") {
            return Ok(given.into());
        }
        let places = [self.source.join(given), self.source.join("personas").join(given)];
        let file = places
            .iter()
            .filter_map(|file| canonical(file).ok())
            .find(|file| file.starts_with(&self.source));
        Ok(read_text(
            &file.with_context(|| format!("there is no {given} in {}.", self.source.display()))?,
        )?
        .replace("\r\n", "\n"))
    }

    /// Where nothing bounds `persona_load` yet, the new personas join the shipped ones.
    fn allow_loading(&mut self, known: &Known) {
        let Ok(policy) = self.config.policy().map(std::sync::Arc::new) else { return };
        let standing = policy.for_workspace(None, None);
        let missing: Vec<&String> =
            known.personas.keys().filter(|name| standing.may_load(name).is_err()).collect();
        if ["default_persona", "switch_to"].iter().any(|key| self.config.document.contains_key(key))
        {
            missing.iter().for_each(|name| {
                self.skip(
                    &format!("the choice of the persona {name}"),
                    "add it to switch_to, or give it to a workspace.",
                )
            });
        } else if !missing.is_empty() {
            let names: Vec<&String> =
                standing.loadable().map(|persona| &persona.name).chain(missing).collect();
            self.set("the choice of personas", Place::Table(&[]), "switch_to", &json!(names));
        }
    }

    fn data_file(&mut self, file: &Path) {
        let what = file.display().to_string();
        let is_readable_there = file.extension().is_some_and(|ending| ending == "yaml")
            || file.starts_with("skills") && is_yaml(file);
        match self.yaml(file) {
            _ if !is_readable_there => self.skip(&what, "only .yaml files are carried over."),
            Ok(_) => self.copy(file),
            Err(why) => self.skip(&what, format!("{why:#}")),
        }
    }
}
