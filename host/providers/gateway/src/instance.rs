//! One running server, for one workspace, and what it offers there.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, timeout, timeout_at};
use toolbay_dispatch::{Event, Notification, RequestContext, Window};
use toolbay_os::blocking;
use toolbay_policy::{Endpoint, Rights, Route, ServerSettings};
use url::Url;

use crate::catalog::{ObservedOffer, Offer, ServerModule};
use crate::error::{Cause, ServerError};
use crate::files::ServerFiles;
use crate::local::{self, Process};
use crate::log::Log;
use crate::mcp::{Connection, Inbound};
use crate::services::{ServerState, Services};
use crate::start::Start;
use crate::{remote, uris};

/// For connecting, and again for listing. A server's own `timeout_ms` can only raise it.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(4);

pub(crate) struct Instance {
    pub connection: Connection,
    pub settings: Arc<ServerSettings>,
    pub log: Arc<Log>,
    pub may_sample: bool,
    process: Option<Process>,
    window: Window,
    can_see_files: bool,
    offer: Mutex<Arc<Offer>>,
    /// Held while the offer is fetched, so that no call goes by the old one meanwhile.
    fetching: tokio::sync::Mutex<()>,
}

impl Instance {
    /// Starts a server, and checks its definitions. `rights` are those of its process.
    pub async fn start(
        services: &Services,
        window: Window,
        settings: Arc<ServerSettings>,
        rights: Rights,
    ) -> Result<Self, ServerError> {
        let (server, workspace) = (&rights.action().module.clone(), window.workspace.name());
        let (files, state) =
            (ServerFiles::of(services.gate.places(), server), services.state_of(server));
        let log = Log::new(server, workspace.clone(), files.log(), state.secrets.clone());
        let environment = window.environment.clone();
        let start =
            Start { workspace, rights: rights.into(), environment, files, log: log.clone() };
        let threads = window.workspace.threads().clone();
        let starting = Self::try_start(services, &state, &start, window, settings);
        threads.scope(starting).await.map_err(|cause| log.error(cause))
    }

    async fn try_start(
        services: &Services,
        state: &ServerState,
        start: &Start,
        window: Window,
        settings: Arc<ServerSettings>,
    ) -> Result<Self, Cause> {
        let downloaded = match &settings.endpoint {
            Endpoint::Local(local) => {
                let late = |_| {
                    Cause::not_started(format!("its download took more than {DOWNLOAD_TIMEOUT:?}"))
                };
                timeout(DOWNLOAD_TIMEOUT, local::prepare(start, local)).await.map_err(late)??
            }
            Endpoint::Remote(_) => None,
        };
        let patience = START_TIMEOUT.max(settings.timeout);
        let connect = |may_probe| {
            timeout(patience, connect(services, state, start, &settings.endpoint, may_probe))
        };
        let late = |_| Cause::not_started(format!("it gave no answer in {patience:?}"));
        let may_probe = !state.needs_initialize.load(Ordering::Relaxed);
        let mut connected = connect(may_probe).await.map_err(late)?;
        // Some servers end, or send an error of their own making, at a method that they do not know.
        if matches!(
            connected,
            Err(Cause::EndedAtStart | Cause::Unusable(_) | Cause::Unreachable(_))
        ) {
            if may_probe {
                connected = connect(false).await.map_err(late)?;
            }
            state.needs_initialize.store(connected.is_ok(), Ordering::Relaxed);
        }
        let (process, connection) = connected?;

        let can_see_files = match &settings.endpoint {
            Endpoint::Local(local) => !local.confine || !start.rights.folders().read.is_empty(),
            Endpoint::Remote(_) => false,
        };
        connection.inbound.is_outdated.store(true, Ordering::Relaxed);
        let instance = Self {
            connection,
            settings: settings.clone(),
            log: start.log.clone(),
            may_sample: start.rights.sampling(),
            process,
            window,
            can_see_files,
            offer: Mutex::default(),
            fetching: tokio::sync::Mutex::default(),
        };
        if let Err(cause) = instance.current_offer(services).await {
            return Err(instance.error(cause).await.cause);
        }
        if let Some(downloaded) = downloaded {
            downloaded.confirm().await;
        }
        Ok(instance)
    }

    /// What it offered when it was last asked.
    pub fn last_offer(&self) -> Arc<Offer> {
        self.offer.lock().clone()
    }

    /// What it offers now. If it has announced a change, that is fetched and stored first.
    pub async fn current_offer(&self, services: &Services) -> Result<Arc<Offer>, Cause> {
        let patience = START_TIMEOUT.max(self.settings.timeout);
        let (deadline, late) = (Instant::now() + patience, |_| Cause::TimedOut(patience));
        let _fetching = timeout_at(deadline, self.fetching.lock()).await.map_err(late)?;
        let is_outdated = &self.connection.inbound.is_outdated;
        if is_outdated.load(Ordering::Relaxed) {
            // It is outdated again if this is cancelled, or fails.
            let retry = SetOnDrop(is_outdated);
            let mut offer = timeout_at(deadline, self.fetch()).await.map_err(late)??;
            // A folder that its table names is the same in every workspace.
            let is_general = |root: &&Path| root.iter().count() > 2 && !self.settings.names(root);
            if let Some(root) = self.window.workspace.root().filter(is_general) {
                offer.generalize(&root.to_string_lossy());
            }
            self.store(services, offer).await?;
            std::mem::forget(retry);
        }
        Ok(self.last_offer())
    }

    /// Some servers add tools just after they have started, which must not count as a change.
    async fn fetch(&self) -> Result<Offer, Cause> {
        let is_outdated = &self.connection.inbound.is_outdated;
        is_outdated.store(false, Ordering::Relaxed);
        let offer = Offer::fetch(&self.connection).await?;
        match is_outdated.swap(false, Ordering::Relaxed) {
            true => Offer::fetch(&self.connection).await,
            false => Ok(offer),
        }
    }

    async fn store(&self, services: &Services, offer: Offer) -> Result<(), Cause> {
        let (server, workspace) = (self.log.server.clone(), self.window.workspace.name());
        let seen = ObservedOffer {
            settings: self.settings.clone(),
            offer: offer.clone(),
            workspace: workspace.clone(),
            could_see_files: self.can_see_files,
        };
        let (context, registry) =
            (services.gate.context(&self.window).await, services.registry.clone());
        let recorded = blocking(move || registry.record(&server, seen, context.catalog())).await;
        if recorded.map_err(Cause::not_started)? {
            services.gate.refresh().await;
        }
        let before = std::mem::replace(&mut *self.offer.lock(), offer.into());
        if *before != Offer::default() && before.resources != self.last_offer().resources {
            let server = self.log.server.clone();
            services.gate.emit(ResourceEvent { server, workspace, uri: None });
        }
        Ok(())
    }

    /// With its last lines.
    pub async fn error(&self, cause: Cause) -> ServerError {
        if let (Cause::Ended, Some(process)) = (&cause, &self.process) {
            process.wait_for_last_lines().await;
        }
        self.log.error(cause)
    }

    /// The same, and it is stopped if it is of no more use, so that the next call gets a new one.
    pub async fn failure(&self, cause: Cause) -> ServerError {
        let is_lost = match cause {
            Cause::TimedOut(_) | Cause::Unreachable(_) => !self.connection.is_responsive().await,
            // Only a new connection reads the credential again.
            Cause::Ended | Cause::Deaf | Cause::Unauthorized => true,
            _ => false,
        };
        let error = self.error(cause).await;
        if is_lost {
            self.stop();
        }
        error
    }

    /// Whether it has stopped answering. No call finds that out if each is cancelled before its
    /// deadline.
    pub async fn is_deaf(&self) -> bool {
        let silent_since = *self.connection.inbound.silent_since.lock();
        silent_since.is_some_and(|since| since.elapsed() > self.settings.timeout)
            && !self.connection.is_responsive().await
    }

    /// Ends it, although calls may still hold it.
    pub fn stop(&self) {
        self.connection.close();
        self.process.as_ref().inspect(|process| process.stop());
    }
}

struct SetOnDrop<'a>(&'a std::sync::atomic::AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

async fn connect(
    services: &Services,
    state: &ServerState,
    start: &Start,
    endpoint: &Endpoint,
    may_probe: bool,
) -> Result<(Option<Process>, Connection), Cause> {
    let (gate, server, workspace) =
        (services.gate.clone(), start.log.server.clone(), start.workspace.clone());
    let on_resource_updated = move |uri: &str| {
        let (server, workspace) = (server.clone(), workspace.clone());
        gate.emit(ResourceEvent {
            uri: Some(uri.chars().take(8 << 10).collect()),
            server,
            workspace,
        });
    };
    let rights = start.rights.clone();
    let inbound = Inbound::new(
        start.log.clone(),
        blocking(move || roots(&rights)).await,
        on_resource_updated,
    );
    match endpoint {
        Endpoint::Local(local) => {
            let (process, connection) = Process::connect(start, local, inbound, may_probe).await?;
            Ok((Some(process), connection))
        }
        Endpoint::Remote(remote) => {
            Ok((None, remote::connect(start, remote, &state.sign_in, inbound, may_probe).await?))
        }
    }
}

/// The workspace, and the granted folders outside it. Some servers work only in their roots. This blocks.
fn roots(rights: &Rights) -> Value {
    let (workspace, granted) = (rights.workspace(), rights.folders().read.iter());
    let is_outside = |folder: &&Path| !workspace.is_some_and(|root| folder.starts_with(root));
    let outside =
        granted.map(|folder| folder.as_path()).filter(is_outside).filter(|it| it.is_dir());
    let root = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Some(json!({ "uri": Url::from_file_path(folder).ok()?, "name": name }))
    };
    json!({ "roots": workspace.into_iter().chain(outside).filter_map(root).collect::<Value>() })
}

/// A resource has changed, or with no URI, the list of them.
struct ResourceEvent {
    server: String,
    workspace: String,
    uri: Option<String>,
}

#[async_trait]
impl Event for ResourceEvent {
    async fn notification_for(&self, context: &RequestContext) -> Option<Notification> {
        let module = ServerModule::find(context, &self.server)?;
        let may_hear = context.workspace().name() == self.workspace
            && context.policy.allows(&module.reading, Route::Direct);
        may_hear.then(|| Notification {
            module: self.server.clone(),
            details: Map::new(),
            resources: self.uri.iter().map(|uri| uris::listed(&self.server, uri)).collect(),
            resource_list_changed: self.uri.is_none(),
        })
    }
}
