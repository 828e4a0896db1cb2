//! Changing several files as one.
//!
//! Every change is a list of renames: new content is staged first, and renamed into place. The list
//! is on disk before the first, so after a crash the next call carries out the rest.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolbay_sdk::Result;
use toolbay_sdk::data::{create_folder, write_new};
use uuid::Uuid;

use super::{Library, entries, is_withheld, new_id, read_json};

const STAGING: &str = ".toolbay/staging";
const JOURNAL: &str = ".toolbay/journal.json";
const JOURNAL_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// From and to, relative to the data folder.
    renames: Vec<(PathBuf, PathBuf)>,
    /// The digests of the files that are replaced. One that another program has changed since stays.
    #[serde(default)]
    replaced: BTreeMap<PathBuf, Uuid>,
}

/// A change that is being put together.
pub(crate) struct Change<'a> {
    library: &'a Library,
    journal: Journal,
}

impl<'a> Change<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self {
            library,
            journal: Journal {
                version: JOURNAL_VERSION,
                renames: Vec::new(),
                replaced: BTreeMap::new(),
            },
        }
    }

    /// The caller has made sure that nothing is at `to`.
    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        let root = &self.library.root;
        self.journal.renames.push((from.strip_prefix(root)?.into(), to.strip_prefix(root)?.into()));
        Ok(())
    }

    /// Creates or replaces a file. Returns its size.
    pub fn write(&mut self, file: &Path, content: impl Read) -> Result<u64> {
        let staged = stage(&self.library.root, content)?;
        self.rename(&staged, file)?;
        Ok(staged.metadata()?.len())
    }

    /// Replaces a file, unless it no longer has this content when its turn comes.
    pub fn replace(&mut self, file: &Path, original: &[u8], content: &[u8]) -> Result<()> {
        self.journal
            .replaced
            .insert(file.strip_prefix(&self.library.root)?.into(), digest(original));
        self.write(file, content).map(drop)
    }

    pub fn write_json(&mut self, file: &Path, content: &impl Serialize) -> Result<()> {
        self.write(file, &*serde_json::to_vec_pretty(content)?).map(drop)
    }

    /// Once this returns, the change survives a crash.
    pub fn commit(self) -> Result<()> {
        let root = &self.library.root;
        let journal = self.journal;
        if journal.renames.len() > 1 {
            let staged = stage(root, &*serde_json::to_vec(&journal)?)?;
            sync(&root.join(STAGING))?;
            fs::rename(staged, root.join(JOURNAL))?;
            sync(&root.join(".toolbay"))?;
        }
        apply(root, &journal)
    }
}

pub(super) fn recover(root: &Path) -> Result<()> {
    match read_json::<Journal>(&root.join(JOURNAL))? {
        Some(journal) if journal.version > JOURNAL_VERSION => {
            return Err("A newer toolbay has left a change unfinished. Upgrade this one.".into());
        }
        // One that cannot be finished is undone, and stands in nobody's way.
        Some(journal) => _ = apply(root, &journal),
        None => {}
    }
    entries(&root.join(STAGING))?.iter().try_for_each(|abandoned| Ok(fs::remove_file(abandoned)?))
}

fn apply(root: &Path, journal: &Journal) -> Result<()> {
    let mut result = Ok(());
    for (number, (from, to)) in journal.renames.iter().enumerate() {
        let (is_staged, expected) = (from.starts_with(STAGING), journal.replaced.get(to));
        let (from, to) = (root.join(from), root.join(to));
        // On a disk that ignores case, a new spelling seems to be there already.
        let is_respelling =
            from.to_string_lossy().to_lowercase() == to.to_string_lossy().to_lowercase();
        let is_done =
            !from.exists() && !is_withheld(&from) || !is_staged && !is_respelling && to.exists();
        let is_overtaken = || {
            expected.is_some_and(|expected| {
                fs::read(&to).is_ok_and(|bytes| digest(&bytes) != *expected)
            })
        };
        if is_done || is_overtaken() {
            continue;
        }
        if let Err(error) = rename(&from, &to, is_staged) {
            // A workbook.json that is replaced already only has an entry too many.
            let undone = journal.renames[..number]
                .iter()
                .rev()
                .filter(|(_, to)| !journal.replaced.contains_key(to));
            undone.for_each(|(from, to)| _ = rename(&root.join(to), &root.join(from), false));
            let cause = if error.kind() == ErrorKind::PermissionDenied {
                " It may be read-only, or hold links or files that the persona may not see."
            } else {
                ""
            };
            result = Err(format!(
                "{} cannot be written: {error}.{cause}",
                if is_staged { to } else { from }.display()
            )
            .into());
            break;
        }
    }
    match fs::remove_file(root.join(JOURNAL)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => result,
    }
}

fn digest(bytes: &[u8]) -> Uuid {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, bytes)
}

fn rename(from: &Path, to: &Path, is_staged: bool) -> io::Result<()> {
    let folder = to.parent().ok_or(ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    fs::rename(from, to)?;
    sync(folder)?;
    from.parent().filter(|_| !is_staged).map_or(Ok(()), sync)
}

fn stage(root: &Path, content: impl Read) -> io::Result<PathBuf> {
    create_folder(&root.join(STAGING))?;
    let path = root.join(STAGING).join(new_id());
    write_new(&path, content)?;
    Ok(path)
}

fn sync(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
