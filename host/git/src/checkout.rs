//! Where a working tree's git folders are, and whether they really are its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gix::bstr::ByteSlice;
use gix::sec::Permission;
use toolbay_os::{path_of, read_confined, slashed_lossy, version_of};
use toolbay_policy::{Folder, LinkedWorktree, PathFilter, Rights, paths};

use crate::error::{Result, fail};
use crate::reftable::{self, Target};

/// Those that git runs in a working tree, from githooks(5).
const HOOKS: &str = "applypatch-msg commit-msg fsmonitor-watchman post-applypatch post-checkout post-commit \
    post-index-change post-merge post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit \
    pre-push pre-rebase prepare-commit-msg reference-transaction sendemail-validate";

const MAX_WORKTREES: usize = 1000;

/// A git working tree. Its methods block.
#[derive(Debug, Clone)]
pub struct Checkout {
    top: PathBuf,
    /// Holds HEAD and the index.
    pub(crate) git_folder: PathBuf,
    /// Holds objects, refs and the configuration. A linked worktree shares it with the main one.
    pub(crate) common_folder: PathBuf,
}

impl Checkout {
    /// The innermost working tree that holds a canonical path.
    pub fn find(path: &Path) -> Option<Self> {
        Self::all_above(path).next()
    }

    /// The working trees that hold a canonical path, the innermost first.
    pub fn all_above(path: &Path) -> impl Iterator<Item = Self> {
        path.ancestors().filter_map(Self::at)
    }

    /// The working tree whose top is exactly this folder.
    pub fn at(top: &Path) -> Option<Self> {
        let marker = top.join(".git");
        let git_folder = match marker.symlink_metadata().ok()? {
            found if found.is_dir() => marker,
            _ if marker.is_dir() => paths::canonical(marker).ok()?,
            _ => pointer(&marker, "gitdir: ")?,
        };
        let common_folder =
            pointer(&git_folder.join("commondir"), "").unwrap_or_else(|| git_folder.clone());
        git_folder.join("HEAD").is_file().then(|| Self {
            top: top.to_owned(),
            git_folder,
            common_folder,
        })
    }

    /// The top folder.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The folder of its objects, refs and configuration.
    pub fn common_folder(&self) -> &Path {
        &self.common_folder
    }

    /// For a linked worktree, the top of the main checkout, or the bare repository.
    pub fn main_top(&self) -> Option<&Path> {
        let common = &self.common_folder;
        self.is_linked()
            .then(|| common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common))
    }

    /// The branch that is checked out now, unless HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        let name = if self.has_reftables() {
            match reftable::read(&self.git_folder).ok()?.remove(b"HEAD".as_bstr())? {
                Target::Symbolic(name) => name,
                Target::Object(_) => return None,
            }
        } else {
            read_line(&self.git_folder.join("HEAD"))?.strip_prefix(b"ref: ")?.trim_end().into()
        };
        Some(name.strip_prefix(b"refs/heads/")?.to_str_lossy().into_owned())
    }

    /// When another branch was last checked out. With reftables, when any ref last changed.
    pub fn switched_at(&self) -> Option<SystemTime> {
        let file = if self.has_reftables() { "reftable/tables.list" } else { "HEAD" };
        self.git_folder.join(file).metadata().ok()?.modified().ok()
    }

    /// For a linked worktree, the name that its repository knows it by, and when it was added.
    /// Both survive a move.
    pub fn worktree_identity(&self) -> Option<(String, SystemTime)> {
        let name = self.git_folder.file_name().filter(|_| self.is_linked())?;
        // Git writes this file once.
        let added = self.git_folder.join("commondir").metadata().ok()?.modified().ok()?;
        Some((name.to_string_lossy().into_owned(), added))
    }

    /// The top of each linked worktree of its repository, in order. A top may be gone.
    pub(crate) fn linked_worktrees(&self) -> BTreeSet<PathBuf> {
        let folders = fs::read_dir(self.common_folder.join("worktrees")).into_iter().flatten();
        let worktree = |folder: fs::DirEntry| {
            let marker = read_line(&folder.path().join("gitdir"))?;
            let marker =
                paths::pointer_target(&folder.path(), path_of(marker.trim_end()), &self.top)?;
            marker.parent().map(paths::resolve)
        };
        folders.flatten().take(MAX_WORKTREES).filter_map(worktree).collect()
    }

    pub(crate) fn has_reftables(&self) -> bool {
        self.common_folder.join("reftable/tables.list").is_file()
    }

    /// Changes whenever HEAD names another commit. It is much quicker than opening the repository.
    pub fn head_stamp(&self) -> Vec<u8> {
        if self.has_reftables() {
            let lists = [&self.git_folder, &self.common_folder].map(|at| reftable::table_list(at));
            return lists.into_iter().flatten().flatten().collect();
        }
        let head = read_line(&self.git_folder.join("HEAD")).unwrap_or_default();
        let branch = head.strip_prefix(b"ref: ").map(|name| path_of(name.trim_end()));
        let loose = branch.and_then(|name| read_confined(&self.common_folder, name, 4096).ok());
        let packed = || {
            let file = self.common_folder.join("packed-refs").metadata();
            file.iter().flat_map(version_of).flat_map(u64::to_le_bytes).collect()
        };
        [loose.map_or_else(packed, |file| file.bytes), head].concat()
    }

    /// Whether the git folders belong to this tree. A `.git` file can name any repository of the
    /// user's, so one outside the workspace counts only if it names this tree in return.
    pub(crate) fn is_genuine(&self, workspace: &Path) -> bool {
        let inside = |folder: &Path| folder.starts_with(&self.top) || folder.starts_with(workspace);
        let claimed = || {
            let worktree = self.config()?.string("core.worktree")?;
            paths::follow_pointer(&self.git_folder, path_of(&worktree))
        };
        inside(&self.git_folder) && inside(&self.common_folder)
            || self.is_linked()
            || !inside(&self.git_folder) && claimed().is_some_and(|claimed| claimed == self.top)
    }

    fn is_linked(&self) -> bool {
        self.git_folder.parent() == Some(&self.common_folder.join("worktrees"))
            && pointer(&self.git_folder.join("gitdir"), "") == Some(self.top.join(".git"))
    }

    /// The hooks and configuration files that decide what git runs here, in all their spellings.
    /// They may lie in the working tree, and need not exist yet.
    pub fn control_files(&self) -> Option<Vec<PathBuf>> {
        let config = self.config()?;
        let mut files = vec![
            self.git_folder.clone(),
            self.common_folder.clone(),
            self.common_folder.join("config"),
        ];
        files.retain(|folder| !self.top.starts_with(folder));

        // Husky's hooks folder holds only stubs, which run the scripts one level up.
        let mut hook_folders = vec![self.common_folder.join("hooks"), self.top.join(".husky")];
        let configured = config.strings("core.hooksPath").into_iter().flatten();
        hook_folders.extend(configured.map(|path| paths::expand(path_of(&path), &self.top)));
        for folder in hook_folders {
            // The whole working tree cannot be a hooks folder; there, only the hooks' names are.
            if self.top.starts_with(&folder) {
                files.extend(HOOKS.split_whitespace().map(|hook| folder.join(hook)));
                continue;
            }
            files.extend(
                fs::read_dir(&folder).into_iter().flatten().flatten().map(|hook| hook.path()),
            );
            files.push(folder);
        }

        for section in config.sections() {
            let Some(source) = &section.meta().path else { continue };
            files.push(source.clone());
            if section.header().name().to_ascii_lowercase().starts_with(b"include") {
                let base = source.parent()?;
                files.extend(
                    section.values("path").iter().map(|path| paths::expand(path_of(path), base)),
                );
            }
        }
        Some(files.iter().flat_map(|file| paths::spellings(file)).collect())
    }

    /// Checks the kind and size of the files that gix reads whole. A `.git` from an archive, unlike
    /// a clone's, can have anything under these names.
    pub(crate) fn check_own_files(&self) -> Result<()> {
        let (own, common) = (&self.git_folder, &self.common_folder);
        for (folder, name, max_mib) in [
            (common, "config", 8),
            (own, "config.worktree", 8),
            (common, "info/attributes", 2),
            (common, "info/exclude", 2),
            (common, "objects/info/alternates", 1),
            (common, "shallow", 16),
            (own, "index", 1024),
        ] {
            let is_usable =
                |file: fs::Metadata| file.is_dir() || file.is_file() && file.len() <= max_mib << 20;
            if !folder.join(name).metadata().map_or(true, is_usable) {
                fail!(
                    "{} is not a regular file of at most {max_mib} MiB. Correct it, or use git in a terminal.",
                    slashed_lossy(&folder.join(name))
                );
            }
        }
        Ok(())
    }

    fn config(&self) -> Option<gix::config::File> {
        self.check_own_files().ok()?;
        let repository =
            gix::open_opts(&self.git_folder, open_options().open_path_as_is(true)).ok()?;
        Some(repository.config_snapshot().plumbing().clone())
    }
}

/// Where a push to a path may land. git also tries it with `.git` added, and follows a `.git` file.
pub(crate) fn push_targets(path: &Path) -> impl Iterator<Item = PathBuf> {
    [path.to_owned(), path.with_added_extension("git")].into_iter().flat_map(|path| {
        let path = paths::resolve(&path);
        let named = Checkout::at(&path).map(|checkout| checkout.common_folder);
        let named = named.or_else(|| pointer(&path, "gitdir: "));
        [path].into_iter().chain(named)
    })
}

/// The canonical path that a one-line file names, relative to the file's own folder.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = read_line(file)?;
    let target = path_of(text.strip_prefix(prefix.as_bytes())?.trim_end());
    paths::follow_pointer(file.parent()?, target)
}

fn read_line(file: &Path) -> Option<Vec<u8>> {
    read_confined(file.parent()?, file.file_name()?.as_ref(), 4096).ok()?.whole()
}

/// The daemon's `GIT_*` variables are those of whichever window started it, so none counts.
pub(crate) fn open_options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::default();
    permissions.config.env = false;
    permissions.env.git_prefix = Permission::Deny;
    permissions.env.objects = Permission::Deny;
    // A small pack can unpack to an object of any size, and a failed allocation ends the process.
    let overrides = ["core.safecrlf=false", "gitoxide.objects.allocLimit=128m"];
    gix::open::Options::default().permissions(permissions).config_overrides(overrides)
}

/// A canonical folder as the policy needs to know it. This blocks.
pub fn folder_at(root: &Path) -> Folder {
    Folder { root: root.to_owned(), linked: linked_worktree(root) }
}

fn linked_worktree(root: &Path) -> Option<LinkedWorktree> {
    let checkout = Checkout::find(root)?;
    let main_top = checkout.main_top()?.to_owned();
    let mut origin = main_top.clone();
    origin.extend(root.strip_prefix(checkout.top()).ok()?);
    Some(LinkedWorktree { top: checkout.top().to_owned(), main_top, origin })
}

/// The files that a call may not see, given the repositories that its workspace is in. This blocks.
pub fn path_filter(rights: Arc<Rights>) -> PathFilter {
    let checkouts = rights.workspace().into_iter().flat_map(Checkout::all_above);
    let (tops, git_folders) =
        checkouts.map(|checkout| (checkout.top, checkout.common_folder)).unzip();
    PathFilter::new(rights, tops, git_folders, folder_at)
}
