//! What both importers do: add a key or a file unless it exists, and report on it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use toolbay_git::folder_at;
use toolbay_os::durable;
use toolbay_policy::{ConfigFile, EditError, Places, paths};

const MAX_BYTES: u64 = 2 << 20;

/// What an import did, with one line for each item.
#[derive(Default, Serialize)]
pub struct Report {
    /// Whether nothing was really changed.
    pub dry_run: bool,
    /// What was added.
    pub imported: Vec<String>,
    /// What already existed with the same value.
    pub unchanged: Vec<String>,
    /// What was left out, each with the reason and what to do.
    pub not_imported: Vec<String>,
    /// Whether each skill can run.
    pub skills: Vec<SkillReport>,
}

/// What a skill lacks under any persona.
#[derive(Serialize)]
pub struct SkillReport {
    /// Its file's name.
    pub name: String,
    /// None if it could not be checked.
    pub can_run: Option<bool>,
    /// As `skill_list` gives it: the missing tools, imports, names and interpreter.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub lacks: Value,
    /// The same in words, or what is wrong with its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl SkillReport {
    /// From the result of `skill_check`.
    pub(super) fn of(name: String, found: &Value) -> Self {
        let lacks = found["lacks"].clone();
        let problem = &found[if lacks.is_null() { "problem" } else { "refusal" }];
        let problem = problem.as_str().map(str::to_owned);
        Self { name, can_run: Some(problem.is_none()), lacks, problem }
    }

    pub(super) fn unchecked(name: String, why: &str) -> Self {
        let problem = Some(format!("It was not checked: {why}. skill_list does that too."));
        Self { name, can_run: None, lacks: Value::Null, problem }
    }
}

pub(super) struct Importer<'a> {
    pub places: &'a Places,
    /// The folder of the files that are imported.
    pub source: PathBuf,
    pub config: ConfigFile<'a>,
    pub report: Report,
}

/// A table of the configuration.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Table(&'a [&'a str]),
    Workspace(&'a Path),
}

pub(super) fn read_text(file: &Path) -> anyhow::Result<String> {
    anyhow::ensure!(
        file.metadata()?.len() <= MAX_BYTES,
        "it is larger than {} MiB",
        MAX_BYTES >> 20
    );
    Ok(fs::read_to_string(file)?.trim_start_matches('\u{feff}').into())
}

impl Importer<'_> {
    pub(super) fn save(&self) -> Result<(), EditError> {
        if self.report.dry_run { Ok(()) } else { self.config.save() }
    }

    pub(super) fn skip(&mut self, what: &str, why: impl std::fmt::Display) {
        self.report.not_imported.push(format!("{what}: {why}"));
    }

    /// Reports every value under `value` whose dotted name is not among those that were handled.
    pub(super) fn skip_others(&mut self, name: &str, value: &Value, handled: &[&str]) {
        for (key, member) in value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !handled.contains(&key.as_str()))
        {
            let inner: Vec<&str> = handled
                .iter()
                .filter_map(|path| path.strip_prefix(key.as_str())?.strip_prefix('.'))
                .collect();
            if inner.is_empty() || !member.is_object() {
                self.skip(&format!("{name}{key}"), "toolbay has no such setting.");
            } else {
                self.skip_others(&format!("{name}{key}."), member, &inner);
            }
        }
    }

    pub(super) fn folder(&self, given: &str) -> PathBuf {
        paths::resolve(&paths::expand(Path::new(given), &self.source))
    }

    /// Sets a key that has no value yet, unless the result would be invalid. Returns whether it has the value now.
    pub(super) fn set(&mut self, what: &str, place: Place<'_>, key: &str, value: &Value) -> bool {
        let before = self.config.clone();
        let result = self.try_set(place, key, value);
        match &result {
            Ok(true) => self.report.imported.push(format!("{what}, as {key}")),
            Ok(false) => self.report.unchanged.push(what.into()),
            Err(why) => self.skip(what, why),
        }
        if !matches!(result, Ok(true)) {
            self.config = before;
        }
        result.is_ok()
    }

    fn try_set(&mut self, place: Place<'_>, key: &str, value: &Value) -> anyhow::Result<bool> {
        let table: &mut dyn toml_edit::TableLike = match place {
            Place::Table(keys) => self.config.table(keys)?,
            Place::Workspace(folder) => self.workspace_entry(folder, key)?,
        };
        let new = toml::Value::try_from(value)?;
        if let Some(known) = table.get(key) {
            let known = known
                .clone()
                .into_value()
                .ok()
                .and_then(|known| known.to_string().trim().parse::<toml::Value>().ok());
            anyhow::ensure!(
                known == Some(new),
                "the configuration has another {key} already, which stays."
            );
            return Ok(false);
        }
        let item = toml_edit::value(new.to_string().parse::<toml_edit::Value>()?);
        table.insert(key, item.into_table().map_or_else(|item| item, toml_edit::Item::Table));
        self.config.policy().map(|_| true).map_err(|error| anyhow::anyhow!("{}", error.reason()))
    }

    /// An entry hides the one that governed its folder, so it starts with what that one says, short of the key
    /// that is about to be set. One with only `app_globs` hides nothing.
    fn workspace_entry(
        &mut self,
        folder: &Path,
        key: &str,
    ) -> Result<&mut toml_edit::Table, EditError> {
        let policy = self.config.policy().ok().filter(|_| key != "app_globs");
        let governing =
            policy.and_then(|policy| policy.entry_above(&folder_at(folder)).map(Path::to_owned));
        let above = governing
            .map(|above| self.config.workspace(&above).cloned())
            .transpose()?
            .unwrap_or_default();
        let entry = self.config.workspace(folder)?;
        for (name, item) in above.iter().filter(|(name, _)| {
            *name != key && ["persona", "switch_to", "ai", "project", "ignore"].contains(name)
        }) {
            entry.entry(name).or_insert(item.clone());
        }
        Ok(entry)
    }

    /// Copies a file into the data folder.
    pub(super) fn copy(&mut self, relative: &Path) {
        let (what, target) = (relative.display().to_string(), self.places.data.join(relative));
        let copied = read_text(&self.source.join(relative)).and_then(|text| {
            if target.symlink_metadata().is_ok() {
                anyhow::ensure!(
                    read_text(&target).is_ok_and(|known| known == text),
                    "{} is there already, and stays.",
                    target.display()
                );
                return Ok(false);
            }
            if !self.report.dry_run {
                durable::replace(&target, text)?;
            }
            Ok(true)
        });
        match copied {
            Ok(true) => self.report.imported.push(what),
            Ok(false) => self.report.unchanged.push(what),
            Err(why) => self.skip(&what, why),
        }
    }
}
