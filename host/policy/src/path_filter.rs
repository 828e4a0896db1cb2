//! The files that a call may not see, whichever capability it looks through.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use toolbay_os::{
    Unplaceable, check_spelling, is_same_name, is_under_any, respell, slashed_lossy,
    strip_folded_prefix,
};

use crate::{Access, Action, Capability, DenyPaths, Folder, Rights, WorkspacePolicy};

const FOLDER_KEPT: Duration = Duration::from_millis(50);

/// Why a path is hidden.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Hidden {
    #[error("is withheld by the persona's deny_paths")]
    Denied,
    /// Its objects hold every denied file, and its configuration runs programs.
    #[error("is git's own data, which only the git tools reach")]
    GitData,
    #[error("is one of toolbay's own files or a credential, which no grant covers")]
    Own,
    #[error(
        "lies in {}, where the configuration sets the persona {persona}, which does not allow this",
        slashed_lossy(folder)
    )]
    Pinned { folder: PathBuf, persona: String },
    #[error(transparent)]
    Unplaceable(#[from] Unplaceable),
}

/// What is hidden from one call, within its grants.
pub struct PathFilter {
    rights: Arc<Rights>,
    /// The folders that `deny_paths` is matched from.
    roots: Vec<PathBuf>,
    /// The workspace's git folders, which need not be named `.git`.
    git_folders: Vec<PathBuf>,
    /// Tells whether a path lies in a linked worktree.
    folder_at: fn(&Path) -> Folder,
    /// The folders that may keep the workspace's persona out. Usually there are none.
    pinned: Vec<PathBuf>,
    last_folder: Mutex<Option<(Folder, Instant)>>,
}

impl PathFilter {
    /// `tops` and `git_folders` are those of the repositories that the workspace is in. This blocks.
    pub fn new(
        rights: Arc<Rights>,
        tops: Vec<PathBuf>,
        mut git_folders: Vec<PathBuf>,
        folder_at: fn(&Path) -> Folder,
    ) -> Self {
        let workspace = rights.workspace();
        let granted = rights.folders().read.iter().map(PathBuf::as_path);
        let roots = granted
            .filter(|folder| !workspace.is_some_and(|root| folder.starts_with(root)))
            .chain(workspace)
            .chain(tops.iter().map(PathBuf::as_path));
        let mut roots: Vec<PathBuf> = roots.map(Path::to_owned).collect();
        roots.dedup();
        // A worktree can lie inside its bare repository; the rest of that is outside the workspace.
        git_folders.retain(|folder| !workspace.is_some_and(|root| root.starts_with(folder)));
        let pinned = rights.policy().pinned_folders().cloned().collect();
        Self { rights, roots, git_folders, folder_at, pinned, last_folder: Mutex::default() }
    }

    /// The rights that it is for.
    pub fn rights(&self) -> &Rights {
        &self.rights
    }

    /// Judges an absolute path that has no link, `.` or `..` in it. This blocks.
    pub fn check(&self, path: &Path, is_folder: bool) -> Result<(), Hidden> {
        self.check_for(self.rights.action(), Access::Read, path, is_folder)
    }

    /// The same, where a pinned folder must grant `access` to `action`.
    pub fn check_for(
        &self,
        action: &Arc<Action>,
        access: Access,
        path: &Path,
        is_folder: bool,
    ) -> Result<(), Hidden> {
        let rights = self.rights();
        check_spelling(path)?;
        if path.iter().any(|name| is_same_name(name, ".git"))
            || is_under_any(path, &self.git_folders)
        {
            return Err(Hidden::GitData);
        }
        if !rights.is_own_data(path) && is_under_any(path, &rights.own_files().hidden) {
            return Err(Hidden::Own);
        }
        let is_denied = |path: &Path| self.is_denied(rights.deny_paths(), None, path, is_folder);
        let touched = LazyCell::new(|| self.locate(path, is_folder));
        // A pattern that names a place must hide that file's copy in a linked worktree too.
        if is_denied(path)
            || rights.deny_paths().is_anchored()
                && touched.linked.as_ref().is_some_and(|linked| is_denied(&linked.origin))
        {
            return Err(Hidden::Denied);
        }
        if !self.may_be_pinned(path) {
            return Ok(());
        }
        self.check_pin(action, access, path, &touched, is_folder)?;
        self.as_pins_spell_it(path, &touched).iter().try_for_each(|path| {
            self.check_pin(action, access, path, &self.locate(path, is_folder), is_folder)
        })
    }

    fn may_be_pinned(&self, path: &Path) -> bool {
        !self.pinned.is_empty() && !self.rights.is_own_data(path)
    }

    /// The paths in pinned folders, and in their copies in a worktree, that some file system takes
    /// for this one. `touched` is where it lies.
    fn as_pins_spell_it(&self, path: &Path, touched: &Folder) -> Vec<PathBuf> {
        let others = self.pinned_folders(touched).filter(|folder| !path.starts_with(folder));
        let respelled = |folder: Cow<'_, Path>| -> Option<PathBuf> {
            Some(folder.iter().chain(strip_folded_prefix(path, &folder)?).collect())
        };
        others.filter_map(respelled).filter(|path| self.may_be_pinned(path)).collect()
    }

    /// With their copies in the linked worktree that a folder lies in.
    fn pinned_folders(&self, touched: &Folder) -> impl Iterator<Item = Cow<'_, Path>> {
        let linked = self.rights.policy().policy().linked_worktree(touched);
        self.pinned.iter().flat_map(move |folder| {
            let copy = linked.as_ref().and_then(|linked| linked.counterpart(folder));
            [Some(Cow::Borrowed(folder.as_path())), copy.map(Cow::Owned)].into_iter().flatten()
        })
    }

    fn check_pin(
        &self,
        action: &Arc<Action>,
        access: Access,
        path: &Path,
        touched: &Folder,
        is_folder: bool,
    ) -> Result<(), Hidden> {
        let Some(pinned) = self.pinned_rights_at(action, touched)? else { return Ok(()) };
        let folders = pinned.folders();
        let is_granted = match access {
            Access::Read => folders
                .read
                .iter()
                .any(|folder| path.starts_with(folder) || is_folder && folder.starts_with(path)),
            Access::Write => folders.write.iter().any(|folder| path.starts_with(folder)),
        };
        if !is_granted && action.needs.has(Capability::Files)
            || self.is_denied(pinned.deny_paths(), pinned.workspace(), path, is_folder)
        {
            return Err(Hidden::pinned(pinned.policy()));
        }
        Ok(())
    }

    /// If a path lies in a folder that is pinned to another persona, what an action gets under that
    /// one. This blocks.
    pub fn pinned_rights(
        &self,
        action: &Arc<Action>,
        path: &Path,
    ) -> Result<Option<Rights>, Hidden> {
        if !self.may_be_pinned(path) {
            return Ok(None);
        }
        let touched = self.look_up(path);
        for respelled in self.as_pins_spell_it(path, &touched) {
            self.pinned_rights_at(action, &self.look_up(&respelled))?;
        }
        self.pinned_rights_at(action, &touched)
    }

    fn pinned_rights_at(
        &self,
        action: &Arc<Action>,
        touched: &Folder,
    ) -> Result<Option<Rights>, Hidden> {
        let Some(pin) = self.rights.policy().pin_at(touched) else { return Ok(None) };
        self.rights.within_pin(pin.clone(), action).map(Some).ok_or_else(|| Hidden::pinned(&pin))
    }

    fn locate(&self, path: &Path, may_be_folder: bool) -> Folder {
        match path.parent().zip(path.file_name()) {
            Some((parent, name)) if !may_be_folder => self.cached(parent).join(name),
            _ => self.look_up(path),
        }
    }

    /// A worktree is known only by the spelling that the disk has.
    fn look_up(&self, folder: &Path) -> Folder {
        (self.folder_at)(respell(folder).as_deref().unwrap_or(folder))
    }

    /// The files of a folder come together, and need not each ask the disk which checkout it is in.
    fn cached(&self, folder: &Path) -> Folder {
        let last = self.last_folder.lock().clone();
        match last.filter(|(last, when)| last.root == folder && when.elapsed() < FOLDER_KEPT) {
            Some((last, _)) => last,
            None => {
                let found = self.look_up(folder);
                *self.last_folder.lock() = Some((found.clone(), Instant::now()));
                found
            }
        }
    }

    /// The pinned folders below a checkout's top that do not allow the call's action. This blocks.
    pub fn closed_folders(&self, top: &Path) -> Vec<PathBuf> {
        if self.pinned.is_empty() {
            return Vec::new();
        }
        let touched = self.look_up(top);
        let is_closed =
            |folder: &PathBuf| self.pinned_rights(self.rights.action(), folder).is_err();
        self.pinned_folders(&touched)
            .map(Cow::into_owned)
            .filter(|folder| folder.starts_with(top) && folder != top)
            .filter(is_closed)
            .collect()
    }

    fn is_denied(
        &self,
        deny: &DenyPaths,
        other_root: Option<&Path>,
        path: &Path,
        is_folder: bool,
    ) -> bool {
        let denies_from = |root: &Path| {
            strip_folded_prefix(path, root).is_some_and(|rest| deny.denies(rest, is_folder))
        };
        // A repository may also lie below the workspace. The disk is asked only after a match.
        let denies_from_repository = |top: &Path| denies_from(top) && top.join(".git").exists();
        self.roots.iter().map(PathBuf::as_path).chain(other_root).any(denies_from)
            || deny.is_anchored()
                && (deny.denies_absolute(path, is_folder)
                    || path.ancestors().any(denies_from_repository))
    }
}

impl Hidden {
    fn pinned(pin: &WorkspacePolicy) -> Self {
        Self::Pinned {
            folder: pin.root.clone().unwrap_or_default(),
            persona: pin.persona().name.clone(),
        }
    }
}
