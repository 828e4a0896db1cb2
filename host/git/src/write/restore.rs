//! Discarding changes in the working tree.

use std::collections::BTreeSet;

use gix::bstr::BStr;
use gix::objs::tree::EntryKind;

use super::index::{is_under_any, widest};
use crate::command::{Git, Plan};
use crate::delta::{Delta, Worktree};
use crate::error::{Result, fail};
use crate::types::Restoration;
use crate::view::{View, with_folders};

impl View {
    /// Names the files to git, so that restoring a folder passes over the denied ones in it.
    pub(crate) fn plan_restore(
        &self,
        Restoration { paths: given, source }: &Restoration,
    ) -> Result<Plan> {
        let named = self.paths(given)?;
        let source = source.as_deref().map(|revision| self.commit(revision)).transpose()?;
        let deltas = match source {
            Some(commit) => self.worktree_against(commit, self.subtree.as_ref())?,
            None => {
                let Worktree { mut changed, conflicted, .. } =
                    self.worktree(self.subtree.as_ref(), None)?;
                changed.extend(conflicted);
                changed
            }
        };
        let index = self.git.index_or_empty()?;
        let tracked: BTreeSet<&BStr> =
            index.entries().iter().map(|entry| entry.path(&index)).collect();
        let known = || tracked.iter().copied().chain(deltas.iter().flat_map(Delta::paths));
        let with_their_folders: BTreeSet<&BStr> = known().flat_map(with_folders).collect();
        for (path, given) in named.iter().zip(given) {
            if *path != self.subtree && !with_their_folders.contains::<BStr>(path.as_ref()) {
                fail!(
                    "Git has no version of {given}. Give files as a list of paths, without globs."
                );
            }
        }

        // Git leaves a submodule alone, and would empty a file that is only meant to be added.
        let is_restorable = |delta: &&Delta| {
            delta.old.or(delta.new).is_none_or(|side| side.kind != EntryKind::Commit)
                && (delta.old.is_some() || source.is_some())
        };
        let named: BTreeSet<&BStr> = named.iter().map(AsRef::as_ref).collect();
        let differing = deltas.iter().filter(is_restorable).flat_map(Delta::paths);
        let (chosen, withheld): (BTreeSet<&BStr>, BTreeSet<&BStr>) = differing
            .filter(|path| is_under_any(path, &named))
            .partition(|path| self.is_visible(path, false));
        chosen
            .iter()
            .try_for_each(|path| self.check_nothing_in_the_way(path, &tracked, &chosen))?;

        let mut summary = format!("Restored {} path(s).", chosen.len());
        if !withheld.is_empty() {
            summary +=
                &format!(" Passed over {} that deny_paths or a pin withholds.", withheld.len());
        }
        if chosen.is_empty() {
            return Ok(Plan::new(Vec::new(), summary));
        }
        let mut restore =
            Git::new(&["restore", "--quiet", "--worktree", "--no-recurse-submodules"]);
        if let Some(commit) = source {
            restore = restore.argument(format!("--source={commit}"));
        }
        let is_spared = |path: &&BStr| !is_under_any(path, &named) || !self.is_visible(path, false);
        let unrestorable =
            deltas.iter().filter(|delta| !is_restorable(delta)).flat_map(Delta::paths);
        let spared = known().filter(is_spared).chain(unrestorable).collect();
        Ok(Plan::from(restore.paths(widest(&chosen, &spared), [])).saying(summary))
    }

    /// Git makes room for a file by deleting whatever is there, tracked or not.
    fn check_nothing_in_the_way(
        &self,
        path: &BStr,
        tracked: &BTreeSet<&BStr>,
        chosen: &BTreeSet<&BStr>,
    ) -> Result<()> {
        let is_in_the_way = |step: &&BStr| match self.on_disk(step).symlink_metadata() {
            Ok(found) if found.is_dir() => *step == path,
            Ok(_) => !(tracked.contains(step) && chosen.contains(step)),
            Err(_) => false,
        };
        if let Some(step) = with_folders(path).find(is_in_the_way) {
            fail!(
                "{} is in the way of {}, and would be lost. Move it away first.",
                self.name_or_withheld(step),
                self.display(path)
            );
        }
        Ok(())
    }
}
