//! The data folder: finding its workbooks, and changing it in steps that survive a crash.

mod journal;
mod names;
mod reconcile;
mod workbook;

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

use serde::de::DeserializeOwned;
use toolbay_sdk::Result;
use toolbay_sdk::data::{self, Lock, Part};

pub(crate) use self::journal::Change;
pub(crate) use self::names::{checked_name, checked_title, trimmed_non_blank};
pub(crate) use self::workbook::{Document, Workbook};

const MAX_JSON_BYTES: u64 = 32 << 20;

/// The data folder, which no other call changes while this lives.
pub(crate) struct Library {
    pub root: PathBuf,
    /// For what can be made again.
    pub scratch: PathBuf,
    pub is_writable: bool,
    _lock: Lock,
}

impl Library {
    /// Waits for its turn, and finishes any change that a crash has interrupted.
    pub fn open() -> Result<Self> {
        let library = Self {
            _lock: data::take_lock()?,
            root: data::folder(Part::Shared)?.into(),
            scratch: data::folder(Part::Scratch)?.into(),
            is_writable: data::is_writable(),
        };
        if library.is_writable {
            journal::recover(&library.root)?;
        }
        // Take a snapshot now, so that a file which another program moves later can be recognised.
        crate::events::prepare(&library)?;
        Ok(library)
    }

    /// The folders of all workbooks, the archived ones last. A copy in the archive does not count.
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        let mut folders =
            [entries(&self.root.join("workbooks"))?, entries(&self.root.join("archive"))?].concat();
        let mut ids = HashSet::new();
        folders
            .retain(|folder| folder.join(workbook::FILE).is_file() && ids.insert(name_of(folder)));
        Ok(folders)
    }

    /// The workbooks whose folder is wanted, and what is wrong with those that cannot be read.
    pub fn load(&self, is_wanted: impl Fn(&Path) -> bool) -> Result<(Vec<Workbook>, Vec<String>)> {
        let (mut workbooks, mut problems) = (Vec::new(), Vec::new());
        for folder in self.folders()?.into_iter().filter(|folder| is_wanted(folder)) {
            match Workbook::load(self, folder) {
                Ok(workbook) => workbooks.push(workbook),
                Err(problem) => problems.push(problem.to_string()),
            }
        }
        workbooks.sort_by_cached_key(|workbook| workbook.name().to_lowercase());
        Ok((workbooks, problems))
    }

    /// By its id, or else its name.
    pub fn find(&self, wanted: &str) -> Result<Workbook> {
        let wanted = wanted.trim();
        let by_id = checked_name(wanted)
            .ok()
            .into_iter()
            .flat_map(|id| ["workbooks", "archive"].map(|place| self.root.join(place).join(id)));
        // Some file systems find a folder in any letter case, and that spelling is not its id.
        let is_listed = |folder: &PathBuf| {
            folder.parent().map(entries).is_some_and(|all| all.is_ok_and(|it| it.contains(folder)))
        };
        let mut by_id = by_id.filter(|folder| folder.join(workbook::FILE).is_file());
        if let Some(folder) = by_id.find(is_listed) {
            return Workbook::load(self, folder);
        }
        let (mut named, _) = self.load(|_| true)?;
        named.retain(|workbook| workbook.name().to_lowercase() == wanted.to_lowercase());
        let ids: Vec<&str> = named.iter().map(|workbook| workbook.id.as_str()).collect();
        match ids[..] {
            [] => Err(format!("There is no workbook {wanted}. list_workbooks shows them.").into()),
            [_] => Ok(named.remove(0)),
            _ => Err(format!(
                "Several workbooks are named {wanted}. Give one of the ids {}.",
                ids.join(", ")
            )
            .into()),
        }
    }
}

/// The paths in a folder, of which a missing one has none.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => Ok(entries?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?),
    }
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// None if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    read_bytes(file)?.map(|bytes| parse_json(file, &bytes)).transpose()
}

fn read_bytes(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::metadata(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(found) if found.len() > MAX_JSON_BYTES => {
            Err(format!("{} is larger than 32 MiB.", file.display()).into())
        }
        _ => Ok(Some(
            fs::read(file)
                .map_err(|error| format!("{} cannot be read: {error}.", file.display()))?,
        )),
    }
}

fn parse_json<T: DeserializeOwned>(file: &Path, bytes: &[u8]) -> Result<T> {
    serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).map_err(|error| {
        format!("{} is damaged: {error}. It is left as it is, for you to correct.", file.display())
            .into()
    })
}

/// Whether the persona's `deny_paths` hide a path. In a listing, it looks as if it were gone.
pub(crate) fn is_withheld(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

pub(crate) fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

fn time_of(milliseconds: u64) -> String {
    // The format ends with the year 9999.
    humantime::format_rfc3339_millis(
        UNIX_EPOCH + Duration::from_millis(milliseconds.min(253_402_300_799_000)),
    )
    .to_string()
}

pub(crate) fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
