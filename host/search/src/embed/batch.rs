//! The chunks of one index that are embedded together.

use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

use super::embedder::Embedder;
use super::{Model, Vector};
use crate::budget::Budget;
use crate::chunk::Source;
use crate::index::Shared;
use crate::index::view::{File, Vectors, View};
use crate::{files, os};

pub(crate) struct Batch {
    view: Arc<View>,
    /// Each chunk's number, and what the model gets for it.
    texts: Vec<(u32, String)>,
}

impl Batch {
    /// Reads up to `room` of the most useful chunks that have no vector. This blocks.
    pub(super) fn read(index: &Shared, view: Arc<View>, vectors: &Vectors, room: usize) -> Self {
        let recent_apps = index.state.lock().recent_apps.clone();
        let is_missing = |chunk: &&u32| vectors.slot(**chunk).get().is_none();
        let mut files = Vec::from_iter(view.files.iter());
        files.retain(|file| file.chunks.iter().any(|chunk| is_missing(&chunk)));
        sort_by_usefulness(&mut files, &view, &recent_apps);

        let mut texts = Vec::new();
        for File { path, chunks, .. } in files.into_iter().take(room) {
            let text = files::read_text(&index.root, path).ok().flatten().unwrap_or_default();
            for &number in chunks.iter().filter(is_missing).take(room - texts.len()) {
                let chunk = view.chunk(number);
                let Some(found) = Source::find(path, &text, chunk.lines.clone(), chunk.key) else {
                    index.invalidate([path.to_string()]);
                    break;
                };
                texts.push((number, found.passage));
            }
            if texts.len() == room {
                break;
            }
        }
        Self { view, texts }
    }

    pub(super) fn len(&self) -> usize {
        self.texts.len()
    }

    pub(super) fn is_of(&self, view: &Arc<View>) -> bool {
        Arc::ptr_eq(&self.view, view)
    }

    /// Uses a thread for each embedder.
    pub(super) fn embed(self, model: &Arc<Model>, embedders: &mut [Embedder], budget: &Budget) {
        let (vectors, texts) = (self.view.vectors(model), Mutex::new(self.texts.iter()));
        let next = || texts.lock().next();
        let work = |embedder: &mut Embedder| {
            // Only here: the thread that helps with queries inherits from the one that loads the model.
            os::lower_thread_priority();
            for (number, text) in budget.in_turns(std::iter::from_fn(next)) {
                let key = self.view.chunk(*number).key;
                // Another workspace may have made it meanwhile.
                let vector = model.cache.get(key).unwrap_or_else(|| match embedder.embed(text) {
                    Ok(vector) => {
                        model.cache.put(key, &vector);
                        vector
                    }
                    // Use a zero vector: it matches no query, and the chunk is not retried.
                    Err(error) => {
                        tracing::warn!("cannot embed a chunk: {error}");
                        Vector::default()
                    }
                });
                vectors.slot(*number).get_or_init(|| vector);
            }
        };
        thread::scope(|scope| {
            for embedder in embedders {
                scope.spawn(|| work(embedder));
            }
        });
    }
}

/// Recently used apps first; within them source before tests, and shallow paths before deep ones.
fn sort_by_usefulness(files: &mut [&File], view: &View, recent_apps: &[String]) {
    let recency =
        |app: &String| recent_apps.iter().position(|recent| recent == app).unwrap_or(usize::MAX);
    let recency: Vec<usize> = view.apps.iter().map(recency).collect();
    let depth = |file: &File| file.path[view.apps[file.app].len()..].matches('/').count();
    files.sort_by_cached_key(|file| (recency[file.app], file.role, depth(file)));
}
