//! The thread that embeds chunks, a batch for each workspace in turn.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::embedder::Embedder;
use super::expiring::Expiring;
use super::{Batch, Model, Result};
use crate::index::view::{Vectors, View};
use crate::{Engine, os};

/// About a second's work for a thread. After it, priorities are looked at again.
const CHUNKS_PER_THREAD: usize = 32;
/// How often a paused embedder checks for mains power.
const REST: Duration = Duration::from_secs(30);
/// How long idle sessions are kept. Each holds a copy of the weights.
const KEEP: Duration = Duration::from_secs(2);
/// How often a workspace whose files are slow to read is looked at again.
const READ_RETRY: Duration = Duration::from_secs(2);
/// How long the other workspaces wait for one's files to be read.
const READ_PATIENCE: Duration = Duration::from_millis(500);

/// What came of giving each index its turn.
#[derive(Default)]
struct Round {
    has_embedded: bool,
    /// The files of some index are still being read.
    is_reading: bool,
}

/// The sessions of the background threads.
#[derive(Default)]
struct Pool {
    model: Weak<Model>,
    embedders: Vec<Embedder>,
}

/// How far a view's vectors are.
#[derive(Default)]
pub(crate) struct Progress {
    pub embedded: usize,
    pub pending: usize,
}

impl Progress {
    /// Past the cap, the app that was searched last still gets half as many, up to twice the cap in all.
    pub fn of(view: &View, vectors: &Vectors, cap: usize, recent_app: Option<&str>) -> Self {
        let embedded = vectors.count(view);
        let mut pending = view.chunk_count.min(cap).saturating_sub(embedded);
        if let Some(app) = recent_app.filter(|_| pending == 0 && embedded < view.chunk_count) {
            let chunks = || {
                view.files
                    .iter()
                    .filter(|file| view.apps[file.app] == app)
                    .flat_map(|file| &file.chunks)
            };
            let has = chunks().filter(|chunk| vectors.slot(**chunk).get().is_some()).count();
            pending = chunks()
                .count()
                .min(cap / 2)
                .saturating_sub(has)
                .min(cap.saturating_mul(2).saturating_sub(embedded));
        }
        Self { embedded, pending }
    }
}

pub(crate) fn run_in_background(engine: &Weak<Engine>, wake_ups: &Receiver<()>) {
    let pool = Expiring::new(Some(KEEP));
    while let Some(engine) = engine.upgrade() {
        let round = embed_a_round(&engine, &pool).unwrap_or_default();
        let is_paused = engine.is_paused();
        drop(engine);
        let rest = match round {
            Round { has_embedded: true, .. } => continue,
            Round { is_reading: true, .. } => READ_RETRY,
            _ if is_paused => REST,
            _ => Duration::MAX,
        };
        let _ = wake_ups.recv_timeout(rest);
    }
}

/// None if there is no index or no model.
fn embed_a_round(engine: &Engine, pool: &Expiring<Pool>) -> Option<Round> {
    let mut indexes = engine.indexes();
    indexes.retain(|index| {
        let state = index.state.lock();
        state.rules.is_some()
            && !state.is_closed
            && !state.is_building()
            && state.view.chunk_count > 0
    });
    indexes.sort_by_cached_key(|index| std::cmp::Reverse(index.state.lock().last_used));
    indexes.first()?;
    let model = engine.model(true).ok()??;
    // An accelerator is one device, however many threads feed it.
    let threads = if model.placement.provider.is_cpu() { engine.budget.threads() } else { 1 };

    let mut round = Round::default();
    for index in indexes {
        let (view, recent_apps, is_awaited) = {
            let state = index.state.lock();
            (state.view.clone(), state.recent_apps.clone(), state.is_awaited)
        };
        let vectors = view.vectors(&model);
        let cap = engine.settings().max_embedded_chunks;
        let Progress { pending: wanted, .. } =
            Progress::of(&view, &vectors, cap, recent_apps.first().map(String::as_str));
        if wanted == 0 {
            index.state.lock().is_awaited = false;
        } else if is_awaited || !engine.check_power() {
            let (reading, room) = (index.clone(), wanted.min(threads * CHUNKS_PER_THREAD));
            let current = view.clone();
            let read = move || Batch::read(&reading, view, &vectors, room);
            match index.next_batch.lock().poll(READ_PATIENCE, read) {
                None => round.is_reading = true,
                // Only changed files were left. The index wakes this thread once it has caught up,
                // which it has done already if the batch is of an earlier view.
                Some(batch) if batch.len() == 0 => round.is_reading |= !batch.is_of(&current),
                Some(batch) => {
                    // A saved file is not worth a session for each core.
                    let threads = threads.min(batch.len().div_ceil(CHUNKS_PER_THREAD));
                    let embed = |pool: &mut Pool| {
                        let embedders = pool.embedders(&model, threads);
                        embedders.map(|embedders| batch.embed(&model, embedders, &engine.budget))
                    };
                    pool.with(|| Ok(Pool::default()), embed)
                        .inspect_err(|error| tracing::warn!("cannot embed: {error}"))
                        .ok()?;
                    round.has_embedded = true;
                }
            }
        }
    }
    Some(round)
}

impl Pool {
    fn embedders(&mut self, model: &Arc<Model>, count: usize) -> Result<&mut [Embedder]> {
        if self.model.as_ptr() != Arc::as_ptr(model) {
            *self = Self { model: Arc::downgrade(model), embedders: Vec::new() };
        }
        while self.embedders.len() < count {
            self.embedders.push(model.embedder()?);
            os::release_free_memory();
        }
        Ok(&mut self.embedders[..count])
    }
}
