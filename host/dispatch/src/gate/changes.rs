//! Telling those who follow a workspace that its tools may have changed.

use tokio::sync::watch;

use crate::gate::state::Gate;
use crate::workspace::Workspace;

/// The changes that concern one workspace. Another's persona or filter does not wake it.
pub struct Changes {
    everywhere: watch::Receiver<()>,
    own: watch::Receiver<()>,
}

impl Changes {
    /// Waits for a change since this was made, or last returned.
    pub async fn changed(&mut self) {
        tokio::select! {
            Ok(()) = self.everywhere.changed() => {}
            Ok(()) = self.own.changed() => {}
            else => std::future::pending().await,
        }
        self.everywhere.mark_unchanged();
        self.own.mark_unchanged();
    }

    /// Whether [`changed`](Self::changed) would return at once.
    pub fn has_changed(&self) -> bool {
        [&self.everywhere, &self.own].iter().any(|signal| signal.has_changed().unwrap_or(false))
    }
}

impl Gate {
    /// Signals whenever any workspace's tools may have changed.
    pub fn changes(&self) -> watch::Receiver<impl Send + Sync + use<>> {
        self.0.current.subscribe()
    }

    /// The same for one workspace.
    pub fn changes_of(&self, workspace: &Workspace) -> Changes {
        Changes {
            everywhere: self.0.changed_everywhere.subscribe(),
            own: workspace.changed.subscribe(),
        }
    }

    /// Says that a workspace's persona or filter has changed, so that its clients compare their lists.
    pub fn announce(&self, workspace: &Workspace) {
        workspace.changed.send_replace(());
        self.0.current.send_modify(|_| {});
    }

    /// The same for what all workspaces share, such as workflows.
    pub fn announce_everywhere(&self) {
        self.0.changed_everywhere.send_replace(());
        self.0.current.send_modify(|_| {});
    }
}
