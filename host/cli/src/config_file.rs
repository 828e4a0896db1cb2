//! Editing `config.toml`, with its comments, layout and line ends kept.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use toml_edit::{DocumentMut, Item, Table, TableLike};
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
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let file = paths::resolve(file);
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    paths::create_private_folder(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(text.as_bytes())?;
    if let Ok(old) = file.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&file)?;
    std::fs::File::open(folder)?.sync_all()
}
