//! Telling those who follow a workspace that its tools may have changed.

use futures_util::future::select_ok;
use tokio::sync::watch;

use crate::gate::state::Gate;
use crate::window::Window;
use crate::workspace::Workspace;

/// The changes that concern some workspaces. Another's persona or filter does not wake it.
pub struct Changes {
    /// The signal for all workspaces, and one for each workspace that is watched.
    signals: Vec<watch::Receiver<()>>,
}

impl Changes {
    /// Waits for a change since this was made, or last returned.
    pub async fn changed(&mut self) {
        // A sender is gone only if its workspace is, which then has no more changes.
        if select_ok(self.signals.iter_mut().map(|signal| Box::pin(signal.changed())))
            .await
            .is_err()
        {
            std::future::pending::<()>().await;
        }
        self.signals.iter_mut().for_each(watch::Receiver::mark_unchanged);
    }

    /// Whether [`changed`](Self::changed) would return at once.
    pub fn has_changed(&self) -> bool {
        self.signals.iter().any(|signal| signal.has_changed().unwrap_or(false))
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
            signals: vec![self.0.changed_everywhere.subscribe(), workspace.changed.subscribe()],
        }
    }

    /// The same for all roots of a window.
    pub fn changes_of_roots(&self, window: &Window) -> Changes {
        let own = window.each_root().iter().map(|root| root.workspace.changed.subscribe());
        Changes { signals: own.chain([self.0.changed_everywhere.subscribe()]).collect() }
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
