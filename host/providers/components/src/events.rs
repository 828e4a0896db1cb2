//! Plugins' events: which window may hear one, and having plugins look for changes by other programs.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Map, Value};
use tokio::sync::broadcast;
use tokio::sync::broadcast::error::RecvError;
use toolbay_git::path_filter;
use toolbay_policy::paths;
use toolbay_sandbox::{Audience, Emitted, Export};

use crate::data::DataWatch;
use crate::dispatch::Scene;
use crate::{Host, Window};

/// Receives all events, from the moment that it is made.
pub struct Listener(broadcast::Receiver<Arc<Emitted>>);

/// What a window is told.
pub enum Heard {
    /// One event.
    Event {
        /// The module that it is from.
        module: String,
        /// What happened.
        details: Map<String, Value>,
        /// The URIs of the resources that it has changed.
        resources: Vec<String>,
        /// Whether resources have come or gone.
        resource_list_changed: bool,
    },
    /// The client was too slow, and has missed some.
    Missed,
}

impl Listener {
    /// The next event that the window may hear. It is judged under the persona of the moment that it arrives.
    pub async fn next<Current: Future<Output = Arc<Window>>>(
        &mut self,
        host: &Arc<Host>,
        window: impl Fn() -> Current,
    ) -> Heard {
        loop {
            match self.0.recv().await {
                Ok(emitted) => {
                    if let Some(heard) = host.scene(&*window().await).await.hear(&emitted) {
                        return heard;
                    }
                }
                Err(RecvError::Lagged(_)) => return Heard::Missed,
                // The host keeps the sender.
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}

impl Host {
    /// Starts to receive events.
    pub fn listen(&self) -> Listener {
        Listener(self.events.subscribe())
    }

    /// Tells the window's plugins whenever their shared data has changed, for as long as it is polled.
    pub async fn watch_data(self: &Arc<Self>, window: &Window) {
        let mut changes = self.changes();
        let mut watches = self.scene(window).await.data_watches();
        loop {
            let wanted = watches.clone();
            let has_others = async {
                while changes.changed().await.is_ok() {
                    let now = self.scene(window).await.data_watches();
                    if !now
                        .iter()
                        .map(|(_, watch)| Arc::as_ptr(watch).addr())
                        .eq(wanted.iter().map(|(_, watch)| Arc::as_ptr(watch).addr()))
                    {
                        return now;
                    }
                }
                std::future::pending().await
            };
            let follow = async {
                join_all(wanted.iter().map(|(module, watch)| self.follow(window, module, watch)))
                    .await;
                std::future::pending::<()>().await;
            };
            tokio::select! {
                now = has_others => watches = now,
                () = follow => {}
            }
        }
    }

    /// The first call is made at once: the plugin may have to make its folder before that can be watched.
    async fn follow(self: &Arc<Self>, window: &Window, name: &str, watch: &Arc<DataWatch>) {
        let mut last_failure = None;
        loop {
            let has = |export| {
                self.current.borrow().catalog.module(name).is_some_and(|module| module.has(export))
            };
            if has(Export::Watcher) {
                let tell =
                    async |plugin: toolbay_sandbox::Slot, call| plugin.data_changed(call).await;
                let failure = self.consult(window, name, tell).await.err();
                if let Some(why) = failure.as_ref().filter(|_| failure != last_failure) {
                    tracing::warn!("{name} cannot look for changes: {why}");
                }
                last_failure = failure;
            }
            watch.changed().await;
            if has(Export::Workflows) {
                self.announce();
            }
        }
    }
}

impl Scene<'_> {
    fn data_watches(&self) -> Vec<(String, Arc<DataWatch>)> {
        let watching = self
            .snapshot
            .catalog
            .modules
            .iter()
            .filter(|module| module.has(Export::Watcher) || module.has(Export::Workflows));
        let watch = |module: &Arc<crate::module::Module>| {
            let permit = self.with_data(&module.name, self.authorize_reading(module).ok()?).ok()?;
            // It could not be watched before its first use, and would be looked at every few seconds.
            let folders = permit.data_folders()?;
            if module.has(Export::Workflows) && !folders.is_shared_chosen {
                paths::create_private_folder(&folders.shared).ok()?;
            }
            Some((
                module.name.clone(),
                self.host.data_watches.watch(&module.name, permit.persona(), &folders.shared),
            ))
        };
        watching.filter_map(watch).collect()
    }

    fn hear(&self, Emitted { module, rights, event }: &Emitted) -> Option<Heard> {
        let module = self.snapshot.catalog.module(module)?;
        let permit = self.with_data(&module.name, self.authorize_reading(module).ok()?).ok()?;
        let is_addressed = match event.audience {
            Audience::Workspace => permit.workspace() == rights.workspace(),
            Audience::SharedData => permit.data_folders()?.shared == rights.data_folders()?.shared,
        };
        let filter = path_filter(permit.into());
        if !is_addressed
            || event.paths.iter().any(|path| filter.check(Path::new(path), false).is_err())
        {
            return None;
        }
        let scheme = format!("{}://", module.description()?.name);
        Some(Heard::Event {
            module: module.name.clone(),
            details: serde_json::from_str(&event.details).ok()?,
            resources: event
                .resources
                .iter()
                .filter(|uri| uri.starts_with(&scheme))
                .cloned()
                .collect(),
            resource_list_changed: event.resource_list_changed,
        })
    }
}
