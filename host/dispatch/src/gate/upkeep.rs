//! What the gate does by the clock: following folders, letting go of closed workspaces and of
//! freed memory, and retrying the audit log.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;
use toolbay_git::folder_at;
use toolbay_os::{blocking, release_free_memory};

use crate::gate::state::Gate;
use crate::workspace::Workspace;

const INTERVAL: Duration = Duration::from_millis(800);
/// After so many intervals in which no call ends, the memory that calls have freed goes back to the
/// system. Calls under way do not count, or one that hangs would put it off for good.
const QUIET_INTERVALS: u8 = 4;

impl Gate {
    /// It never returns.
    pub(crate) async fn keep_up(self) {
        // One look at a time for each workspace, because its folder may hang.
        let mut looks: HashMap<String, AbortOnDropHandle<()>> = HashMap::new();
        let (mut calls_ended, mut quiet_intervals) = (0, QUIET_INTERVALS);
        loop {
            tokio::time::sleep(INTERVAL).await;
            let gate = self.clone();
            let workspaces = blocking(move || {
                gate.follow_links();
                gate.0.audit.retry();
                gate.0.registry.evict_idle();
                gate.0.registry.loaded()
            })
            .await;
            let before = std::mem::replace(&mut calls_ended, self.0.audit.calls_ended());
            let is_quiet = calls_ended == before;
            quiet_intervals = if is_quiet { quiet_intervals.saturating_add(1) } else { 0 };
            if quiet_intervals == QUIET_INTERVALS {
                blocking(release_free_memory).await;
            }
            looks.retain(|_, look| !look.is_finished());
            if self.last_config().has_folder_personas() {
                for workspace in workspaces {
                    let look = || {
                        AbortOnDropHandle::new(tokio::spawn(
                            self.clone().revisit(workspace.clone()),
                        ))
                    };
                    looks.entry(workspace.name()).or_insert_with(look);
                }
            }
        }
    }

    /// An open folder can become a linked worktree, and so come under its main checkout's entry.
    async fn revisit(self, workspace: Arc<Workspace>) {
        let threads = workspace.threads().clone();
        let look = move || {
            if workspace.set_folder(workspace.root().map(folder_at), &self.0.registry.projects) {
                self.announce(&workspace);
            }
        };
        threads.run_with_priority(look).await;
    }
}
