//! When each shipped plugin compiles: at once if a call waits for it, and otherwise one by one, while no call does.

use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

/// How long a plugin that nobody waits for holds back, in case a call is about to need another.
const QUIET: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct CompileOrder {
    /// Each compilation that a call waits for holds a read guard.
    urgent: RwLock<()>,
    /// Held by the one compilation that nobody waits for.
    background: Mutex<()>,
}

/// Held while a plugin compiles.
#[expect(dead_code, reason = "the guards are only dropped")]
pub(crate) enum Turn<'a> {
    Urgent(RwLockReadGuard<'a, ()>),
    Background(MutexGuard<'a, ()>),
}

impl CompileOrder {
    /// Waits until a plugin may compile, which is at the latest when `awaited` resolves.
    pub async fn turn(&self, awaited: impl Future<Output = ()>) -> Turn<'_> {
        let in_background = async {
            let turn = self.background.lock().await;
            loop {
                tokio::time::sleep(QUIET).await;
                if self.urgent.try_write().is_ok() {
                    return turn;
                }
            }
        };
        tokio::select! {
            biased;
            () = awaited => Turn::Urgent(self.urgent.read().await),
            turn = in_background => Turn::Background(turn),
        }
    }
}
