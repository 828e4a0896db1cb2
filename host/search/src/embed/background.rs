//! The thread that embeds chunks, the most useful first.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::embedder::Embedder;
use super::{Model, Vector};
use crate::Engine;
use crate::chunk::{Found, Source};
use crate::index::Shared;
use crate::index::view::{File, Vectors, View};
use crate::{files, os};

/// About a second's work for a thread. After it, priorities are looked at again.
const CHUNKS_PER_THREAD: usize = 32;
/// How often a paused embedder checks for mains power.
const REST: Duration = Duration::from_secs(30);
/// How long idle sessions are kept. Each takes 30 MiB, and a tenth of a second to make again.
const KEEP: Duration = Duration::from_secs(2);

/// Chunks of one file that have no vector.
struct Job<'a> {
    file: &'a File,
    chunks: Vec<u32>,
}

/// The sessions of the background threads. Each holds a copy of the weights.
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

pub(crate) fn run_in_background(engine: &Weak<Engine>) {
    let mut pool = Pool::default();
    let mut last_work = std::time::Instant::now();
    while let Some(engine) = engine.upgrade() {
        if embed_a_batch(&engine, &mut pool).is_some() {
            last_work = std::time::Instant::now();
            continue;
        }
        let is_paused = engine.is_paused();
        drop(engine);
        if !pool.embedders.is_empty() && last_work.elapsed() >= KEEP {
            pool = Pool::default();
            os::release_free_memory();
        }
        match (pool.embedders.is_empty(), is_paused) {
            (false, _) => thread::park_timeout(KEEP),
            (true, true) => thread::park_timeout(REST),
            (true, false) => thread::park(),
        }
    }
}

/// None if there is nothing to do for now.
fn embed_a_batch(engine: &Engine, pool: &mut Pool) -> Option<()> {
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

    for index in indexes {
        let (view, recent_apps, is_awaited) = {
            let state = index.state.lock();
            (state.view.clone(), state.recent_apps.clone(), state.is_awaited)
        };
        let vectors = view.vectors(&model);
        let cap = engine.settings().max_embedded_chunks;
        let Progress { embedded, pending: wanted } =
            Progress::of(&view, &vectors, cap, recent_apps.first().map(String::as_str));
        if wanted == 0 {
            index.state.lock().is_awaited = false;
        } else if is_awaited || !engine.check_power() {
            let jobs =
                most_useful(&view, &vectors, &recent_apps, wanted.min(threads * CHUNKS_PER_THREAD));
            let batch = Batch { index: &index, view: &view, vectors: &vectors, model: &model };
            // A saved file is not worth a session for each core.
            let threads = threads.min(wanted.div_ceil(CHUNKS_PER_THREAD));
            batch.run(jobs, pool.embedders(&model, threads)?);
            // If only changed files were left, the index wakes this thread once it has caught up.
            if vectors.count(&view) > embedded {
                return Some(());
            }
        }
    }
    None
}

/// Recently used apps first; within them source before tests, and shallow paths before deep ones.
fn most_useful<'a>(
    view: &'a View,
    vectors: &Vectors,
    recent_apps: &[String],
    mut room: usize,
) -> Vec<Job<'a>> {
    let is_missing = |chunk: &u32| vectors.slot(*chunk).get().is_none();
    let recency =
        |app: &String| recent_apps.iter().position(|recent| recent == app).unwrap_or(usize::MAX);
    let recency: Vec<usize> = view.apps.iter().map(recency).collect();
    let depth = |file: &File| file.path[view.apps[file.app].len()..].matches('/').count();
    let mut files: Vec<&File> =
        view.files.iter().filter(|file| file.chunks.iter().any(is_missing)).collect();
    files.sort_by_cached_key(|file| (recency[file.app], file.role, depth(file)));

    let mut jobs = Vec::new();
    for file in files {
        let missing: Vec<u32> = file.chunks.iter().copied().filter(is_missing).take(room).collect();
        room -= missing.len();
        // In small pieces, so that one long file still keeps every thread busy.
        jobs.extend(missing.chunks(4).map(|chunks| Job { file, chunks: chunks.to_vec() }));
        if room == 0 {
            break;
        }
    }
    jobs
}

impl Pool {
    fn embedders(&mut self, model: &Arc<Model>, count: usize) -> Option<&mut [Embedder]> {
        if self.model.as_ptr() != Arc::as_ptr(model) {
            *self = Self { model: Arc::downgrade(model), embedders: Vec::new() };
        }
        while self.embedders.len() < count {
            self.embedders.push(
                model
                    .embedder()
                    .inspect_err(|error| tracing::warn!("cannot embed: {error}"))
                    .ok()?,
            );
            os::release_free_memory();
        }
        Some(&mut self.embedders[..count])
    }
}

struct Batch<'a> {
    index: &'a Shared,
    view: &'a View,
    vectors: &'a Vectors,
    model: &'a Model,
}

impl Batch<'_> {
    fn run(&self, jobs: Vec<Job<'_>>, embedders: &mut [Embedder]) {
        let jobs = Mutex::new(jobs.into_iter());
        let next = || jobs.lock().next();
        thread::scope(|scope| {
            for embedder in embedders {
                scope.spawn(|| {
                    // Only here: the thread that helps with queries inherits from the one that loads the model.
                    os::lower_thread_priority();
                    std::iter::from_fn(next).for_each(|job| self.embed(&job, embedder));
                });
            }
        });
    }

    fn embed(&self, job: &Job<'_>, embedder: &mut Embedder) {
        let path = &job.file.path;
        let text = files::read_text(&self.index.root, path);
        let text = text.ok().flatten().unwrap_or_default();
        for &number in &job.chunks {
            let chunk = self.view.chunk(number);
            let Some(Found { approved, .. }) =
                Source::find(path, &text, chunk.lines.clone(), chunk.key)
            else {
                return self.index.invalidate([path.to_string()]);
            };
            let make = || match embedder.embed(&approved) {
                Ok(vector) => {
                    self.model.cache.put(chunk.key, &vector);
                    vector
                }
                // It is near nothing, and is not tried again.
                Err(error) => {
                    tracing::warn!("cannot embed a chunk of {path}: {error}");
                    Vector::default()
                }
            };
            // Another workspace may have made it meanwhile.
            let vector = self
                .model
                .cache
                .get(chunk.key)
                .unwrap_or_else(|| self.index.engine.budget.spend_at_leisure(make));
            self.vectors.slot(number).get_or_init(|| vector);
        }
    }
}
