//! Changing several files as one.
//!
//! Every change is a list of renames: new content is staged first, and renamed into place. The list
//! is on disk before the first, so after a crash the next call carries out the rest.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolbay_sdk::Result;

use super::{Library, entries, new_id, read_json};

const STAGING: &str = ".toolbay/staging";
const JOURNAL: &str = ".toolbay/journal.json";

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// From and to, relative to the data folder.
    renames: Vec<(PathBuf, PathBuf)>,
}

/// A change that is being put together. Its first step is the one that may be refused.
pub(crate) struct Change<'a> {
    library: &'a Library,
    renames: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Change<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, renames: Vec::new() }
    }

    /// The caller has made sure that nothing is at `to`.
    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        let root = &self.library.root;
        self.renames.push((from.strip_prefix(root)?.into(), to.strip_prefix(root)?.into()));
        Ok(())
    }

    /// Creates or replaces a file. Returns its size.
    pub fn write(&mut self, file: &Path, content: impl Read) -> Result<u64> {
        let staged = stage(&self.library.root, content)?;
        self.rename(&staged, file)?;
        Ok(staged.metadata()?.len())
    }

    pub fn write_json(&mut self, file: &Path, content: &impl Serialize) -> Result<()> {
        self.write(file, &*serde_json::to_vec_pretty(content)?).map(drop)
    }

    /// Once this returns, the change survives a crash.
    pub fn commit(self) -> Result<()> {
        let root = &self.library.root;
        let journal = Journal { version: 1, renames: self.renames };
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
        Some(journal) if journal.version > 1 => {
            return Err("A newer toolbay has left a change unfinished. Upgrade this one.".into());
        }
        Some(journal) => apply(root, &journal)?,
        None => {}
    }
    entries(&root.join(STAGING))?.iter().try_for_each(|abandoned| Ok(fs::remove_file(abandoned)?))
}

fn apply(root: &Path, journal: &Journal) -> Result<()> {
    let forget = || {
        fs::remove_file(root.join(JOURNAL))
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    };
    for (number, (from, to)) in journal.renames.iter().enumerate() {
        let (is_staged, from, to) = (from.starts_with(STAGING), root.join(from), root.join(to));
        // On a disk that ignores case, a new spelling seems to be there already.
        let is_respelling =
            from.to_string_lossy().to_lowercase() == to.to_string_lossy().to_lowercase();
        let is_done = !from.try_exists()? || !is_staged && !is_respelling && to.exists();
        if is_done {
            continue;
        }
        if let Err(error) = rename(&from, &to, is_staged) {
            // Nothing has happened yet, so nothing has to.
            if number == 0 {
                forget()?;
            }
            let cause = if error.kind() == ErrorKind::PermissionDenied {
                " It may hold files that the persona may not see, or links."
            } else {
                ""
            };
            return Err(format!(
                "{} cannot be written: {error}.{cause}",
                if is_staged { to } else { from }.display()
            )
            .into());
        }
    }
    Ok(forget()?)
}

fn rename(from: &Path, to: &Path, is_staged: bool) -> io::Result<()> {
    let folder = to.parent().ok_or(ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    fs::rename(from, to)?;
    sync(folder)?;
    from.parent().filter(|_| !is_staged).map_or(Ok(()), sync)
}

/// With those above it, durably.
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    if let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) {
        create_folder(parent)?;
        fs::create_dir(folder)?;
        sync(parent)?;
    }
    Ok(())
}

fn stage(root: &Path, mut content: impl Read) -> io::Result<PathBuf> {
    create_folder(&root.join(STAGING))?;
    let path = root.join(STAGING).join(new_id());
    let mut file = io::BufWriter::with_capacity(1 << 20, File::create_new(&path)?);
    io::copy(&mut content, &mut file)?;
    file.into_inner()?.sync_all()?;
    Ok(path)
}

fn sync(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
