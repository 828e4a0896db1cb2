//! Reading and changing one file.

use std::cmp::Ordering;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbay_sdk::{Result, data};

use crate::current_work::CurrentWork;
use crate::keys::CURRENT_WORK;
use crate::{rewrite, yaml};

/// Version 2 has current work for each worktree, and a project in each known fix.
const VERSION: u32 = 2;
pub(crate) const MAX_BYTES: usize = 2 << 20;

pub(crate) struct Document {
    /// As it is given to tools.
    pub key: String,
    root: PathBuf,
    /// Relative to the root.
    pub file: String,
    /// While the file does not exist, the first of these that does is read.
    seeds: Vec<String>,
    /// Set if it is the current work, which may have to be migrated before it is written.
    work: Option<CurrentWork>,
}

impl Document {
    pub fn new(key: &str, root: PathBuf, file: String) -> Self {
        Self { key: key.into(), root, file, seeds: Vec::new(), work: None }
    }

    pub fn of_work(root: PathBuf, work: CurrentWork) -> Self {
        let (file, seeds) = (work.file(), work.seeds(&root));
        Self { key: CURRENT_WORK.into(), root, file, seeds, work: Some(work) }
    }

    pub fn starting_from(mut self, seed: String) -> Self {
        self.seeds.push(seed);
        self
    }

    /// The file that its content is read from, if there is any.
    pub fn source(&self) -> Option<PathBuf> {
        let files = [&self.file].into_iter().chain(&self.seeds);
        files.map(|file| self.root.join(file)).find(|file| file.exists())
    }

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
        let (copy, before) = (self.history(), self.bytes(&self.root.join(&self.file))?);
        let before = before.filter(|before| before != text.as_bytes());
        before.iter().try_for_each(|before| self.write(&copy, before))?;
        self.write(&self.file, text.as_bytes())?;
        Ok(before.map(|_| self.root.join(copy)))
    }

    fn history(&self) -> String {
        format!(".history/{}", self.file)
    }

    fn bytes(&self, file: &Path) -> Result<Option<Vec<u8>>> {
        match fs::read(file) {
            Ok(bytes) if bytes.len() > MAX_BYTES => Err(self.too_large()),
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(format!("{} cannot be read: {error}.", file.display()).into()),
        }
    }

    fn text(&self) -> Result<Option<String>> {
        let file = self.source().unwrap_or_else(|| self.root.join(&self.file));
        let text = self.bytes(&file)?.map(String::from_utf8).transpose();
        let text = text.map_err(|_| self.damaged("it is not UTF-8"))?;
        Ok(text.map(|text| text.trim_start_matches('\u{feff}').into()))
    }

    fn parse(&self, text: &str) -> Result<Value> {
        yaml::parse(text).map_err(|error| self.damaged(&error.to_string()))
    }

    fn write(&self, file: &str, content: &[u8]) -> Result<()> {
        if content.len() > MAX_BYTES {
            return Err(self.too_large());
        }
        self.raise_version()?;
        let write = || {
            self.work.iter().try_for_each(|work| work.migrate(&self.root))?;
            data::replace(&self.root.join(file), content)
        };
        Ok(write().map_err(|error| {
            format!("{} cannot be written: {error}. Nothing was changed.", self.key)
        })?)
    }

    fn raise_version(&self) -> Result<()> {
        let file = self.root.join(".version");
        let stored = self.bytes(&file)?.unwrap_or_default();
        match String::from_utf8_lossy(&stored).trim().parse().unwrap_or(0).cmp(&VERSION) {
            Ordering::Less => Ok(data::replace(&file, format!("{VERSION}\n").as_bytes())?),
            Ordering::Equal => Ok(()),
            Ordering::Greater => {
                let folder = self.root.display();
                Err(format!("{folder} was written by a newer toolbay. Upgrade this one.").into())
            }
        }
    }

    fn damaged(&self, why: &str) -> toolbay_sdk::Error {
        let file = self.source().unwrap_or_default();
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
