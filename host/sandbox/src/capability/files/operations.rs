//! The file operations that take a path. Each decides fully before it changes anything.

use std::path::{Path, PathBuf};

use cap_fs_ext::{
    DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt, SystemTimeSpec,
};
use cap_std::fs::{Dir, FileType, Metadata, OpenOptions};
use toolbay_os::{guest_bytes, retry_while_in_use, sync_folder};
use toolbay_policy::Access;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::scope::{Error, Location, Named, Scope};
use super::tree_lock::TreeLock;

const MAX_DEPTH: usize = 256;

#[derive(Debug, Clone, Copy)]
pub(super) struct Opening {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub folder: bool,
}

pub(super) enum Opened {
    File(std::fs::File),
    /// Only the path is kept, so that whatever is done through it is judged afresh.
    Folder(PathBuf),
}

impl Opening {
    pub(super) fn writes(self) -> bool {
        self.write || self.create || self.truncate
    }
}

impl Scope {
    fn find(&self, named: &Named, access: Access) -> Result<Location, Error> {
        self.locate(self.resolve(named)?, access)
    }

    pub(super) fn open(&self, named: &Named, opening: Opening) -> Result<Opened, Error> {
        let opening = Opening { folder: opening.folder || named.path.ends_with('/'), ..opening };
        let access = if opening.writes() { Access::Write } else { Access::Read };
        let path = self.resolve(named)?;
        if opening.create {
            // Before the lock, so that a call cannot hold up a folder that is not its own.
            self.judge(&path, access, false)?;
        }
        let _tree = opening.create.then(|| TreeLock::on(&[&path]));
        let Location { path, parent, name } = self.locate(path, access)?;
        match parent.symlink_metadata(&name) {
            Ok(found) if found.is_dir() && opening.writes() => {
                return Err(Error::Code(ErrorCode::IsDirectory));
            }
            Ok(found) if found.is_dir() => return Ok(Opened::Folder(path)),
            Ok(found) if found.is_symlink() => return Err(Error::Code(ErrorCode::Loop)),
            Ok(_) if opening.folder => return Err(Error::Code(ErrorCode::NotDirectory)),
            Ok(found) if !found.is_file() => {
                return Err(self.refusal(&path, "is a device, pipe or socket"));
            }
            Err(error) if opening.folder => return Err(error.into()),
            _ => {}
        }
        let mut options = OpenOptions::new();
        options
            .read(opening.read || !opening.writes())
            .write(opening.writes())
            .create(opening.create)
            .create_new(opening.create && opening.exclusive)
            .truncate(opening.truncate)
            .follow(FollowSymlinks::No)
            // Should it have become a pipe since, opening it must not hang.
            .nonblock(true);
        Ok(Opened::File(parent.open_with(name, &options)?.into_std()))
    }

    /// None for a folder that is only on the way to a grant.
    pub(super) fn metadata(&self, named: &Named) -> Result<Option<Metadata>, Error> {
        let path = self.resolve(named)?;
        if self.is_on_the_way(&path) {
            return Ok(None);
        }
        let Location { parent, name, .. } = self.locate(path, Access::Read)?;
        Ok(Some(parent.symlink_metadata(name)?))
    }

    /// The visible entries of a folder, by name.
    pub(super) fn list(&self, named: &Named) -> Result<Vec<(String, FileType)>, Error> {
        let Location { path, parent, name } = self.find(named, Access::Read)?;
        let mut visible = Vec::new();
        for entry in parent.open_dir_nofollow(name)?.entries()? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if self.judge(&path.join(&name), Access::Read, kind.is_dir()).is_ok() {
                visible.push((name.to_string_lossy().into_owned(), kind));
            }
        }
        visible.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(visible)
    }

    pub(super) fn read_link(&self, named: &Named) -> Result<String, Error> {
        let Location { parent, name, .. } = self.find(named, Access::Read)?;
        let target = guest_bytes(&parent.read_link_contents(name)?).into_owned();
        String::from_utf8(target).map_err(|_| Error::Code(ErrorCode::IllegalByteSequence))
    }

    pub(super) fn sync_folder(&self, named: &Named) -> Result<(), Error> {
        let Location { parent, name, .. } = self.find(named, Access::Read)?;
        Ok(sync_folder(&parent.open_dir_nofollow(name)?)?)
    }

    pub(super) fn set_times(
        &self,
        named: &Named,
        accessed: Option<SystemTimeSpec>,
        modified: Option<SystemTimeSpec>,
    ) -> Result<(), Error> {
        let Location { parent, name, .. } = self.find(named, Access::Write)?;
        Ok(DirExt::set_symlink_times(&parent, name, accessed, modified)?)
    }

    pub(super) fn create_folder(&self, named: &Named) -> Result<(), Error> {
        let path = self.resolve(named)?;
        self.judge(&path, Access::Write, true)?;
        let _tree = TreeLock::on(&[&path]);
        let Location { parent, name, .. } = self.locate(path, Access::Write)?;
        Ok(parent.create_dir(name)?)
    }

    pub(super) fn remove_folder(&self, named: &Named) -> Result<(), Error> {
        let Location { parent, name, .. } = self.find(named, Access::Write)?;
        Ok(parent.remove_dir(name)?)
    }

    pub(super) fn remove_file(&self, named: &Named) -> Result<(), Error> {
        let Location { parent, name, .. } = self.find(named, Access::Write)?;
        Ok(parent.remove_file(name)?)
    }

    pub(super) fn rename(&self, from: &Named, to: &Named) -> Result<(), Error> {
        let (from, to) = (self.resolve(from)?, self.resolve(to)?);
        self.judge(&from, Access::Write, false)?;
        self.judge(&to, Access::Write, false)?;
        let _tree = TreeLock::on(&[&from, &to]);
        let (from, to) = (self.locate(from, Access::Write)?, self.locate(to, Access::Write)?);
        self.judge_move(&from.parent, from.name.as_ref(), &from.path, &to.path, 0)?;
        Ok(retry_while_in_use(|| from.parent.rename(&from.name, &to.parent, &to.name))?)
    }

    /// Everything that moves must be writable under its old name and its new one. Otherwise
    /// renaming a folder would carry a denied file out of its pattern, or a hook into place.
    fn judge_move(
        &self,
        parent: &Dir,
        name: &Path,
        from: &Path,
        to: &Path,
        depth: usize,
    ) -> Result<(), Error> {
        let metadata = parent.symlink_metadata(name)?;
        if metadata.is_symlink() {
            return Err(self.refusal(from, "is a link, and would lead elsewhere if it were moved"));
        }
        self.judge(from, Access::Write, metadata.is_dir())?;
        self.judge(to, Access::Write, metadata.is_dir())?;
        if !metadata.is_dir() {
            return Ok(());
        }
        if depth == MAX_DEPTH {
            return Err(self.refusal(from, format!("is nested more than {MAX_DEPTH} folders deep")));
        }
        let folder = parent.open_dir_nofollow(name)?;
        for entry in folder.entries()? {
            let entry = entry?;
            let (name, is_folder) = (entry.file_name(), entry.file_type()?.is_dir());
            if self.judge(&from.join(&name), Access::Read, is_folder).is_err() {
                return Err(self.refusal(
                    from,
                    "holds files that this tool may not see, so it cannot be moved",
                ));
            }
            self.judge_move(&folder, name.as_ref(), &from.join(&name), &to.join(&name), depth + 1)?;
        }
        Ok(())
    }
}
