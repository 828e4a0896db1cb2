//! Editing `config.toml`, with its comments, layout and line ends kept.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};
use toolbay_policy::{Places, Policy, paths};

/// The configuration, open for a change.
pub struct ConfigFile<'a> {
    places: &'a Places,
    original: String,
    /// Its content, to be changed.
    pub document: DocumentMut,
}

impl<'a> ConfigFile<'a> {
    /// Only a valid file is edited: in another, a change may not mean what it should.
    pub fn open(places: &'a Places) -> anyhow::Result<Self> {
        let original = match std::fs::read_to_string(&places.config) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text.with_context(|| format!("cannot read {}", places.config.display()))?,
        };
        Policy::parse(&original, places)
            .context("nothing is saved, because the configuration is invalid")?;
        Ok(Self { places, document: original.parse()?, original })
    }

    /// The table at a path of keys, which is added if it is missing.
    pub fn table(&mut self, keys: &[&str]) -> anyhow::Result<&mut dyn TableLike> {
        let root: &mut dyn TableLike = self.document.as_table_mut();
        keys.iter().try_fold(root, |table, key| {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                table.insert(key, Item::Table(new));
            }
            table
                .get_mut(key)
                .and_then(Item::as_table_like_mut)
                .with_context(|| format!("{key} is not a table"))
        })
    }

    /// Gives a persona a module or takes it away, with the smallest edit.
    pub fn switch_module(
        &mut self,
        persona: &str,
        module: &str,
        is_on: bool,
    ) -> anyhow::Result<()> {
        let table = self.table(&["personas", persona])?;
        let has_own_list = table.contains_key("modules");
        let contrary: &[&str] =
            if is_on { &["remove_modules"] } else { &["modules", "add_modules"] };
        for key in contrary {
            if let Some(list) = table.get_mut(key).and_then(Item::as_array_mut) {
                list.retain(|listed| listed.as_str() != Some(module));
                if list.is_empty() && *key != "modules" && !list.to_string().contains('#') {
                    table.remove(key);
                }
            }
        }
        let policy = Policy::parse(&self.document.to_string(), self.places).ok();
        if policy.is_some_and(|policy| {
            policy
                .personas()
                .any(|known| known.name == persona && known.has_module(module) == is_on)
        }) {
            return Ok(());
        }
        let key = match (is_on, has_own_list) {
            (true, true) => "modules",
            (true, false) => "add_modules",
            (false, _) => "remove_modules",
        };
        let list = self.table(&["personas", persona])?.entry(key).or_insert(value(Array::new()));
        list.as_array_mut().with_context(|| format!("{key} is not a list"))?.push(module);
        Ok(())
    }

    /// Writes it, unless it would be invalid.
    pub fn save(&self) -> anyhow::Result<()> {
        let mut edited = self.document.to_string();
        if self.original.contains("\r\n") {
            edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Policy::parse(&edited, self.places)
            .context("nothing is saved, because the result would be invalid")?;
        replace(&self.places.config, &edited)
            .with_context(|| format!("cannot write {}", self.places.config.display()))
    }
}

/// Atomically, and through a link, as into a folder of dotfiles.
pub fn replace(file: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let file = paths::resolve(file);
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    paths::create_private_folder(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(content.as_ref())?;
    if let Ok(old) = file.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&file)?;
    std::fs::File::open(folder)?.sync_all()
}
