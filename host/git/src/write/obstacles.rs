//! Git makes room for a file by deleting whatever is there, even an ignored `.env`.

use std::fs;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::EntryKind;

use crate::error::{Result, fail};
use crate::view::{View, git_path, with_folders};

impl View {
    /// Fails if bringing in what changed from `base` to `theirs` would cost an untracked file.
    pub(super) fn keep_untracked(&self, base: Option<ObjectId>, theirs: ObjectId) -> Result<()> {
        let index = self.git.index_or_empty()?;
        for delta in self.between(base, Some(theirs), "".into())? {
            // A submodule's folder stays as it is.
            if delta.new.is_some_and(|side| side.kind != EntryKind::Commit) {
                self.check_room_for(delta.path.as_ref(), |file| index.entry_range(file).is_some())?;
            }
        }
        Ok(())
    }

    /// Fails if writing `path` would delete a file that is not expendable: that one, one where it
    /// needs a folder, or one in a folder of its name.
    pub(super) fn check_room_for(
        &self,
        path: &BStr,
        is_expendable: impl Fn(&BStr) -> bool,
    ) -> Result<()> {
        let in_repository =
            |file: &Path| git_path(file.strip_prefix(self.checkout.top()).unwrap_or(file));
        let is_kept = |file: &Path| !is_expendable(in_repository(file).as_bstr());
        let mut steps = with_folders(path).map(|step| self.on_disk(step));
        let obstacle =
            match steps.find(|step| !step.symlink_metadata().is_ok_and(|found| found.is_dir())) {
                Some(file) => {
                    Some(file).filter(|file| file.symlink_metadata().is_ok() && is_kept(file))
                }
                None => self.find_file(&self.on_disk(path), is_kept)?,
            };
        match obstacle.as_deref().map(in_repository) {
            None => Ok(()),
            Some(file) if file == path => fail!(
                "{} is not tracked, and would be overwritten. Move it away first.",
                self.name_or_withheld(path)
            ),
            Some(file) => fail!(
                "{} is in the way of another file, and would be lost. Move it away first.",
                self.name_or_withheld(file.as_ref())
            ),
        }
    }

    /// Any file below a folder on this machine that is wanted. No link is followed.
    pub(super) fn find_file(
        &self,
        folder: &Path,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<Option<PathBuf>> {
        let mut folders = vec![folder.to_owned()];
        while let Some(folder) = folders.pop() {
            self.keep_going()?;
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                match entry.path() {
                    path if entry.file_type()?.is_dir() => folders.push(path),
                    path if is_wanted(&path) => return Ok(Some(path)),
                    _ => {}
                }
            }
        }
        Ok(None)
    }
}
