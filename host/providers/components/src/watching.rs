//! Telling a window's plugins when other programs have changed their shared data.

use std::sync::Arc;

use futures_util::future::join_all;
use toolbay_dispatch::{Gate, Window};
use toolbay_os::blocking;
use toolbay_policy::paths;
use toolbay_sandbox::{Export, Slot};

use crate::data::reading_rights;
use crate::folder_watch::{DataWatch, DataWatches};
use crate::module::PluginModule;
use crate::runner::Runner;

/// A watched folder, with the name of its module.
type Watched = (String, Arc<DataWatch>);

/// Runs for as long as it is polled.
pub(crate) async fn watch(runner: &Runner, watches: &DataWatches, window: &Window) {
    let mut changes = runner.gate.changes_of(&window.workspace);
    let mut watched = wanted(&runner.gate, watches, window).await;
    loop {
        let follow_all = async {
            join_all(watched.iter().map(|(module, watch)| follow(runner, window, module, watch)))
                .await;
            std::future::pending().await
        };
        let others_wanted = async {
            loop {
                changes.changed().await;
                let now = wanted(&runner.gate, watches, window).await;
                if !identities(&now).eq(identities(&watched)) {
                    return now;
                }
            }
        };
        watched = tokio::select! {
            now = others_wanted => now,
            never = follow_all => never,
        };
    }
}

fn identities(watched: &[Watched]) -> impl Iterator<Item = usize> {
    watched.iter().map(|(_, watch)| Arc::as_ptr(watch).addr())
}

/// The shared folders of the modules that want to know of changes, and that the persona lets read.
async fn wanted(gate: &Gate, watches: &DataWatches, window: &Window) -> Vec<Watched> {
    let (context, mut wanted) = (gate.context(window).await, Vec::new());
    let modules: Vec<_> = context.catalog().modules_of::<PluginModule>().collect();
    for module in
        modules.iter().filter(|module| module.has(Export::Watcher) || module.has(Export::Workflows))
    {
        let Some(rights) = reading_rights(gate, window, module).await else { continue };
        let Some(folders) = rights.data_folders() else { continue };
        // A folder that does not exist cannot be watched, and would be polled instead.
        if module.has(Export::Workflows) && !folders.is_shared_chosen {
            let folder = folders.shared.clone();
            if blocking(move || paths::create_private_folder(&folder)).await.is_err() {
                continue;
            }
        }
        wanted.push((
            module.name.clone(),
            watches.watch(&module.name, rights.persona(), &folders.shared),
        ));
    }
    wanted
}

/// The first call is made at once: the plugin may have to make its folder before that can be
/// watched.
async fn follow(runner: &Runner, window: &Window, name: &str, watch: &Arc<DataWatch>) {
    let mut last_logged = None;
    loop {
        if has_export(&runner.gate, window, name, Export::Watcher).await {
            let result = runner.run_read_only_export(window, name, Slot::data_changed).await;
            let message = result.err().map(|failure| failure.to_string());
            if let Some(message) = message.as_ref().filter(|_| message != last_logged) {
                tracing::warn!("{name} cannot look for changes: {message}");
            }
            last_logged = message;
        }
        watch.changed().await;
        if has_export(&runner.gate, window, name, Export::Workflows).await {
            runner.gate.announce_everywhere();
        }
    }
}

async fn has_export(gate: &Gate, window: &Window, name: &str, export: Export) -> bool {
    PluginModule::find(&gate.context(window).await, name).is_some_and(|module| module.has(export))
}
