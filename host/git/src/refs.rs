//! HEAD, branches, tags and revisions.

use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::refs::FullNameRef;
use gix::remote::Direction;

use crate::checkout::Checkout;
use crate::error::{Result, fail};
use crate::types;
use crate::view::View;

const MAX_SUBJECT_BYTES: usize = 300;

/// Two revisions with `..` or `...` between them.
pub(crate) struct Range {
    pub from: ObjectId,
    pub to: ObjectId,
    /// Written with three dots.
    pub symmetric: bool,
}

impl View {
    pub fn head(&self) -> Result<types::Head> {
        let head = self.git.head()?;
        Ok(types::Head {
            branch: head.referent_name().map(|name| name.shorten().to_string()),
            commit: head.id().map(|id| id.to_string()),
        })
    }

    /// None before the first commit.
    pub fn head_commit(&self) -> Result<Option<ObjectId>> {
        Ok(self.git.head()?.id().map(gix::Id::detach))
    }

    /// The commit that a revision names. Never a tree or a blob: those would come without a path
    /// to hold against `deny_paths`.
    pub fn commit(&self, revision: &str) -> Result<ObjectId> {
        if revision.starts_with('-') {
            fail!("{revision:?} is not a revision: it starts with a dash.");
        }
        if ["^!", "^@", "^-"].iter().any(|shorthand| revision.contains(shorthand))
            || revision.starts_with('^')
        {
            fail!("{revision:?} is not one revision. Write a range as A..B or A...B.");
        }
        let Ok(id) = self.git.rev_parse_single(revision) else {
            if self.head_commit()?.is_none() {
                fail!("There is no revision {revision:?}: the current branch has no commits yet.");
            }
            if self.checkout.has_reftables() && revision.contains("@{") {
                fail!("The reflog is not read from reftables. Give {revision:?} as a hash.");
            }
            fail!(
                "There is no revision {revision:?}. git_branch_list and git_log show what exists."
            );
        };
        match id.object()?.peel_to_commit() {
            Ok(commit) => Ok(commit.id),
            Err(_) => fail!("{revision:?} is not a commit. Give a commit, and the path as file."),
        }
    }

    /// None if the text is a single revision.
    pub fn range(&self, text: &str) -> Result<Option<Range>> {
        let Some((from, to)) = text.split_once("..") else {
            return Ok(None);
        };
        let (to, symmetric) = to.strip_prefix('.').map_or((to, false), |to| (to, true));
        let end = |revision: &str| self.commit(if revision.is_empty() { "HEAD" } else { revision });
        Ok(Some(Range { from: end(from)?, to: end(to)?, symmetric }))
    }

    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<ObjectId> {
        match self.git.merge_base(one, other)? {
            Some(base) => Ok(base.detach()),
            None => fail!("{one} and {other} have no commit in common."),
        }
    }

    /// The upstream of the current branch, if it has one that exists.
    pub fn upstream(&self) -> Result<Option<types::Upstream>> {
        let (Some(branch), Some(tip)) = (self.git.head_name()?, self.head_commit()?) else {
            return Ok(None);
        };
        let Some(name) = self.upstream_name(branch.as_ref()) else {
            return Ok(None);
        };
        let Some(mut upstream) = self.git.try_find_reference(&name)? else {
            return Ok(None);
        };
        let counts = self.git.ahead_behind_counts(tip, upstream.peel_to_id()?)?;
        let name = name.shorten().to_string();
        Ok(Some(types::Upstream { name, ahead: counts.ahead as u32, behind: counts.behind as u32 }))
    }

    pub fn upstream_name(&self, branch: &FullNameRef) -> Option<gix::refs::FullName> {
        let remote = self.git.branch_remote_name(branch.shorten(), Direction::Fetch)?;
        // The remote `.` is this repository: the branch follows another local one.
        if remote.as_bstr() == "." {
            return self.git.branch_remote_ref_name(branch, Direction::Fetch)?.ok();
        }
        self.git.branch_remote_tracking_ref_name(branch, Direction::Fetch)?.ok()
    }

    pub fn branches(&self, with_remote: bool) -> Result<Vec<types::Branch>> {
        let current = self.git.head_name()?;
        let references = self.git.references()?;
        let mut branches = Vec::new();
        for remote in [false].into_iter().chain(with_remote.then_some(true)) {
            let listed =
                if remote { references.remote_branches()? } else { references.local_branches()? };
            // Like git, pass over broken refs. Aliases such as origin/HEAD are no branches.
            for reference in listed.flatten() {
                let Some(tip) = reference.try_id() else { continue };
                let name = reference.name();
                let upstream = self.upstream_name(name).filter(|_| !remote);
                branches.push(types::Branch {
                    name: name.shorten().to_string(),
                    commit: tip.to_string(),
                    current: current.as_ref().is_some_and(|current| current.as_ref() == name),
                    remote,
                    upstream: upstream.map(|name| name.shorten().to_string()),
                });
            }
        }
        Ok(branches)
    }

    /// The branch that work is merged into: the one that a remote's HEAD names, or else the first
    /// with a usual name. A local branch is preferred to a remote's.
    pub fn default_branch(&self) -> Option<String> {
        let remote = self.git.remote_default_name(Direction::Fetch);
        let remote = remote.map_or("origin".into(), |name| name.to_string());
        let prefix = format!("refs/remotes/{remote}/");
        let announced = self.git.find_reference(&format!("{prefix}HEAD")).ok().and_then(|head| {
            Some(head.target().try_name()?.as_bstr().to_string().strip_prefix(&prefix)?.to_owned())
        });
        let configured = self.git.config_snapshot().string("init.defaultBranch");
        let names = announced.into_iter().chain(["main", "master"].map(String::from));
        let names = names.chain(configured.map(|name| name.to_string()));
        let names = names.chain(["trunk", "develop"].map(String::from));
        let mut spellings =
            names.flat_map(|name| [format!("refs/heads/{name}"), format!("{prefix}{name}")]);
        let found = spellings.find_map(|name| self.git.find_reference(&name).ok())?;
        Some(found.name().shorten().to_string())
    }

    /// By name.
    pub fn tags(&self) -> Result<Vec<types::Tag>> {
        let mut tags = Vec::new();
        for mut reference in self.git.references()?.tags()?.flatten() {
            self.keep_going()?;
            let annotation =
                reference.try_id().and_then(|id| id.object().ok()?.try_into_tag().ok());
            let subject = annotation.and_then(|tag| {
                let line = tag.decode().ok()?.message.lines().next()?;
                Some(line[..line.len().min(MAX_SUBJECT_BYTES)].to_str_lossy().into_owned())
            });
            tags.push(types::Tag {
                name: reference.name().shorten().to_string(),
                commit: reference.peel_to_commit().ok().map(|commit| commit.id.to_string()),
                subject,
            });
        }
        Ok(tags)
    }

    /// The main checkout, unless the repository is bare, and then the linked worktrees.
    pub fn worktrees(&self) -> Vec<types::Worktree> {
        let main = self.checkout.main_top().unwrap_or(self.checkout.top());
        let main = Checkout::at(main).map(|main| main.top().to_owned());
        let describe = |top: PathBuf| {
            let found = Checkout::at(&top);
            let found = found.filter(|found| found.common_folder == self.checkout.common_folder);
            types::Worktree {
                path: self.display_folder(&top),
                current: top == self.checkout.top(),
                missing: found.is_none(),
                branch: found.and_then(|found| found.branch()),
            }
        };
        main.into_iter().chain(self.checkout.linked_worktrees()).map(describe).collect()
    }
}
