//! One workbook, and its `workbook.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolbay_sdk::Result;

use super::names::canonical;
use super::{Change, Library, is_withheld, name_of, now, parse_json, read_bytes};

pub(super) const FILE: &str = "workbook.json";

pub(crate) struct Workbook {
    /// Its folder's name.
    pub id: String,
    pub folder: PathBuf,
    pub stored: Stored,
    /// The identities of the folders that are on disk, by name.
    pub folders_on_disk: BTreeMap<String, u64>,
    /// The file as it was read.
    original: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    /// The id, name, times and whatever else the desktop app keeps.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    #[serde(default, deserialize_with = "or_empty")]
    pub folders: Vec<String>,
    /// One whose file is gone stays, unlisted, so that it has its docId if the file comes back.
    #[serde(default, deserialize_with = "or_empty")]
    pub documents: Vec<Document>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Document {
    #[serde(deserialize_with = "or_empty")]
    pub doc_id: String,
    pub filename: String,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
    /// Its file's, if that is there.
    #[serde(skip)]
    pub identity: Option<u64>,
}

/// Null counts as empty.
fn or_empty<'de, D: serde::Deserializer<'de>, T: Default + Deserialize<'de>>(
    value: D,
) -> std::result::Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

impl Document {
    pub fn new(doc_id: String, path: &str) -> Self {
        let mut document =
            Self { doc_id, added_at: Some(now()), modified_at: Some(now()), ..Self::default() };
        document.place(path);
        document
    }

    /// Sets its path, and what follows from that.
    pub fn place(&mut self, path: &str) {
        let names: Vec<&str> = path.split('/').skip(1).collect();
        self.filename = names.last().copied().unwrap_or_default().into();
        self.folder = (names.len() > 1).then(|| names[0].into());
        self.file_type = self.filename.rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
        self.path = path.into();
    }

    pub fn is_archived(&self) -> bool {
        self.others.get("archived") == Some(&Value::Bool(true))
    }
}

impl Workbook {
    /// New docIds and files are written down at once, if the persona may write.
    pub(super) fn load(library: &Library, folder: PathBuf) -> Result<Self> {
        let file = folder.join(FILE);
        let original = read_bytes(&file)?.unwrap_or_default();
        let mut workbook = Self {
            id: name_of(&folder),
            stored: parse_json(&file, &original)?,
            folders_on_disk: BTreeMap::new(),
            folder,
            original,
        };
        if workbook.reconcile(library)? && library.is_writable {
            let mut change = Change::new(library);
            // If it fails, the same ids are worked out again next time.
            if workbook
                .write(&workbook.folder, &mut change)
                .and_then(|bytes| change.commit().map(|()| workbook.original = bytes))
                .is_err()
            {
                toolbay_sdk::host::log(
                    toolbay_sdk::host::Level::Warn,
                    &format!("{} was not brought up to date", file.display()),
                );
            }
        }
        Ok(workbook)
    }

    pub fn name(&self) -> &str {
        self.stored.fields.get("name").and_then(Value::as_str).unwrap_or(&self.id)
    }

    pub fn is_archived(&self) -> bool {
        self.folder.parent().is_some_and(|place| place.ends_with("archive"))
            || self.stored.fields.get("archived") == Some(&Value::Bool(true))
    }

    /// Those that are there, and that the persona may see.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.stored.documents.iter().filter(|document| document.identity.is_some())
    }

    pub fn folders(&self) -> impl Iterator<Item = &String> {
        self.stored.folders.iter().filter(|name| {
            self.folders_on_disk.contains_key(*name)
                || !is_withheld(&self.folder_path(name).join("_"))
        })
    }

    pub fn folder_path(&self, name: &str) -> PathBuf {
        self.folder.join("documents").join(name)
    }

    /// By its path or its docId, or by its file's name if no other has that.
    pub fn document(&self, wanted: &str) -> Result<&Document> {
        let path = canonical(wanted);
        let exact = self
            .documents()
            .find(|document| document.path == path || document.doc_id == wanted.trim());
        let is_near = |document: &&Document| {
            [&document.path, &canonical(&document.filename)]
                .iter()
                .any(|other| other.to_lowercase() == path.to_lowercase())
        };
        let near: Vec<&Document> =
            self.documents().filter(|_| exact.is_none()).filter(is_near).collect();
        match (exact, &near[..]) {
            (Some(document), _) | (None, &[document]) => Ok(document),
            (None, []) => Err(format!(
                "The workbook {} has no file {wanted}. list_files_in_workbook shows its files.",
                self.name()
            )
            .into()),
            _ => Err(format!(
                "Several files are named {wanted}. Give one of: {}.",
                near.iter().map(|document| document.path.as_str()).collect::<Vec<_>>().join(", ")
            )
            .into()),
        }
    }

    /// Its folder of that name, in any letter case.
    pub fn known_folder(&self, wanted: &str) -> Result<String> {
        let wanted = wanted.trim().trim_start_matches("documents/").trim_matches('/');
        let found = self
            .folders()
            .find(|name| *name == wanted)
            .or_else(|| self.folders().find(|name| name.to_lowercase() == wanted.to_lowercase()));
        found.cloned().ok_or_else(|| {
            format!(
                "The workbook {} has no folder {wanted}. list_folders_in_workbook shows them.",
                self.name()
            )
            .into()
        })
    }

    /// Adds it to a change, as updated now.
    pub fn save(&mut self, change: &mut Change<'_>) -> Result<()> {
        self.save_in(&self.folder.clone(), change)
    }

    /// The same, where the change first moves its folder.
    pub fn save_in(&mut self, folder: &Path, change: &mut Change<'_>) -> Result<()> {
        self.stored.fields.insert("updated".into(), now().into());
        self.write(folder, change).map(drop)
    }

    fn write(&self, folder: &Path, change: &mut Change<'_>) -> Result<Vec<u8>> {
        let file = self.folder.join(FILE);
        // The desktop app does not know of the lock.
        if read_bytes(&file)?.as_ref() != Some(&self.original) {
            return Err(format!(
                "Another program has just changed the workbook {}. Nothing was changed; try again.",
                self.name()
            )
            .into());
        }
        let bytes = serde_json::to_vec_pretty(&self.stored)?;
        change.replace(&folder.join(FILE), &self.original, &bytes).map(|()| bytes)
    }
}
