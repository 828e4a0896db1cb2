//! Small JSON files that carry a version and are replaced atomically and durably.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolbay_os::durable;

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

/// Why a file cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum StoreError {
    #[error("{} cannot be read: {cause}.", file.display())]
    Unreadable { file: PathBuf, cause: Arc<io::Error> },
    #[error("{} was written by a newer toolbay. Upgrade this one.", file.display())]
    Newer { file: PathBuf },
    #[error("{} cannot be written: {cause}.", file.display())]
    Unwritable { file: PathBuf, cause: Arc<io::Error> },
}

/// One file of a format.
pub struct Store<T> {
    path: PathBuf,
    /// Why the file is not replaced: it may hold something that this version did not read.
    frozen: Option<StoreError>,
    format: PhantomData<fn() -> T>,
}

impl<T: Format> Store<T> {
    /// Opens the file, and returns its content if it has any that is usable.
    pub fn open(path: PathBuf) -> (Self, Option<T>) {
        let loaded = Self::load(&path).inspect_err(|problem| tracing::warn!("{problem}"));
        let frozen = loaded.as_ref().err().cloned();
        (Self { path, frozen, format: PhantomData }, loaded.ok().flatten())
    }

    fn load(path: &Path) -> Result<Option<T>, StoreError> {
        let unusable = |error: io::Error| StoreError::Unreadable {
            file: path.to_owned(),
            cause: error.into(),
        };
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(unusable)?,
        };
        if serde_json::from_slice::<Versioned<()>>(&bytes)
            .is_ok_and(|file| file.version > T::VERSION)
        {
            return Err(StoreError::Newer { file: path.to_owned() });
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
                toolbay_os::rename(path, aside).map(|()| None).map_err(unusable)
            }
        }
    }

    /// What keeps this file from being used, if anything.
    pub fn problem(&self) -> Option<&StoreError> {
        self.frozen.as_ref()
    }

    /// Once this returns, the content survives a crash.
    pub fn save(&self, content: &T) -> Result<(), StoreError> {
        match &self.frozen {
            Some(problem) => Err(problem.clone()),
            None => self.write(content).map_err(|error| StoreError::Unwritable {
                file: self.path.clone(),
                cause: error.into(),
            }),
        }
    }

    /// For what nobody asked to have stored: failing to store it must not fail a request.
    pub fn save_or_log(&self, content: &T) {
        if let Err(problem) = self.save(content) {
            tracing::warn!("{problem}");
        }
    }

    fn write(&self, content: &T) -> io::Result<()> {
        durable::replace(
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
        assert!(matches!(store.save(&note), Err(StoreError::Newer { .. })));

        fs::write(&path, "{\"vers").unwrap();
        Store::open(path.clone()).0.save(&note).unwrap();
        assert_eq!(fs::read_to_string(path.with_extension("damaged")).unwrap(), "{\"vers");
        assert_eq!(Store::open(path).1, Some(note));
    }
}
