//! Which file a key means, and which files are this project's.

use std::path::PathBuf;

use toolbay_sdk::Result;
use toolbay_sdk::data::{self, Part};
use toolbay_sdk::host::{self, Context};

use crate::current_work::CurrentWork;
use crate::document::Document;
use crate::keys::{CURRENT_WORK, PATTERNS, as_part};

/// The memory folder, as one project and persona see it.
pub(crate) struct Memory {
    root: PathBuf,
    pub context: Context,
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
        Ok(if key.eq_ignore_ascii_case(CURRENT_WORK) {
            Document::of_work(root, CurrentWork::of(&project))
        } else if key.eq_ignore_ascii_case(PATTERNS) {
            let file = format!("learned/projects/{project}/usage_patterns.yaml");
            Document::new(PATTERNS, root, file).starting_from(format!("{PATTERNS}.yaml"))
        } else {
            Document::new(key, root, format!("{key}.yaml"))
        })
    }

    /// Folder names are compared in any letter case, as some file systems do.
    fn is_own(&self, key: &str) -> bool {
        let parts: Vec<&str> = key.split('/').collect();
        let lower: Vec<String> =
            parts.iter().take(2).map(|part| part.to_uppercase().to_lowercase()).collect();
        let (project, persona) = (as_part(&self.context.project), as_part(&self.context.persona));
        match (lower.join("/").as_str(), parts.get(2..).unwrap_or_default()) {
            ("state/projects" | "learned/projects", [owner, _, ..]) => *owner == project,
            ("knowledge/personas", rest @ [_, _, ..]) => rest == [persona, project],
            _ => true,
        }
    }

    /// The keys of all files in a folder, other projects' too, without the folder's name.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let entries = data::scan(&self.root.join(folder).to_string_lossy())?;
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
            self.names_in("")?.into_iter().filter(|key| self.is_own(key)).map(spelled).collect();
        keys.sort();
        keys.dedup();
        Ok(keys)
    }
}

/// The window's date and time of day.
pub(crate) fn now() -> (String, String) {
    let time = host::local_time();
    (time[..10].into(), time[11..19].into())
}
