//! What is kept for one client: its window, and what it has been told.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_workspace::{Host, Tool, Window};

use super::reports::LogLevel;
use crate::Signals;
use crate::protocol::Settled;

/// How long requests wait for a client that was asked for its roots.
const ROOTS_PATIENCE: Duration = Duration::from_secs(2);
/// The same, where the answer cannot change the workspace and is only reported.
const OTHER_ROOTS_PATIENCE: Duration = Duration::from_millis(200);

/// What rmcp holds. Dropping it ends all that follows the session.
pub(crate) struct Handler {
    pub(super) session: Arc<Session>,
    _end: DropGuard,
}

/// What decides a session's workspace.
pub(crate) enum Origin {
    /// A process of this user, and where it had settled with an earlier daemon.
    Local(Signals, Option<Settled>),
    /// A token. The client has no say.
    Bound(Arc<Window>),
}

pub(super) struct Session {
    pub host: Arc<Host>,
    origin: Origin,
    pub roots: watch::Sender<Roots>,
    /// The window, and the roots that it was chosen with.
    window: tokio::sync::Mutex<Option<(Vec<String>, Arc<Window>)>>,
    /// The tools as the client has last had a chance to see them.
    pub known: Mutex<Option<Vec<Arc<Tool>>>>,
    /// The resources that a client before 2026-07-28 wants to hear of.
    pub subscribed: Mutex<BTreeSet<String>>,
    /// From where on such a client wants plugins' logs.
    pub log_level: Mutex<Option<LogLevel>>,
    /// The connection is over, or the daemon is leaving.
    pub ended: CancellationToken,
    pub out_of_time: CancellationToken,
}

#[derive(Default)]
pub(super) struct Roots {
    uris: Vec<String>,
    /// How often the client was asked. Only the answer to the last question counts.
    questions: u32,
    /// Until when that answer is waited for.
    awaited: Option<Instant>,
}

impl Handler {
    pub fn new(
        host: Arc<Host>,
        origin: Origin,
        leaving: &CancellationToken,
        out_of_time: CancellationToken,
    ) -> Self {
        let resumed = match &origin {
            Origin::Local(_, resumed) => resumed.clone(),
            Origin::Bound(_) => None,
        };
        let uris = resumed.iter().flat_map(|settled| settled.roots.clone()).collect();
        let session = Session {
            roots: watch::Sender::new(Roots { uris, ..Roots::default() }),
            // What an earlier daemon listed is unknown, so the first comparison must differ.
            known: Mutex::new(resumed.as_ref().map(|_| Vec::new())),
            subscribed: Mutex::new(
                resumed.into_iter().flat_map(|settled| settled.subscribed).collect(),
            ),
            window: tokio::sync::Mutex::default(),
            log_level: Mutex::default(),
            ended: leaving.child_token(),
            host,
            origin,
            out_of_time,
        };
        Self { _end: session.ended.clone().drop_guard(), session: session.into() }
    }
}

impl Session {
    /// Asks for the roots if the client offers them. An answer that comes late still counts.
    #[expect(deprecated, reason = "roots are how clients before 2026-07-28 name their workspace")]
    pub fn ask_for_roots(self: &Arc<Self>, peer: &Peer<RoleServer>, again: bool) {
        let Origin::Local(signals, _) = &self.origin else { return };
        if peer.peer_info().is_none_or(|client| client.capabilities.roots.is_none()) {
            return;
        }
        let mut question = 0;
        let is_asked = self.roots.send_if_modified(|roots| {
            if roots.questions > 0 && !again {
                return false;
            }
            let patience =
                if signals.flag_decides() { OTHER_ROOTS_PATIENCE } else { ROOTS_PATIENCE };
            roots.awaited = Some(Instant::now() + patience);
            roots.questions += 1;
            question = roots.questions;
            true
        });
        if !is_asked {
            return;
        }
        let (session, peer) = (self.clone(), peer.clone());
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            let answer = peer.list_roots().await;
            session.roots.send_modify(|roots| {
                if roots.questions == question {
                    roots.awaited = None;
                    if let Ok(answer) = answer {
                        roots.uris = answer.roots.into_iter().map(|root| root.uri).collect();
                    }
                }
            });
        }));
    }

    pub async fn window(self: &Arc<Self>, peer: &Peer<RoleServer>) -> Arc<Window> {
        self.ask_for_roots(peer, false);
        let awaited = self.roots.borrow().awaited;
        if let Some(deadline) = awaited {
            let _ = tokio::time::timeout_at(
                deadline,
                self.roots.subscribe().wait_for(|roots| roots.awaited.is_none()),
            )
            .await;
        }

        let mut window = self.window.lock().await;
        let uris = self.roots.borrow().uris.clone();
        if let Some((_, current)) = window.as_ref().filter(|(chosen_with, _)| *chosen_with == uris)
        {
            return current.clone();
        }
        let opened = match &self.origin {
            Origin::Bound(window) => window.clone(),
            Origin::Local(signals, resumed) => {
                let opened = Arc::new(signals.open(&self.host, &uris, resumed.as_ref()).await);
                self.host.attend(&opened, signals.process).await;
                opened
            }
        };
        let tools = self.host.list(&opened).await;
        self.known.lock().get_or_insert(tools);
        window.insert((uris, opened)).1.clone()
    }
}
