//! Operations that move HEAD: branching, switching, resetting, merging, rebasing and cherry-picking.

use gix::ObjectId;

use super::refs::branch_ref;
use crate::command::{Git, Plan};
use crate::error::{Result, fail, refuse};
use crate::in_progress::InProgress;
use crate::types::{self, Step};
use crate::view::View;

impl View {
    pub(crate) fn plan_branch(&self, branch: &types::NewBranch) -> Result<Plan> {
        let types::NewBranch { name, base, checkout } = branch;
        branch_ref(name)?;
        let mut command = if *checkout {
            switch().argument(format!("--create={name}"))
        } else {
            Git::new(&["branch", "--"]).argument(name)
        };
        if let Some(base) = base {
            let commit = self.commit(base)?;
            if *checkout {
                self.confine(self.head_commit()?, commit)?;
            }
            // By name, so that a remote's branch becomes the upstream.
            command = command.argument(base);
        }
        Ok(Plan::from(command).saying(format!("Created the branch {name}.")))
    }

    pub(crate) fn plan_checkout(&self, target: &str) -> Result<Plan> {
        // Like git: a local branch, else a revision, else a remote's branch of that name.
        let local = branch_ref(target).and_then(|name| self.commit(&name)).ok();
        let (commit, by_name) = match (local, self.commit(target)) {
            (Some(tip), _) => (tip, true),
            (None, Ok(commit)) => (commit, false),
            (None, Err(error)) => (self.remote_branch_named(target)?.ok_or(error)?.1, true),
        };
        self.confine(self.head_commit()?, commit)?;
        let command = if by_name {
            switch().argument("--guess").argument("--").argument(target)
        } else {
            switch().argument("--detach").argument(commit.to_string())
        };
        Ok(Plan::from(command).saying(format!("Switched to {target}.")))
    }

    /// The full name and the tip of the remote's branch that git would guess for a short name.
    pub(super) fn remote_branch_named(&self, name: &str) -> Result<Option<(String, ObjectId)>> {
        let remotes = self.git.remote_names();
        let names = remotes.iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
        let mut found = names
            .filter(|_| branch_ref(name).is_ok())
            .filter_map(|full| Some((self.commit(&full).ok()?, full)));
        match (found.next(), found.next()) {
            (only, None) => Ok(only.map(|(tip, full)| (full, tip))),
            _ => fail!(
                "Several remotes have a branch {name}. Use git_branch_create with one of them as \
                 base."
            ),
        }
    }

    pub(crate) fn plan_reset(&self, target: &str, mode: types::ResetMode) -> Result<Plan> {
        use types::ResetMode::{Hard, Mixed, Soft};
        if self.head_commit()?.is_none() && (target, mode) == ("HEAD", Mixed) {
            return self.plan_unstage(&[".".into()]);
        }
        if self.is_partial() && self.in_progress() == Some(InProgress::Merge) {
            fail!("A merge is in progress. Call git_merge with the action \"abort\" first.");
        }
        let commit = self.commit(target)?;
        self.confine(self.head_commit()?, commit)?;
        let reset = |mode| {
            Git::new(&["reset", "--quiet", mode]).argument(commit.to_string()).argument("--")
        };
        let commands = match mode {
            Soft => vec![reset("--soft")],
            // Only the call's own part of the index and the working tree may change.
            Mixed | Hard if self.is_partial() => {
                let restore = Git::new(&["restore", "--quiet", "--staged"])
                    .flag_if(mode == Hard, "--worktree");
                vec![
                    self.in_own_part(restore.argument(format!("--source={commit}")))?,
                    reset("--soft"),
                ]
            }
            Mixed => vec![reset("--mixed")],
            Hard => vec![reset("--hard")],
        };
        Ok(Plan::new(commands, format!("Reset to {target}.")))
    }

    pub(crate) fn plan_merge(&self, step: Step) -> Result<Plan> {
        let Step::Start(revision) = step else { return self.plan_step(InProgress::Merge, &step) };
        let theirs = self.commit(&revision)?;
        let base = self.head_commit()?.map(|head| self.merge_base(head, theirs)).transpose()?;
        self.confine_merge(base, theirs)?;
        self.keep_untracked(base, theirs)?;
        // By name rather than by hash, so that the merge commit's message has it.
        let merge = Git::new(&["merge", "--no-edit", "--no-stat"])
            .flag_if(self.is_partial(), "--no-autostash");
        Ok(merge.argument("--").argument(revision).into())
    }

    pub(crate) fn plan_rebase(&self, step: Step) -> Result<Plan> {
        let Step::Start(revision) = step else { return self.plan_step(InProgress::Rebase, &step) };
        let onto = self.commit(&revision)?;
        if self.is_partial() {
            let head = self.commit("HEAD")?;
            let base = self.merge_base(head, onto)?;
            self.confine(Some(base), onto)?;
            self.confine(Some(base), head)?;
            self.confine_each(head, onto)?;
        }
        self.keep_untracked(self.head_commit()?, onto)?;
        let rebase = Git::new(&["rebase", "--quiet"]).flag_if(self.is_partial(), "--no-autostash");
        Ok(Plan::from(rebase.argument(onto.to_string())).saying("Rebased."))
    }

    pub(crate) fn plan_cherry_pick(&self, step: Step) -> Result<Plan> {
        let Step::Start(revision) = step else {
            if self.is_partial() && self.checkout.git_folder.join("sequencer").exists() {
                refuse!(
                    "this cherry-pick has several commits, which may affect files that this \
                     workspace may not change. Finish it in a terminal."
                );
            }
            return self.plan_step(InProgress::CherryPick, &step);
        };
        if self.range(&revision)?.is_some() {
            fail!("{revision:?} is a range. Pick one commit at a time, the oldest first.");
        }
        let commit = self.commit(&revision)?;
        let parent = match self.parents(&self.git.find_commit(commit)?, None)[..] {
            [] => None,
            [parent] => Some(parent),
            _ => fail!("{revision} is a merge. Pick the commits that it brought in, or merge it."),
        };
        let changed = self.merged_paths(parent, commit)?;
        self.confine_paths(changed.iter().map(AsRef::as_ref))?;
        if !changed.iter().all(|path| self.is_visible(path.as_ref(), false)) {
            refuse!("{revision} changes a file that deny_paths withholds. Pick it in a terminal.");
        }
        self.keep_untracked(parent, commit)?;
        Ok(Plan::from(Git::new(&["cherry-pick"]).argument(commit.to_string())).on_failure(
            "After a conflict, resolve and stage it, and give the action \"continue\". If the pick \
             changes nothing, give \"abort\".",
        ))
    }

    /// Goes on with, or aborts, an operation that someone else may have started.
    fn plan_step(&self, operation: InProgress, step: &Step) -> Result<Plan> {
        if self.in_progress() != Some(operation) {
            fail!("No {} is in progress.", operation.command());
        }
        let is_rebase = operation == InProgress::Rebase;
        self.confine_uncommitted(is_rebase)?;
        if is_rebase && self.is_partial() {
            let (head, original) = (self.commit("HEAD")?, self.commit("ORIG_HEAD")?);
            self.confine(Some(head), original)?;
            if matches!(step, Step::Resume) {
                self.confine_each(original, head)?;
            }
        }
        if matches!(step, Step::Resume) {
            self.check_conflict_markers()?;
        }
        let flag = if matches!(step, Step::Abort) { "--abort" } else { "--continue" };
        Ok(Git::new(&[operation.command(), flag]).into())
    }
}

fn switch() -> Git {
    Git::new(&["switch", "--quiet", "--no-overwrite-ignore"])
}
