//! Staging, committing and stashing.

use std::collections::BTreeSet;
use std::sync::Arc;

use gix::bstr::{BStr, BString};
use gix::dir::walk::EmissionMode;

use super::super::command::{Git, Plan};
use super::super::delta::Delta;
use super::super::repo::is_under;
use super::super::{Repo, Result, fail, wit};

impl Repo {
    /// Names each file to git, so that adding a folder passes over the denied ones in it.
    pub(super) fn plan_add(&self, given: &[String]) -> Result<Plan> {
        let wanted = self.paths(given)?;
        let worktree = self.worktree(self.subtree.as_ref(), Some(EmissionMode::Matching))?;
        let tracked = worktree.changed.iter().chain(&worktree.conflicted).map(|delta| &delta.path);
        let changed =
            tracked.chain(worktree.untracked.iter().map(|(path, _)| path)).map(AsRef::as_ref);
        let chosen: BTreeSet<&BStr> = changed.filter(|path| is_under_any(path, &wanted)).collect();

        let (index, staged) = (self.git.index_or_empty()?, self.staged(self.subtree.as_ref())?);
        let known: BTreeSet<&BStr> = index
            .entries()
            .iter()
            .map(|entry| entry.path(&index))
            .chain(staged.iter().flat_map(Delta::paths))
            .chain(chosen.iter().copied())
            .collect();
        for (path, given) in wanted.iter().zip(given) {
            let mut later = known.range::<BStr, _>((
                std::ops::Bound::Included(path.as_ref()),
                std::ops::Bound::Unbounded,
            ));
            let is_known = later.any(|known| is_under(known, path.as_ref()));
            if !is_known && !self.on_disk(path.as_ref()).is_dir() {
                fail!(
                    "{given} does not exist, or git ignores it. Give files as a list of paths, without globs."
                );
            }
        }

        let (visible, withheld): (Vec<&BStr>, Vec<&BStr>) =
            chosen.into_iter().partition(|path| self.is_visible(path, self.on_disk(path).is_dir()));
        let mut summary = format!("Staged {} path(s).", visible.len());
        if !withheld.is_empty() {
            summary += &format!(" Passed over {} that deny_paths withholds.", withheld.len());
        }
        // Forced, because a tracked file may lie in an ignored folder. No untracked one is ignored.
        Ok(for_paths(Git::new(&["add", "--force"]), visible).saying(summary))
    }

    pub(super) fn plan_unstage(&self, given: &[String]) -> Result<Plan> {
        let wanted = self.paths(given)?;
        let staged = self.staged(self.subtree.as_ref())?;
        let visible = staged.iter().filter(|delta| self.may_show(delta)).flat_map(Delta::paths);
        let chosen: Vec<&BStr> = visible.filter(|path| is_under_any(path, &wanted)).collect();
        let summary = format!("Unstaged {} path(s).", chosen.len());
        Ok(for_paths(Git::new(&["reset", "--quiet"]), chosen).saying(summary))
    }

    /// Commits the staged changes that the call can see. Others stay staged.
    pub(super) fn plan_commit(&self, message: String) -> Result<Plan> {
        if message.trim().is_empty() {
            fail!("A commit needs a message.");
        }
        let commit = Git::new(&["commit", "--quiet", "--file=-"]).input(message);
        if matches!(self.in_progress(), Some("merge" | "cherry-pick" | "revert")) {
            // Such a commit must record the whole result.
            self.confine_uncommitted(false)?;
            return Ok(Plan::from(commit).saying("Committed."));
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

    pub(super) fn plan_stash(&self, action: wit::StashAction) -> Result<Plan> {
        let (verb, number, summary) = match action {
            wit::StashAction::List => {
                return Ok(Git::new(&["stash", "list", "--no-patch", "--format=%gd: %gs"]).into());
            }
            wit::StashAction::Push(message) => {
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
            wit::StashAction::Pop(number) => ("pop", number, "Applied and dropped"),
            wit::StashAction::Apply(number) => ("apply", number, "Applied"),
            wit::StashAction::Drop(number) => ("drop", number, "Dropped"),
        };
        let name = format!("stash@{{{number}}}");
        let Ok(entry) = self.commit(&format!("refs/{name}")) else {
            fail!("There is no {name}. The action \"list\" shows the entries.");
        };
        // Its parents are the commit that it was made on, the index, and any untracked files.
        let parents = self.parents(&self.git.find_commit(entry)?, None);
        self.confine(parents.first().copied(), entry)?;
        parents.get(2).map(|&untracked| self.confine(None, untracked)).transpose()?;
        Ok(Plan::from(Git::new(&["stash", verb, "--quiet"]).argument(&name))
            .saying(format!("{summary} {name}.")))
    }

    fn paths(&self, given: &[String]) -> Result<Vec<BString>> {
        if given.is_empty() {
            fail!("Name at least one file or folder; \".\" is everything.");
        }
        given.iter().map(|path| self.path(Some(path))).collect()
    }
}

fn is_under_any(path: &BStr, folders: &[BString]) -> bool {
    folders.iter().any(|folder| is_under(path, folder.as_ref()))
}

/// Git takes no paths to mean all of them, so then it is not run.
fn for_paths(command: Git, paths: Vec<&BStr>) -> Plan {
    if paths.is_empty() { Plan::default() } else { command.paths(paths).into() }
}
