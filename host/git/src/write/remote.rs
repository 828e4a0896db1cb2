//! Fetching, pulling and pushing, with the remotes that the repository names and no others.

use gix::refs::FullNameRef;
use gix::remote::Direction;
use toolbay_os::path_of;
use toolbay_policy::paths;

use super::refs::branch_ref;
use crate::checkout::push_targets;
use crate::command::{Git, Plan};
use crate::error::{Result, fail, refuse};
use crate::types;
use crate::view::View;

impl View {
    pub(crate) fn plan_fetch(&self, source: &types::RemoteBranch) -> Result<Plan> {
        Ok(Plan::from(self.download(Git::new(&["fetch"]), source)?).saying("Fetched."))
    }

    pub(crate) fn plan_pull(&self, source: &types::RemoteBranch) -> Result<Plan> {
        if let Some(folder) = self.pinned.first() {
            refuse!(
                "a pull may change files in {}, where the configuration sets a persona that does not \
                 allow it. Use git_fetch and then git_merge, which checks that first.",
                self.display(folder.as_ref())
            );
        }
        if let Some(file) = self.guarded.first() {
            refuse!(
                "a pull may change {}, which is a policy or a key that signs plugins. Use git_fetch \
                 and then git_merge, which checks that first.",
                self.display(file.as_ref())
            );
        }
        if self.is_partial() {
            refuse!(
                "a pull may change files outside the workspace, which is one folder of the repository. \
                 Use git_fetch and then git_merge, which checks that first."
            );
        }
        Ok(self.download(Git::new(&["pull", "--no-edit", "--no-stat"]), source)?.into())
    }

    pub(crate) fn plan_push(&self, publication: &types::Publication) -> Result<Plan> {
        let types::Publication { target, tag, force_with_lease } = publication;
        let remote = self.remote(target, Direction::Push)?;
        for url in self.git.find_remote(remote.as_str())?.urls(Direction::Push) {
            if url.scheme == gix::url::Scheme::File {
                let folder = paths::expand(path_of(&url.path), self.checkout.top());
                for target in push_targets(&folder) {
                    self.check_pin(&target)?;
                    self.check_nothing_guarded_in(&target)?;
                }
            }
        }
        // Each refspec has both sides, so that no `+` in the configuration can force it.
        let (mut push, mut refspecs) = (Git::new(&["push"]), Vec::new());
        if tag.is_none() || target.branch.is_some() {
            let Some(name) = target.branch.clone().or(self.head()?.branch) else {
                fail!("HEAD is detached. Name the branch to push.");
            };
            let branch = branch_ref(&name)?;
            let full_name = branch.as_str().try_into()?;
            let destination =
                self.upstream_to_push_to(full_name, &remote).unwrap_or(branch.clone());
            push = push.flag_if(self.upstream_name(full_name).is_none(), "--set-upstream");
            if *force_with_lease {
                let lease = self.lease(&branch, &remote, &destination)?;
                push = push.argument(format!("--force-with-lease={lease}"));
            }
            refspecs.push(format!("{branch}:{destination}"));
        } else if *force_with_lease {
            fail!("A tag has no lease, so it is never pushed by force. Give it a new name.");
        }
        if let Some(tag) = tag {
            refspecs.push(format!("{0}:{0}", self.existing_tag(tag)?));
        }
        let push = refspecs.iter().fold(push.argument("--").argument(remote), Git::argument);
        Ok(Plan::from(push).on_failure(
            "If the remote has new commits, merge them or rebase on them. If you amended or rebased \
             the ones that it has, give force_with_lease.",
        ))
    }

    /// A part of a repository may replace only the commits that it has checked.
    fn lease(&self, branch: &str, remote: &str, destination: &str) -> Result<String> {
        if !self.is_partial() {
            return Ok(destination.into());
        }
        let name = destination.trim_start_matches("refs/heads/");
        let Ok(fetched) = self.commit(&format!("refs/remotes/{remote}/{name}")) else {
            // To git, no hash means that the branch must not exist.
            return Ok(format!("{destination}:"));
        };
        self.confine_discarded(fetched, Some(self.commit(branch)?))?;
        Ok(format!("{destination}:{fetched}"))
    }

    /// With `push.default = upstream`, the branch of this remote that a local one follows.
    fn upstream_to_push_to(&self, branch: &FullNameRef, remote: &str) -> Option<String> {
        let mode = self.git.config_snapshot().string("push.default")?;
        let followed = self.git.branch_remote_name(branch.shorten(), Direction::Fetch)?;
        let applies = (mode == "upstream" || mode == "tracking") && followed.as_bstr() == remote;
        let upstream = self.git.branch_remote_ref_name(branch, Direction::Fetch)?.ok()?;
        applies.then(|| upstream.as_bstr().to_string())
    }

    fn download(&self, command: Git, source: &types::RemoteBranch) -> Result<Git> {
        let command = command.argument("--").argument(self.remote(source, Direction::Fetch)?);
        match &source.branch {
            Some(name) => Ok(command.argument(branch_ref(name)?)),
            None => Ok(command),
        }
    }

    fn remote(&self, given: &types::RemoteBranch, direction: Direction) -> Result<String> {
        let known: Vec<String> = self.git.remote_names().iter().map(ToString::to_string).collect();
        let of_branch = || {
            // A branch to fetch is the remote's; a branch to push is ours.
            let named = given.branch.clone().filter(|_| direction == Direction::Push);
            let branch = named.or_else(|| self.head().ok()?.branch)?;
            Some(self.git.branch_remote_name(branch.as_str(), direction)?.as_bstr().to_string())
        };
        let default = || self.git.remote_default_name(direction).map(|name| name.to_string());
        let name = given
            .remote
            .clone()
            .or_else(of_branch)
            .or_else(default)
            .unwrap_or_else(|| "origin".into());
        match (known.contains(&name) && !name.starts_with('-'), known.is_empty()) {
            (true, _) => Ok(name),
            (false, true) => {
                fail!("This repository has no remote. The user can add one with `git remote add`.")
            }
            (false, false) => {
                fail!("{name:?} is not a remote of this repository. It has: {}.", known.join(", "))
            }
        }
    }
}
