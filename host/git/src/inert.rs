//! Opening a checkout so that reading it can run no program and reach no other working tree.

use std::fs;
use std::io::Write;
use std::ops::Deref;
use std::path::Path;

use gix::bstr::ByteSlice;
use gix::sec::identity::is_path_owned_by_current_user;
use tempfile::TempDir;
use toolbay_os::{canonical, path_of, read_confined, slashed_lossy};

use crate::checkout::{Checkout, open_options};
use crate::error::{Result, fail, refuse};
use crate::reftable::{self, Target};

const OBJECT_CACHE_BYTES: usize = 8 << 20;
/// Each takes a file in the copy of a reftable. A repository has a few, and one for each remote.
const MAX_LOOSE_REFS: usize = 1000;
const MAX_COPIED_BYTES: u64 = 16 << 20;

/// A repository that is only read.
pub(crate) struct InertRepository {
    git: gix::Repository,
    /// Where gix finds the refs, if the repository keeps them in reftables.
    _copied_refs: Option<TempDir>,
}

impl Deref for InertRepository {
    type Target = gix::Repository;

    fn deref(&self) -> &gix::Repository {
        &self.git
    }
}

impl InertRepository {
    pub fn open(checkout: &Checkout, workspace: &Path) -> Result<Self> {
        let top = checkout.top();
        checkout.check_own_files()?;
        if !checkout.is_genuine(workspace) {
            refuse!(
                "{0}/.git leads to a repository outside the workspace that does not name this folder as its own. \
                 If it should, run `git worktree repair` there, or `git config core.worktree {0}`.",
                slashed_lossy(top)
            );
        }
        let is_foreign = |path: &Path| is_path_owned_by_current_user(path).is_ok_and(|own| !own);
        let mut git = match gix::open_opts(top, open_options().bail_if_untrusted(true)) {
            Err(_) if is_foreign(top) || is_foreign(&checkout.git_folder) => fail!(
                "{0} belongs to another user, so git does not trust it. If you do, run `git config \
                 --global --add safe.directory {0}`.",
                slashed_lossy(top)
            ),
            opened => opened?,
        };
        if git.workdir().and_then(|folder| canonical(folder).ok()).as_deref() != Some(top) {
            refuse!(
                "core.worktree or core.bare says that {} is not this repository's working tree.",
                slashed_lossy(top)
            );
        }
        remove_drivers(&mut git)?;
        git.object_cache_size(OBJECT_CACHE_BYTES);

        let copied_refs = checkout.has_reftables().then(|| copy_refs(checkout)).transpose()?;
        if let Some(folder) = &copied_refs {
            git.refs = gix::RefStore::at(folder.path().to_owned(), git.object_hash());
        }
        Ok(Self { git, _copied_refs: copied_refs })
    }
}

/// Whether it was cloned with a filter, and so lacks the objects that git has not needed yet.
pub(crate) fn is_partial_clone(git: &gix::Repository) -> bool {
    let config = git.config_snapshot();
    let is_promisor = |name| config.boolean(&format!("remote.{name}.promisor")) == Some(true);
    config.string("extensions.partialClone").is_some() || git.remote_names().iter().any(is_promisor)
}

/// Filter and diff drivers are the only settings through which gix starts a program on a read.
fn remove_drivers(git: &mut gix::Repository) -> Result<()> {
    let config = git.config_snapshot();
    let sections = ["filter", "diff"]
        .into_iter()
        .filter_map(|name| config.plumbing().sections_and_ids_by_name(name));
    let drivers =
        sections.flatten().filter(|(section, _)| section.header().subsection_name().is_some());
    let drivers: Vec<_> = drivers.map(|(_, id)| id).collect();
    if !drivers.is_empty() {
        let mut config = git.config_snapshot_mut();
        for id in drivers {
            config.remove_section_by_id(id);
        }
        config.commit()?;
    }
    Ok(())
}

/// A temporary git folder with the checkout's refs as files.
fn copy_refs(checkout: &Checkout) -> Result<TempDir> {
    let (own, common) = (&checkout.git_folder, &checkout.common_folder);
    let mut refs = reftable::read(common)?;
    if own != common {
        // HEAD and the like are each worktree's own.
        refs.retain(|name, _| name.starts_with(b"refs/"));
        refs.extend(reftable::read(own)?);
    }
    refs.retain(|name, _| gix::validate::reference::name(name.as_bstr()).is_ok());

    let (mut packed, mut loose) = (b"# pack-refs with: sorted \n".to_vec(), Vec::new());
    for (name, target) in refs {
        match target {
            Target::Object(id) if name.starts_with(b"refs/") => {
                write!(packed, "{id} ")?;
                packed.extend(name.iter().chain(b"\n"));
            }
            Target::Object(id) => loose.push((name, format!("{id}\n").into_bytes())),
            Target::Symbolic(other) => loose.push((name, [b"ref: ", &other[..], b"\n"].concat())),
        }
    }
    if loose.len() > MAX_LOOSE_REFS {
        fail!(
            "This repository has more than {MAX_LOOSE_REFS} symbolic refs. Use git in a terminal."
        );
    }
    // gix looks for these beside the refs.
    let beside = [
        (own, "FETCH_HEAD"),
        (own, "MERGE_HEAD"),
        (common, "info/attributes"),
        (common, "info/exclude"),
        (common, "shallow"),
    ];
    loose.extend(beside.into_iter().filter_map(|(folder, name)| {
        let file = read_confined(folder, name.as_ref(), MAX_COPIED_BYTES).ok()?;
        Some((name.into(), file.whole()?))
    }));

    let folder = tempfile::tempdir()?;
    for (name, content) in loose.into_iter().chain([("packed-refs".into(), packed)]) {
        let file = folder.path().join(path_of(&name));
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(file, content)?;
    }
    Ok(folder)
}
