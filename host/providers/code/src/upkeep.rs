//! Keeping each workspace's index and capsules in line with its persona.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolbay_dispatch::{Window, Workspace};
use toolbay_os::blocking;
use toolbay_policy::{Rights, Route};
use toolbay_search::HistoryAccess;

use crate::capsules::queue::start_queue;
use crate::error::Result;
use crate::indexing::IndexView;
use crate::module::{GIT_MODULE, INDEXING, READING_HISTORY};
use crate::shared::{ProviderState, WorkspaceState};

/// Opens a window's index under these rights, and starts keeping its capsules fresh.
pub(crate) async fn open_index(
    shared: &Arc<ProviderState>,
    window: &Window,
    rights: Arc<Rights>,
) -> Result<IndexView> {
    let view = IndexView::open(shared, window, rights).await?;
    start_queue(shared, &window.workspace);
    Ok(view)
}

/// None if a window's persona may not read the history.
pub(crate) async fn history_access(
    shared: &ProviderState,
    window: &Window,
    view: &IndexView,
) -> Option<HistoryAccess> {
    let (_, permit) = shared.gate.permit(window, &READING_HISTORY, Route::Direct).await.ok()?;
    let rights = Arc::new(permit.redeem());
    let pins = rights.policy().pins_fingerprint(GIT_MODULE).concat();
    Some(HistoryAccess { fingerprint: format!("{}{pins}", view.rules.fingerprint), rights })
}

/// Runs [`update_index`] in a task of its own, so that a hung folder holds up no other workspace.
pub(crate) fn start_update(shared: &Arc<ProviderState>, workspace: &Arc<Workspace>) {
    let local = WorkspaceState::of(workspace);
    if local.has_queued_update.swap(true, Ordering::AcqRel) {
        return;
    }
    let (shared, updated) = (shared.clone(), workspace.clone());
    tokio::spawn(workspace.threads().scope(async move {
        let _updating = local.updating.lock().await;
        local.has_queued_update.store(false, Ordering::Release);
        let window = Window::for_background_work(updated.clone());
        update_index(&shared, &window).await;
        let bound = move || {
            Vec::from_iter(WorkspaceState::of(&updated).indexes.lock().keys().flatten().cloned())
        };
        for persona in blocking(bound).await {
            update_index(&shared, &window.bound_to(&persona)).await;
        }
    }));
}

/// Gives a window's index the rules of this moment, or stops it if the window has no use for it.
async fn update_index(shared: &Arc<ProviderState>, window: &Window) {
    loop {
        let context = shared.gate.context(window).await;
        let mut in_use = None;
        if let Ok((_, permit)) = shared.gate.permit(window, &INDEXING, Route::Direct).await {
            match open_index(shared, window, permit.redeem().into()).await {
                Ok(view) => {
                    let access = history_access(shared, window, &view).await;
                    in_use = Some(view.index.clone());
                    blocking(move || view.index.set_history_access(access)).await;
                }
                Err(error) => tracing::warn!("{error}"),
            }
        }
        let (local, bound) = (WorkspaceState::of(&window.workspace), window.caller.persona.clone());
        let stop_unused = move || {
            if let Some(index) = local.indexes.lock().get(&bound)
                && in_use.is_none_or(|in_use| !Arc::ptr_eq(index, &in_use))
            {
                index.set_rules(None);
                index.set_history_access(None);
            }
        };
        blocking(stop_unused).await;
        // If the persona changed meanwhile, the rules that were just set are already outdated.
        if shared.gate.is_current(&context).await {
            return;
        }
    }
}

/// Updates every wanted index whenever a persona or the configuration changes. It never returns.
pub(crate) async fn follow_changes(shared: &Arc<ProviderState>) {
    let mut changes = shared.gate.changes();
    // The gate holds the sender, so this cannot fail.
    while changes.changed().await.is_ok() {
        for workspace in shared.gate.workspaces().await {
            if WorkspaceState::of(&workspace).wants_index.load(Ordering::Relaxed) {
                start_update(shared, &workspace);
            }
        }
    }
}
