//! Editing `config.toml`, with its comments, layout and line ends kept.

use std::fs::{File, Metadata, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, value};
use toolbay_os::durable;

use super::lists::{remove_from, restore_in};
use crate::{ConfigError, Places, Policy, paths};

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(5);
/// How long an editor may take between emptying the file and writing it.
const SLOW_SAVE: Duration = Duration::from_secs(2);

/// Why an edit was not saved.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum EditError {
    #[error("nothing is saved, because the configuration is invalid: {0}")]
    Invalid(ConfigError),
    #[error("nothing is saved, because the result would be invalid: {0}")]
    WouldBeInvalid(ConfigError),
    #[error("nothing is saved, because it would have no effect. {0}")]
    Overruled(String),
    #[error("nothing is saved, because {0} is written in a form that cannot be edited here")]
    Form(String),
    #[error("nothing is saved, because the configuration has just been changed; try again")]
    Changed,
    #[error("nothing is saved, because another command keeps editing the configuration; try again")]
    Locked,
    #[error("the configuration cannot be read or written: {0}")]
    Io(#[from] io::Error),
}

/// The configuration, open for a change. No other command edits it until this is dropped.
#[derive(Clone)]
pub struct ConfigFile<'a> {
    places: &'a Places,
    original: String,
    /// What a policy overruled in it already.
    overruled: Vec<String>,
    _lock: Arc<File>,
    /// Its content, to be changed.
    pub document: DocumentMut,
}

/// Waits for the other commands, and the console, to finish their edits.
fn lock(places: &Places) -> Result<File, EditError> {
    paths::create_private_folder(&places.run)?;
    let (file, started) = (File::create(places.run.join("config.lock"))?, Instant::now());
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_PATIENCE => sleep(RETRY),
            Err(TryLockError::WouldBlock) => return Err(EditError::Locked),
            // Some network drives have no locks. Saving then still notices another edit.
            _ => return Ok(file),
        }
    }
}

fn is_being_saved(file: &Metadata) -> bool {
    let age = file.modified().ok().and_then(|time| time.elapsed().ok());
    file.len() == 0 && age.is_some_and(|age| age < SLOW_SAVE)
}

impl<'a> ConfigFile<'a> {
    /// Only a valid file is edited: in another, a change may not mean what it should.
    pub fn open(places: &'a Places) -> Result<Self, EditError> {
        let lock = lock(places)?;
        while places.config.metadata().is_ok_and(|file| is_being_saved(&file)) {
            sleep(RETRY);
        }
        let overruled = Policy::load(places).map_err(EditError::Invalid)?.overruled;
        let original = durable::read_or_empty(&places.config)?;
        let mut document: DocumentMut = original.parse().map_err(|_| EditError::Changed)?;
        // In a file of only comments, they would end up below what is added.
        if document.is_empty() && !original.trim().is_empty() {
            let comments =
                document.trailing().as_str().unwrap_or_default().trim_end().to_owned() + "\n";
            document.set_trailing("");
            document.decor_mut().set_prefix(comments);
        }
        Ok(Self { places, document, original, overruled, _lock: lock.into() })
    }

    /// The table at a path of keys, which is added if it is missing.
    pub fn table(&mut self, keys: &[&str]) -> Result<&mut dyn TableLike, EditError> {
        let root: &mut dyn TableLike = self.document.as_table_mut();
        keys.iter().try_fold(root, |table, key| {
            table_or_insert(table, key).ok_or_else(|| EditError::Form((*key).into()))
        })
    }

    /// A canonical folder's own `[[workspaces]]` entry, which is added if it has none.
    pub fn workspace(&mut self, folder: &Path) -> Result<&mut Table, EditError> {
        let (base, form) = (self.places.config.parent().unwrap_or(Path::new("/")), || {
            EditError::Form("workspaces".into())
        });
        // A list written in line becomes tables, which have no place for its comments.
        let in_line = self.document.get_key_value("workspaces").filter(|(_, item)| item.is_array());
        if in_line.is_some_and(|(key, item)| {
            format!(
                "{}{item}",
                key.leaf_decor().prefix().and_then(|above| above.as_str()).unwrap_or_default()
            )
            .contains('#')
        }) {
            return Err(form());
        }
        let item = self.document.entry("workspaces").or_insert(Item::None);
        *item = Item::ArrayOfTables(
            std::mem::take(item).into_array_of_tables().unwrap_or_else(|_| ArrayOfTables::new()),
        );
        let entries = item.as_array_of_tables_mut().ok_or_else(form)?;
        let path_of = |entry: &Table| {
            Some(paths::resolve(&paths::expand(Path::new(entry.get("path")?.as_str()?), base)))
        };
        let position = entries
            .iter()
            .position(|entry| path_of(entry).as_deref() == Some(folder))
            .unwrap_or(entries.len());
        if position == entries.len() {
            entries
                .push([("path", value(folder.to_str().ok_or_else(form)?))].into_iter().collect());
        }
        entries.get_mut(position).ok_or_else(form)
    }

    /// Gives a persona a module or takes it away, with the smallest edit.
    pub fn switch_module(
        &mut self,
        persona: &str,
        module: &str,
        is_on: bool,
    ) -> Result<(), EditError> {
        let table = self.table(&["personas", persona])?;
        let has_own_list = table.contains_key("modules");
        let (adding, removing) = (&["modules", "add_modules"][..], &["remove_modules"][..]);
        let (fitting, contrary) = if is_on { (adding, removing) } else { (removing, adding) };
        for key in contrary {
            let has_comment = table
                .key(key)
                .and_then(|key| key.leaf_decor().prefix()?.as_str())
                .is_some_and(|before| before.contains('#'));
            if let Some(list) = table.get_mut(key).and_then(Item::as_array_mut) {
                remove_from(list, module);
                if list.is_empty()
                    && *key != "modules"
                    && !has_comment
                    && !list.to_string().contains('#')
                {
                    table.remove(key);
                }
            }
        }
        if self.policy().is_ok_and(|policy| {
            policy
                .personas()
                .any(|known| known.name == persona && known.has_module(module) == is_on)
        }) {
            return Ok(());
        }
        let table = self.table(&["personas", persona])?;
        let restore = |key: &&str| {
            let list = table.get_mut(key).and_then(Item::as_array_mut);
            list.is_some_and(|list| restore_in(list, module))
        };
        if fitting.iter().any(restore) {
            return Ok(());
        }
        let key = match (is_on, has_own_list) {
            (true, true) => "modules",
            (true, false) => "add_modules",
            (false, _) => "remove_modules",
        };
        let list = table.entry(key).or_insert(value(Array::new()));
        list.as_array_mut().ok_or_else(|| EditError::Form(key.into()))?.push(module);
        Ok(())
    }

    /// Takes a server out, with its grants. The comments above its table may be about the whole
    /// file, so they stay.
    pub fn remove_server(&mut self, name: &str) -> Result<(), EditError> {
        let removed = self.table(&["servers"])?.remove(name);
        let above = removed.as_ref().and_then(|item| item.as_table()?.decor().prefix()?.as_str());
        if let Some(comments) = above.filter(|above| above.contains('#')) {
            let header = format!("{comments}[servers.{name}]");
            let is_first = self.original.trim_start_matches('\u{feff}').starts_with(&header);
            let trailing = self.document.trailing().as_str().unwrap_or_default().to_owned();
            match is_first {
                true => self.document.decor_mut().set_prefix(comments),
                false => self.document.set_trailing(trailing + comments),
            }
        }
        self.remove_from_personas(name);
        Ok(())
    }

    /// Takes a module out of every persona, with its grants.
    pub fn remove_from_personas(&mut self, module: &str) {
        let personas = self.document.get_mut("personas").and_then(Item::as_table_like_mut);
        let personas = personas.into_iter().flat_map(TableLike::iter_mut);
        for persona in personas.filter_map(|(_, persona)| persona.as_table_like_mut()) {
            for key in ["modules", "add_modules", "remove_modules"] {
                if let Some(modules) = persona.get_mut(key).and_then(Item::as_array_mut) {
                    remove_from(modules, module);
                }
            }
            if let Some(grants) = persona.get_mut("grants").and_then(Item::as_table_like_mut) {
                grants.remove(module);
            }
        }
    }

    /// What it says now.
    pub fn policy(&self) -> Result<Policy, ConfigError> {
        Policy::parse(&self.document.to_string(), self.places)
    }

    /// Writes it, unless it would be invalid, a policy overrules the edit, or someone else has
    /// written the file meanwhile.
    pub fn save(&self) -> Result<(), EditError> {
        let overruled = self.policy().map_err(EditError::WouldBeInvalid)?.overruled;
        if let Some(new) = overruled.into_iter().find(|it| !self.overruled.contains(it)) {
            return Err(EditError::Overruled(new));
        }
        let mut edited = self.document.to_string();
        if self.original.contains("\r\n") {
            edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        let is_saved = edited == self.original
            || durable::replace_if_unchanged(&self.places.config, &self.original, &edited)?;
        is_saved.then_some(()).ok_or(EditError::Changed)
    }
}

/// The table under a key, which is added if it is missing. None if the key has another kind of value.
pub fn table_or_insert<'a>(
    parent: &'a mut dyn TableLike,
    key: &str,
) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, Item::Table(new));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut)
}
