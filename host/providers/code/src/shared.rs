//! The provider's state: what all workspaces share, and what each has.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use toolbay_dispatch::services::CapsuleWriter;
use toolbay_dispatch::{Gate, Workspace};
use toolbay_llm::Models;
use toolbay_search::{Engine, Index};
use toolbay_store::Telemetry;

use crate::capsules::entries::AppEntries;

/// What the provider uses of the rest of the host.
pub struct Sources {
    /// Keeps the indexes.
    pub engine: Arc<Engine>,
    /// Writes summaries for capsules, if AI is on.
    pub models: Arc<Models>,
    /// Records what was built, and why.
    pub telemetry: Arc<Telemetry>,
    /// Runs the capsule plugin.
    pub capsule_writer: Arc<dyn CapsuleWriter>,
}

pub(crate) struct ProviderState {
    pub gate: Gate,
    pub sources: Sources,
}

/// What is kept for one workspace, for as long as that is in memory.
#[derive(Default)]
pub(crate) struct WorkspaceState {
    /// Its own index under None, and one for each bound persona that sees other files. The lock is
    /// held while one is opened, so taking it may block.
    pub indexes: Mutex<HashMap<Option<String>, Arc<Index>>>,
    /// An IDE or a search wants an index. A passing command does not.
    pub wants_index: AtomicBool,
    /// Held while the index is given new rules.
    pub updating: tokio::sync::Mutex<()>,
    /// Another update waits for that.
    pub has_queued_update: AtomicBool,
    pub capsules: Arc<AppEntries>,
    pub queue: OnceLock<AbortOnDropHandle<()>>,
}

impl WorkspaceState {
    pub fn of(workspace: &Workspace) -> Arc<Self> {
        workspace.local()
    }
}
