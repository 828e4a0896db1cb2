//! Staging and stashing.

use std::collections::BTreeSet;

use gix::bstr::{BStr, BString};
use gix::dir::walk::EmissionMode;
use gix::index::entry::{Flags, Stage};

use super::paths::{FEW_NAMES, is_under_any, widest};
use crate::command::{Git, Plan};
use crate::delta::Delta;
use crate::error::{Result, fail};
use crate::types;
use crate::view::{View, with_folders};

impl View {
    /// Names each file to git, so that adding a folder passes over the denied ones in it.
    pub(crate) fn plan_add(&self, given: &[String]) -> Result<Plan> {
        let wanted = self.paths(given)?;
        let worktree =
            self.worktree_changes(self.subtree.as_ref(), Some(EmissionMode::Matching))?;
        let tracked = || worktree.changed.iter().chain(&worktree.conflicted);
        let untracked = || worktree.untracked.iter().map(|(path, _)| path.as_ref());

        let (index, staged) = (self.git.index_or_empty()?, self.staged(self.subtree.as_ref())?);
        let indexed = index.entries().iter().map(|entry| entry.path(&index));
        let known = indexed.chain(staged.iter().flat_map(Delta::paths)).chain(untracked());
        let known: BTreeSet<&BStr> = known.flat_map(with_folders).collect();
        let is_unknown =
            |path: &BString| *path != self.subtree && !known.contains::<BStr>(path.as_ref());
        if let Some((_, given)) = wanted.iter().zip(given).find(|(path, _)| is_unknown(path)) {
            fail!(
                "{given} does not exist, or git ignores it. Give files as a list of paths, \
                 without globs."
            );
        }

        let (mut count, mut withheld) = (0, 0);
        let wanted: BTreeSet<&BStr> = wanted.iter().map(AsRef::as_ref).collect();
        let mut choose = |path: &&BStr| {
            let is_wanted = is_under_any(path, &wanted);
            let is_chosen = is_wanted && self.is_visible(path, self.on_disk(path).is_dir());
            count += usize::from(is_chosen);
            withheld += usize::from(is_wanted && !is_chosen);
            is_chosen
        };
        let mut changed = |exists: bool| -> Vec<&BStr> {
            let deltas = tracked().filter(|delta| delta.new.is_some() == exists);
            deltas.map(|delta| delta.path.as_ref()).filter(&mut choose).collect()
        };
        let (removed, mut present) = (changed(false), changed(true));
        // Git would record a worktree inside its repository as a submodule that nobody can clone.
        let worktrees = self.checkout.linked_worktrees();
        let is_worktree = |path: &&BStr| worktrees.contains(&self.on_disk(path));
        present.extend(untracked().filter(|path| !is_worktree(path)).filter(&mut choose));
        // Not `git add`: it would compare every file with every name, and descend into a tracked
        // file that has become a folder.
        let steps = [
            (removed, Git::new(&["update-index", "--force-remove"])),
            (present, Git::new(&["update-index", "--add", "--replace"])),
        ];
        let steps = steps.into_iter().filter(|(paths, _)| !paths.is_empty());
        let commands = steps.map(|(paths, command)| command.files(paths)).collect();
        let mut summary = format!("Staged {count} path(s).");
        if withheld > 0 {
            summary += &format!(" Passed over {withheld} that deny_paths or a pin withholds.");
        }
        Ok(Plan::new(commands, summary))
    }

    pub(crate) fn plan_unstage(&self, given: &[String]) -> Result<Plan> {
        let wanted = self.paths(given)?;
        let wanted: BTreeSet<&BStr> = wanted.iter().map(AsRef::as_ref).collect();
        let mut staged = self.staged(self.subtree.as_ref())?;
        staged.extend(self.worktree_changes(self.subtree.as_ref(), None)?.conflicted);
        let visible = staged.iter().filter(|delta| self.may_show(delta)).flat_map(Delta::paths);
        let chosen: BTreeSet<&BStr> = visible.filter(|path| is_under_any(path, &wanted)).collect();
        let summary = format!("Unstaged {} path(s).", chosen.len());
        // Git takes no paths to mean all of them.
        let reset = (!chosen.is_empty()).then(|| self.reset(&chosen)).transpose()?;
        Ok(Plan::new(Vec::from_iter(reset), summary))
    }

    pub(crate) fn plan_stash(&self, action: types::StashAction) -> Result<Plan> {
        let (verb, number, summary) = match action {
            types::StashAction::List => {
                return Ok(Git::new(&["stash", "list", "--no-patch", "--format=%gd: %gs"]).into());
            }
            types::StashAction::Push(message) => {
                // A stash records the whole index, whatever paths it is given.
                self.confine_uncommitted(false)?;
                let mut push = Git::new(&["stash", "push"]);
                if let Some(message) = message {
                    push = push.argument(format!("--message={message}"));
                }
                return Ok(if self.is_partial() { self.in_own_part(push)? } else { push }.into());
            }
            types::StashAction::Pop(number) => ("pop", number, "Applied and dropped"),
            types::StashAction::Apply(number) => ("apply", number, "Applied"),
            types::StashAction::Drop(number) => ("drop", number, "Dropped"),
        };
        let name = format!("stash@{{{number}}}");
        let revision = if number == 0 { "refs/stash".into() } else { format!("refs/{name}") };
        match self.commit(&revision) {
            Ok(entry) => {
                // Its parents are the commit that it was made on, the index, and any untracked files.
                let parents = self.parents(&self.git.find_commit(entry)?, None);
                self.confine_merge(parents.first().copied(), entry)?;
                parents.get(2).map(|&untracked| self.confine(None, untracked)).transpose()?;
            }
            // The older entries are in the reflog, which only git reads from reftables.
            Err(_) if number > 0 && self.checkout.has_reftables() => {
                if self.is_partial() {
                    fail!(
                        "With reftables, this workspace can use only the newest entry of the stash."
                    );
                }
            }
            Err(_) => fail!("There is no {name}. The action \"list\" shows the entries."),
        }
        Ok(Plan::from(Git::new(&["stash", verb, "--quiet"]).argument(&name))
            .saying(format!("{summary} {name}.")))
    }

    /// Sets these paths in the index back to HEAD, and no others that differ from it.
    ///
    /// Git's time grows with the number of names, so this names whole folders where it can. If that
    /// leaves more names than there are paths to leave staged, it names those instead.
    pub(super) fn reset(&self, chosen: &BTreeSet<&BStr>) -> Result<Git> {
        let (staged, index) = (self.staged("".into())?, self.git.index_or_empty()?);
        let unsettled = index.entries().iter().filter(|entry| {
            entry.stage() != Stage::Unconflicted || entry.flags.contains(Flags::INTENT_TO_ADD)
        });
        let differing =
            staged.iter().flat_map(Delta::paths).chain(unsettled.map(|entry| entry.path(&index)));
        let spared: BTreeSet<&BStr> = differing.filter(|path| !chosen.contains(path)).collect();
        let (named, excepted) = (widest(chosen, &spared), widest(&spared, chosen));
        let reset = Git::new(&["reset", "--quiet"]);
        Ok(if named.len() > FEW_NAMES && excepted.len() < named.len() {
            reset.paths(["".into()], excepted)
        } else {
            reset.paths(named, [])
        })
    }
}
