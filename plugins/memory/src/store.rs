//! Which file a key means, which files are this project's, and reading and changing one.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde_json::Value;
use toolbay_sdk::data::{self, Part};
use toolbay_sdk::host::{self, Context};
use toolbay_sdk::{Result, http};

use crate::{rewrite, yaml};

pub(crate) const CURRENT_WORK: &str = "state/current_work";
pub(crate) const PATTERNS: &str = "learned/usage_patterns";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 2 << 20;

/// The memory folder, as one project and persona see it.
pub(crate) struct Memory {
    root: PathBuf,
    pub context: Context,
}

pub(crate) struct Document {
    /// As it is given to tools.
    pub key: String,
    root: PathBuf,
    /// Relative to the root.
    file: String,
    /// Read for as long as the file does not exist.
    seed: Option<String>,
}

/// A name as one part of a path, whatever characters it has.
pub(crate) fn as_part(name: &str) -> String {
    let is_plain =
        !name.starts_with('.') && name.chars().all(|c| c.is_alphanumeric() || " ._-+@".contains(c));
    if is_plain { name.into() } else { http::escape(name).replace('.', "%2E") }
}

impl Memory {
    pub fn open() -> Result<Self> {
        Ok(Self { root: data::folder(Part::Shared)?.into(), context: host::context() })
    }

    pub fn document(&self, key: &str) -> Result<Document> {
        let spelled = key.trim().replace('\\', "/");
        let key = [".yaml", ".yml"]
            .iter()
            .find_map(|ending| spelled.strip_suffix(ending))
            .unwrap_or(&spelled);
        let parts: Vec<&str> = key.split('/').collect();
        let is_unfit = |part: &&str| {
            part.is_empty()
                || part.starts_with('.')
                || part.len() > 240
                || part.contains(char::is_control)
        };
        if parts.len() > 8 || parts.iter().any(is_unfit) {
            return Err(format!("{key:.100} is not a key. Give up to 8 names with / between them, none starting with a dot, such as {CURRENT_WORK}.").into());
        }
        if !self.is_own(key) {
            return Err(format!(
                "{key} belongs to another project or persona. This is {}, as {}.",
                self.context.project, self.context.persona
            )
            .into());
        }
        let (root, project) = (self.root.clone(), as_part(&self.context.project));
        let of_project =
            [CURRENT_WORK, PATTERNS].into_iter().find(|known| known.eq_ignore_ascii_case(key));
        Ok(match of_project.and_then(|key| key.split_once('/')) {
            Some((kind, name)) => Document {
                key: format!("{kind}/{name}"),
                root,
                file: format!("{kind}/projects/{project}/{name}.yaml"),
                seed: Some(format!("{kind}/{name}.yaml")),
            },
            None => Document { key: key.into(), root, file: format!("{key}.yaml"), seed: None },
        })
    }

    /// Folder names are compared in any letter case, as some file systems do.
    fn is_own(&self, key: &str) -> bool {
        let parts: Vec<&str> = key.split('/').collect();
        let lower: Vec<String> = parts.iter().take(2).map(|part| part.to_lowercase()).collect();
        let (project, persona) = (as_part(&self.context.project), as_part(&self.context.persona));
        match (lower.join("/").as_str(), parts.get(2..).unwrap_or_default()) {
            ("state/projects" | "learned/projects", [owner, _, ..]) => *owner == project,
            ("knowledge/personas", rest @ [_, _, ..]) => rest == [persona, project],
            _ => true,
        }
    }

    /// Of all files, other projects' too.
    pub fn stored_keys(&self) -> Result<Vec<String>> {
        let entries = data::scan(&self.root.to_string_lossy())?;
        let keys = entries.iter().filter(|entry| !entry.is_folder && !entry.path.starts_with('.'));
        let mut keys: Vec<String> =
            keys.filter_map(|entry| Some(entry.path.strip_suffix(".yaml")?.into())).collect();
        keys.sort();
        Ok(keys)
    }

    /// Those that this project may use, as it spells them.
    pub fn keys(&self) -> Result<Vec<String>> {
        let aliases = [self.document(CURRENT_WORK)?, self.document(PATTERNS)?];
        let spelled = |key: String| {
            aliases
                .iter()
                .find(|alias| alias.file == format!("{key}.yaml"))
                .map_or(key, |alias| alias.key.clone())
        };
        let mut keys: Vec<String> =
            self.stored_keys()?.into_iter().filter(|key| self.is_own(key)).map(spelled).collect();
        keys.sort();
        keys.dedup();
        Ok(keys)
    }
}

impl Document {
    /// None if there is no such file.
    pub fn read(&self) -> Result<Option<Value>> {
        self.text()?.map(|text| self.parse(&text)).transpose()
    }

    /// Reads, changes and writes it under the lock. If the change fails, nothing is written.
    pub fn change<T>(&self, change: impl FnOnce(&mut Value) -> Result<T>) -> Result<T> {
        let _lock = data::take_lock()?;
        let text = self.text()?.unwrap_or_default();
        let old = self.parse(&text)?;
        let mut new = old.clone();
        let result = change(&mut new)?;
        if new != old {
            let (rewritten, is_fresh) = rewrite::rewrite(&text, &old, &new)?;
            if is_fresh {
                self.write(&self.history(), text.as_bytes())?;
            }
            self.write(&self.file, rewritten.as_bytes())?;
        }
        Ok(result)
    }

    /// Returns where the content before it is kept, if there was any.
    pub fn replace(&self, text: &str) -> Result<Option<PathBuf>> {
        let _lock = data::take_lock()?;
        let (copy, before) = (self.history(), self.bytes(&self.file)?);
        let before = before.filter(|before| before != text.as_bytes());
        before.iter().try_for_each(|before| self.write(&copy, before))?;
        self.write(&self.file, text.as_bytes())?;
        Ok(before.map(|_| self.root.join(copy)))
    }

    fn history(&self) -> String {
        format!(".history/{}", self.file)
    }

    fn bytes(&self, file: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.root.join(file)) {
            Ok(bytes) if bytes.len() > MAX_BYTES => Err(self.too_large()),
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => {
                Err(format!("{} cannot be read: {error}.", self.root.join(file).display()).into())
            }
        }
    }

    fn text(&self) -> Result<Option<String>> {
        let bytes = match (self.bytes(&self.file)?, &self.seed) {
            (None, Some(seed)) => self.bytes(seed)?,
            (bytes, _) => bytes,
        };
        let text = bytes
            .map(String::from_utf8)
            .transpose()
            .map_err(|_| self.damaged("it is not UTF-8"))?;
        Ok(text.map(|text| text.trim_start_matches('\u{feff}').into()))
    }

    fn parse(&self, text: &str) -> Result<Value> {
        yaml::parse(text).map_err(|error| self.damaged(&error.to_string()))
    }

    fn write(&self, file: &str, content: &[u8]) -> Result<()> {
        if content.len() > MAX_BYTES {
            return Err(self.too_large());
        }
        match self.bytes(".version")? {
            None => data::replace(&self.root.join(".version"), format!("{VERSION}\n").as_bytes())?,
            Some(stored)
                if String::from_utf8_lossy(&stored)
                    .trim()
                    .parse()
                    .is_ok_and(|stored: u32| stored > VERSION) =>
            {
                return Err(format!(
                    "{} was written by a newer toolbay. Upgrade this one.",
                    self.root.display()
                )
                .into());
            }
            Some(_) => {}
        }
        Ok(data::replace(&self.root.join(file), content).map_err(|error| {
            format!("{} cannot be written: {error}. Nothing was changed.", self.key)
        })?)
    }

    fn damaged(&self, why: &str) -> toolbay_sdk::Error {
        let is_seeded = !self.root.join(&self.file).exists();
        let file = self.root.join(self.seed.as_ref().filter(|_| is_seeded).unwrap_or(&self.file));
        format!("{} is not valid YAML: {why}.\nIt is left as it is. The user can correct it, or memory_write replaces it.", file.display()).into()
    }

    fn too_large(&self) -> toolbay_sdk::Error {
        format!(
            "{} would pass the limit of {} MiB. Move a part to another key.",
            self.key,
            MAX_BYTES >> 20
        )
        .into()
    }
}

/// The window's date and time of day.
pub(crate) fn now() -> (String, String) {
    let time = host::local_time();
    (time[..10].into(), time[11..19].into())
}
