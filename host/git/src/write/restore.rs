//! Discarding changes in the working tree.

use std::collections::BTreeSet;

use gix::bstr::BStr;
use gix::objs::tree::EntryKind;

use super::paths::{is_under_any, widest};
use crate::command::{Git, Plan};
use crate::delta::{Delta, WorktreeChanges};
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
                let WorktreeChanges { mut changed, conflicted, .. } =
                    self.worktree_changes(self.subtree.as_ref(), None)?;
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
                    "Git has no version of {given} there. Give files as a list of paths, without \
                     globs, and a source such as \"HEAD\" for one whose removal is staged."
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
        self.confine_paths(chosen.iter().copied())?;
        let is_replaced = |file: &BStr| tracked.contains(file) && chosen.contains(file);
        chosen.iter().try_for_each(|path| self.check_room_for(path, is_replaced))?;

        let mut summary = format!("Restored {} path(s).", chosen.len());
        if !withheld.is_empty() {
            summary +=
                &format!(" Passed over {} that deny_paths or a pin withholds.", withheld.len());
        }
        if chosen.is_empty() {
            if source.is_none() && withheld.is_empty() {
                summary += " None has unstaged changes. git_reset takes back staged ones.";
            }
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
}
