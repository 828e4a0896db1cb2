//! The git capability: typed operations on the workspace's repositories.

use std::path::{Path, PathBuf};

use toml_edit::{TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if};
use crate::{
    Access, Capability, GitAccess, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy,
};

pub(super) struct Git(pub GitAccess);

impl Rules for Git {
    fn check(&self, grant: &Grant, workspace: &WorkspacePolicy) -> Result<(), Unmet> {
        workspace.root.as_ref().ok_or(Unmet::NoFolder)?;
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        let Self(access) = self;
        let remedy = Remedy::new(format!("git \"{access}\" access"), format!("git = \"{access}\""));
        Remedy { names_module: false, ..remedy }
    }

    fn parts(&self) -> Vec<Need> {
        let levels = [GitAccess::Read, GitAccess::Write, GitAccess::Remote];
        levels.into_iter().filter(|level| *level <= self.0).map(Need::Git).collect()
    }

    fn question(&self) -> String {
        match self.0 {
            GitAccess::Read => "read the git history",
            GitAccess::Write => "commit and change branches, which runs your git hooks",
            GitAccess::Remote => "fetch, pull and push",
        }
        .into()
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.git >= Some(self.0)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("git", value(self.0.to_string()));
        Ok(())
    }
}

impl Rights {
    /// The call's access to git.
    pub fn git(&self) -> Option<GitAccess> {
        let Need::Git(access) = self.need(Capability::Git)? else { return None };
        Some(access)
    }

    /// Where git may add and remove worktrees: in the workspace, whose working tree it changes
    /// anyway, and in the folders of the module's `write`. This blocks.
    pub fn worktree_folders(&self) -> Vec<PathBuf> {
        let granted = self.granted_folders(Access::Write);
        self.workspace().map(Path::to_owned).into_iter().chain(granted).collect()
    }
}
