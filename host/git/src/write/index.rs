//! Staging, committing and stashing.

use std::collections::BTreeSet;
use std::sync::Arc;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::dir::walk::EmissionMode;

use crate::command::{Git, Plan};
use crate::delta::Delta;
use crate::error::{Result, fail, refuse};
use crate::types;
use crate::view::{View, is_under};

impl View {
    /// Names each file to git, so that adding a folder passes over the denied ones in it.
    pub(crate) fn plan_add(&self, given: &[String]) -> Result<Plan> {
        let wanted = self.paths(given)?;
        let worktree = self.worktree(self.subtree.as_ref(), Some(EmissionMode::Matching))?;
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
        // `git add` would descend into a tracked file that has become a folder.
        let steps = [
            (
                changed(false),
                Git::new(&["update-index", "--force-remove"]),
                Git::files as fn(_, _) -> _,
            ),
            (changed(true), Git::new(&["update-index", "--add"]), Git::files),
            (untracked().filter(&mut choose).collect(), Git::new(&["add"]), Git::paths),
        ];
        let steps = steps.into_iter().filter(|(paths, ..)| !paths.is_empty());
        let commands = steps.map(|(paths, command, with)| with(command, paths)).collect();
        let mut summary = format!("Staged {count} path(s).");
        if withheld > 0 {
            summary += &format!(" Passed over {withheld} that deny_paths withholds.");
        }
        Ok(Plan { commands, summary })
    }

    pub(crate) fn plan_unstage(&self, given: &[String]) -> Result<Plan> {
        let wanted = self.paths(given)?;
        let mut staged = self.staged(self.subtree.as_ref())?;
        staged.extend(self.worktree(self.subtree.as_ref(), None)?.conflicted);
        let visible = staged.iter().filter(|delta| self.may_show(delta)).flat_map(Delta::paths);
        let chosen: Vec<&BStr> = visible.filter(|path| is_under_any(path, &wanted)).collect();
        let summary = format!("Unstaged {} path(s).", chosen.len());
        // Git takes no paths to mean all of them.
        let reset = (!chosen.is_empty()).then(|| Git::new(&["reset", "--quiet"]).paths(chosen));
        Ok(Plan { commands: Vec::from_iter(reset), summary })
    }

    /// Commits the staged changes that the call can see. Others stay staged.
    pub(crate) fn plan_commit(&self, message: String) -> Result<Plan> {
        if message.trim().is_empty() {
            fail!("A commit needs a message.");
        }
        let commit = Git::new(&["commit", "--quiet", "--file=-"]).input(message);
        if matches!(self.in_progress(), Some("merge" | "cherry-pick" | "revert")) {
            // Such a commit must record the whole result.
            self.confine_uncommitted(false)?;
            return Ok(Plan::from(commit)
                .saying("Committed all that was staged, as concluding it requires."));
        }
        let own = self.staged(self.subtree.as_ref())?;
        let visible: BTreeSet<&BStr> =
            own.iter().filter(|delta| self.may_show(delta)).flat_map(Delta::paths).collect();
        if visible.is_empty() {
            fail!("Nothing is staged. Stage the changes with git_add first.");
        }
        let summary = format!("Committed {} path(s).", visible.len());
        let all = self.staged("".into())?;
        let others: Vec<&BStr> =
            all.iter().flat_map(Delta::paths).filter(|path| !visible.contains(path)).collect();
        if others.is_empty() {
            return Ok(Plan::from(commit).saying(summary));
        }

        if others.iter().flat_map(|path| with_folders(path)).any(|path| visible.contains(path)) {
            refuse!(
                "A staged file replaces a folder that holds withheld files. Commit it in a \
                 terminal."
            );
        }
        // `git commit -- paths` would take them from the working tree, unstaged edits included.
        // So commit from a copy of the index that lacks the others, then catch up with any hook.
        let copy = Arc::new(
            tempfile::Builder::new()
                .prefix("index-")
                .tempfile_in(&self.checkout.git_folder)?
                .into_temp_path(),
        );
        std::fs::copy(self.git.index_path(), &*copy)?;
        let summary = format!(
            "{summary} Left {} staged that this workspace or persona cannot see.",
            others.len()
        );
        let reset = || Git::new(&["reset", "--quiet"]);
        let commands = vec![
            reset().paths(others).index(copy.clone()),
            commit.index(copy),
            reset().paths(visible),
        ];
        Ok(Plan { commands, summary })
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
                return Ok(if self.is_partial() {
                    push.paths([self.subtree.as_ref()])
                } else {
                    push
                }
                .into());
            }
            types::StashAction::Pop(number) => ("pop", number, "Applied and dropped"),
            types::StashAction::Apply(number) => ("apply", number, "Applied"),
            types::StashAction::Drop(number) => ("drop", number, "Dropped"),
        };
        let name = format!("stash@{{{number}}}");
        let Ok(entry) = self.commit(&format!("refs/{name}")) else {
            fail!("There is no {name}. The action \"list\" shows the entries.");
        };
        // Its parents are the commit that it was made on, the index, and any untracked files.
        let parents = self.parents(&self.git.find_commit(entry)?, None);
        self.confine_merge(parents.first().copied(), entry)?;
        parents.get(2).map(|&untracked| self.confine(None, untracked)).transpose()?;
        Ok(Plan::from(Git::new(&["stash", verb, "--quiet"]).argument(&name))
            .saying(format!("{summary} {name}.")))
    }

    fn paths(&self, given: &[String]) -> Result<Vec<BString>> {
        if given.is_empty() || given.iter().any(String::is_empty) {
            fail!("Name at least one file or folder; \".\" is everything.");
        }
        given.iter().map(|path| self.path(Some(path))).collect()
    }
}

fn is_under_any(path: &BStr, folders: &[BString]) -> bool {
    folders.iter().any(|folder| is_under(path, folder.as_ref()))
}

/// A path, and each folder above it.
fn with_folders(path: &BStr) -> impl Iterator<Item = &BStr> {
    path.find_iter("/").map(|slash| &path[..slash]).chain([path])
}
