//! Starting a server only to learn its definitions.
//!
//! That takes a window, for its `PATH` and credentials, and a persona that has the server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use toolbay_dispatch::{Failure, Window};
use toolbay_os::KeyedMutex;
use toolbay_policy::Route;

use crate::calls::Removed;
use crate::catalog::ServerModule;
use crate::instance::Instance;
use crate::services::Services;

/// How long the filter, and calls of unknown tools, wait for a server's first start.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often a workspace is looked for, while a server has none. HTTP clients come unannounced.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Discovery {
    services: Arc<Services>,
    inspecting: KeyedMutex<String>,
    /// When each server's last successful inspection ended.
    inspected_at: Mutex<HashMap<String, Instant>>,
}

impl Discovery {
    pub fn new(services: Arc<Services>) -> Arc<Self> {
        Arc::new(Self { services, inspecting: KeyedMutex::new(), inspected_at: Mutex::default() })
    }

    /// It never returns.
    pub async fn keep_up(self: &Arc<Self>) {
        let mut changes = self.services.gate.changes();
        loop {
            self.begin(None).await;
            let is_waiting = self.services.registry.is_waiting();
            tokio::select! {
                _ = changes.changed() => {}
                () = sleep(POLL_INTERVAL), if is_waiting => {}
            }
        }
    }

    /// Begins those that are due, and returns once the catalog shows all that are under way.
    pub async fn begin_for_request(self: &Arc<Self>, opened: Option<&Window>) {
        self.begin(opened).await;
        // Another task may have begun one, and not yet have published that.
        if self.services.registry.is_discovering() {
            self.services.gate.refresh().await;
        }
    }

    /// Begins the discoveries that are due, in the window that has just opened, or else in any.
    async fn begin(self: &Arc<Self>, opened: Option<&Window>) {
        let Services { gate, registry, .. } = &*self.services;
        let due = registry.undiscovered(opened.map(|window| window.workspace.name()).as_deref());
        if due.is_empty() {
            return;
        }
        let mut windows: Vec<Window> = match opened {
            Some(opened) => vec![opened.detached_from_request()],
            None => {
                gate.workspaces().await.into_iter().rev().map(Window::for_background_work).collect()
            }
        };
        windows.retain(|window| !window.environment.is_empty());
        windows.sort_by_key(|window| !window.workspace.is_project());
        for server in due {
            let config = gate.last_config();
            let has_it =
                |window: &&Window| window.workspace.policy(&config).persona().has_module(&server);
            match windows.iter().find(has_it) {
                Some(window) if registry.note_running(&server) => {
                    tokio::spawn(self.clone().discover(window.clone(), server));
                }
                None if opened.is_none() => registry.note_unwanted(&server),
                _ => {}
            }
        }
        if registry.is_outdated() {
            gate.refresh().await;
        }
    }

    async fn discover(self: Arc<Self>, window: Window, server: String) {
        let Services { gate, registry, .. } = &*self.services;
        let mut inspection = std::pin::pin!(self.inspect(&window, &server));
        let result = match timeout(PATIENCE, &mut inspection).await {
            Ok(result) => result,
            Err(_) => {
                registry.note_slow(&server);
                tokio::join!(gate.refresh(), inspection).1
            }
        };
        if let Err(message) = result {
            registry.note_failed(&server, window.workspace.name(), message);
            gate.refresh().await;
        }
    }

    /// Starts an instance of its own, stores its definitions and stops it. If that is being done
    /// already, it only waits for the result.
    pub async fn inspect(&self, window: &Window, server: &str) -> Result<(), String> {
        let asked_at = Instant::now();
        let _inspecting = self.inspecting.lock(server.to_owned()).await;
        let is_fresh = self.inspected_at.lock().get(server).is_some_and(|at| *at > asked_at);
        if !(is_fresh && self.services.registry.is_discovered(server)) {
            self.start_and_stop(window, server).await.map_err(|failure| failure.to_string())?;
            self.inspected_at.lock().insert(server.to_owned(), Instant::now());
        }
        Ok(())
    }

    async fn start_and_stop(&self, window: &Window, server: &str) -> Result<(), Failure> {
        let (gate, removed) = (&self.services.gate, || Failure::error(Removed(server.into())));
        let module = ServerModule::find(&gate.context(window).await, server).ok_or_else(removed)?;
        let (context, permit) = gate.permit(window, &module.starting, Route::Direct).await?;
        let settings = context.config().server(server).ok_or_else(removed)?.clone();
        let rights = permit.redeem().of_server_process();
        Instance::start(&self.services, window.clone(), settings, rights).await?.stop();
        Ok(())
    }
}
