//! Small JSON files that carry a version and are replaced atomically and durably.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolbay_policy::paths;

/// A stored format.
pub trait Format: Serialize + DeserializeOwned {
    /// Raise it whenever the format changes.
    const VERSION: u32;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// One file of a format.
pub struct Store<T> {
    path: PathBuf,
    /// Why the file is not replaced: it may hold something that this version did not read.
    frozen: Option<String>,
    format: PhantomData<fn() -> T>,
}

impl<T: Format> Store<T> {
    /// Opens the file, and returns its content if it has any that is usable.
    pub fn open(path: PathBuf) -> (Self, Option<T>) {
        let loaded = Self::load(&path).inspect_err(|problem| tracing::warn!("{problem}"));
        let frozen = loaded.as_ref().err().cloned();
        (Self { path, frozen, format: PhantomData }, loaded.ok().flatten())
    }

    fn load(path: &Path) -> Result<Option<T>, String> {
        let unusable = |error| format!("{} cannot be read: {error}.", path.display());
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(unusable)?,
        };
        if serde_json::from_slice::<Versioned<()>>(&bytes)
            .is_ok_and(|file| file.version > T::VERSION)
        {
            return Err(format!(
                "{} was written by a newer toolbay. Upgrade this one.",
                path.display()
            ));
        }
        match serde_json::from_slice::<Versioned<T>>(&bytes) {
            Ok(file) => Ok(Some(file.content)),
            Err(error) => {
                let aside = path.with_extension("damaged");
                tracing::warn!(
                    "{} is damaged ({error}); keeping it as {}",
                    path.display(),
                    aside.display()
                );
                fs::rename(path, aside).map(|()| None).map_err(unusable)
            }
        }
    }

    /// What keeps this file from being used, if anything.
    pub fn problem(&self) -> Option<&str> {
        self.frozen.as_deref()
    }

    /// Once this returns, the content survives a crash.
    pub fn save(&self, content: &T) -> Result<(), String> {
        match &self.frozen {
            Some(problem) => Err(problem.clone()),
            None => self
                .write(content)
                .map_err(|error| format!("{} cannot be written: {error}.", self.path.display())),
        }
    }

    /// For what nobody asked to have stored: failing to store it must not fail a request.
    pub fn save_or_log(&self, content: &T) {
        if let Err(problem) = self.save(content) {
            tracing::warn!("{problem}");
        }
    }

    fn write(&self, content: &T) -> io::Result<()> {
        paths::replace(
            &self.path,
            serde_json::to_vec_pretty(&Versioned { version: T::VERSION, content })?,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Note {
        text: String,
    }

    impl Format for Note {
        const VERSION: u32 = 1;
    }

    #[test]
    fn a_newer_file_is_left_alone_and_a_damaged_one_is_set_aside() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("note.json");
        let note = Note { text: "a".into() };

        fs::write(&path, r#"{"version": 2, "text": 7}"#).unwrap();
        let (store, content) = Store::<Note>::open(path.clone());
        assert_eq!(content, None);
        assert!(store.save(&note).unwrap_err().contains("newer toolbay"));

        fs::write(&path, "{\"vers").unwrap();
        Store::open(path.clone()).0.save(&note).unwrap();
        assert_eq!(fs::read_to_string(path.with_extension("damaged")).unwrap(), "{\"vers");
        assert_eq!(Store::open(path).1, Some(note));
    }
}
