//! The search capability: having a plugin's documents extracted, each once and in an instance of its own.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use toolbay_policy::digest;
use toolbay_sandbox::search::{self, Answer, Hit, Library, State};
use toolbay_sandbox::{Call, CallError, Seen};
use toolbay_search::{Collection, Header, Section};

use crate::dispatch::Scene;
use crate::host::Snapshot;
use crate::module::Module;
use crate::{Host, Workspace, blocking};

const MAX_HITS: usize = 50;
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_SECTIONS: usize = 10_000;
/// How long the text of a document is kept that is no longer where it was. It may only have moved.
const SWEEP_PERIOD: Duration = Duration::from_secs(600);

/// By the scratch folder of their module and data folder.
#[derive(Default)]
pub(crate) struct Collections(Mutex<HashMap<PathBuf, Arc<Shelf>>>);

struct Shelf {
    collection: Collection,
    /// Held for one document at a time, so that a call for one need not wait for thousands.
    extracting: tokio::sync::Mutex<()>,
    swept: Mutex<Option<Instant>>,
}

#[derive(Clone)]
struct ForCall {
    host: Arc<Host>,
    workspace: Arc<Workspace>,
    snapshot: Arc<Snapshot>,
    module: Arc<Module>,
    call: Arc<Call>,
}

pub(crate) fn for_call(scene: &Scene<'_>, module: &Arc<Module>, call: Call) -> Arc<dyn Library> {
    Arc::new(ForCall {
        host: scene.host.clone(),
        workspace: scene.window.workspace.clone(),
        snapshot: scene.snapshot.clone(),
        module: module.clone(),
        call: call.into(),
    })
}

#[async_trait::async_trait]
impl Library for ForCall {
    async fn search(
        &self,
        _: Arc<toolbay_policy::Rights>,
        files: Vec<Option<Seen>>,
        query: Option<search::Query>,
    ) -> Result<Answer, toolbay_types::BoxError> {
        let answer: Result<_, String> = async move {
            let call = self.call.clone();
            let shelf = self.shelf(&call).await?;
            let files: Vec<Option<(String, Seen)>> =
                files.into_iter().map(|file| file.map(|file| (self.key(&file), file))).collect();
            // Hard links have one key, and the first stands for them all.
            let mut keys = HashSet::new();
            let distinct = files.iter().flatten().filter(|(key, _)| keys.insert(key));
            let behind: Vec<(String, Seen)> = distinct
                .filter(|(key, file)| !is_current(&shelf, key, file, &call))
                .cloned()
                .collect();
            let deadline = Instant::now() + call.settings.timeout / 3;
            let parsed = Arc::new(AtomicU32::new(0));
            let catching_up = tokio::spawn(self.clone().catch_up(
                shelf.clone(),
                call.clone(),
                behind,
                parsed.clone(),
            ));
            // Past that, it goes on by itself.
            if let Ok(Ok(Err(error))) = tokio::time::timeout_at(deadline.into(), catching_up).await
            {
                return Err(format!(
                    "The text of documents cannot be stored in the cache folder: {error}."
                ));
            }

            let state = |file: &Option<(String, Seen)>| match file
                .as_ref()
                .map(|(key, _)| shelf.collection.header(key))
            {
                None => State::Failed("it is not a file that this persona may read.".into()),
                Some(None) => State::Pending,
                Some(Some(header)) => header
                    .failure
                    .clone()
                    .map_or(State::Ready(header.warning.clone()), |(why, _)| State::Failed(why)),
            };
            let mut answer = Answer {
                hits: Vec::new(),
                states: files.iter().map(state).collect(),
                parsed: parsed.load(Ordering::Relaxed),
                notes: Vec::new(),
            };
            if let Some(search::Query { text, limit }) = query {
                let positions: HashMap<String, u32> = files
                    .into_iter()
                    .zip(0..)
                    .filter_map(|(file, number)| Some((file?.0, number)))
                    .collect();
                let (keys, text) = (
                    Vec::from_iter(positions.keys().cloned()),
                    text[..text.floor_char_boundary(10_000)].to_owned(),
                );
                let found = blocking(move || {
                    shelf.collection.search(text, &keys, limit.clamp(1, MAX_HITS), deadline)
                })
                .await;
                let (found, notes) = found.map_err(|error| error.to_string())?;
                let hits = found.into_iter().filter_map(|found| {
                    Some(Hit {
                        document: *positions.get(&found.key)?,
                        label: found.label,
                        score: found.score,
                        text: found.text,
                    })
                });
                (answer.hits, answer.notes) = (hits.collect(), notes);
            }
            Ok(answer)
        }
        .await;
        Ok(answer?)
    }

    async fn text(
        &self,
        _: Arc<toolbay_policy::Rights>,
        file: Seen,
    ) -> Result<Vec<search::Section>, toolbay_types::BoxError> {
        let answer: Result<_, String> = async move {
            let (shelf, key) = (self.shelf(&self.call).await?, self.key(&file));
            let sections = blocking(move || shelf.collection.sections(&key))
                .await
                .map_err(|_| "It has just changed. Try again.")?;
            Ok(sections
                .into_iter()
                .map(|Section { label, text }| search::Section { label, text })
                .collect())
        }
        .await;
        Ok(answer?)
    }
}

impl ForCall {
    async fn shelf(&self, call: &Call) -> Result<Arc<Shelf>, String> {
        let scratch =
            call.rights().data_folders().ok_or("Search takes the need data too.")?.scratch.clone();
        if let Some(shelf) =
            self.host.collections.0.try_lock().and_then(|open| open.get(&scratch).cloned())
        {
            return Ok(shelf);
        }
        let host = self.host.clone();
        blocking(move || {
            let mut open = host.collections.0.lock();
            if let Some(shelf) = open.get(&scratch) {
                return Ok(shelf.clone());
            }
            // Not in the scratch folder: the text is for personas that may see its document, and no others.
            let folder = host
                .places
                .cache
                .join("documents-v1")
                .join(digest(scratch.as_os_str().as_encoded_bytes()));
            let collection = Collection::open(&host.search, &folder)
                .map_err(|error| format!("{} cannot be used: {error}.", folder.display()))?;
            let shelf =
                Shelf { collection, extracting: Default::default(), swept: Mutex::default() };
            Ok(open.entry(scratch).insert_entry(shelf.into()).get().clone())
        })
        .await
    }

    /// It survives a rename, but not a new ending or a new plugin, which may read the file otherwise.
    fn key(&self, file: &Seen) -> String {
        let ending = file.path.extension().map(|ending| ending.to_ascii_lowercase());
        digest(format!(
            "{:?}",
            (file.identity, file.size, file.modified, ending, &self.module.digest)
        ))[..24]
            .into()
    }

    async fn catch_up(
        self,
        shelf: Arc<Shelf>,
        call: Arc<Call>,
        files: Vec<(String, Seen)>,
        parsed: Arc<AtomicU32>,
    ) -> std::io::Result<()> {
        // An extractor has no use for a search of its own, and would wait for itself.
        let reader =
            Arc::new(Call { library: None, summarizer: None, toolbox: None, ..Call::clone(&call) });
        let new: HashMap<PathBuf, String> =
            files.iter().map(|(key, file)| (file.path.clone(), key.clone())).collect();
        for (key, file) in files {
            let _turn = shelf.extracting.lock().await;
            let now = self.host.snapshot().await;
            let policy = &now.config.policy;
            if !Arc::ptr_eq(policy, &self.snapshot.config.policy)
                || self.workspace.standing(policy).persona().name != call.rights().persona()
            {
                return Ok(());
            }
            if is_current(&shelf, &key, &file, &call) {
                continue;
            }
            let (shelf, known) = (
                shelf.clone(),
                shelf.collection.header(&key).filter(|header| header.failure.is_none()),
            );
            if let Some(moved) = known {
                let header = Header::new(file.path, moved.warning.clone(), None);
                blocking(move || {
                    shelf
                        .collection
                        .sections(&key)
                        .map_or(Ok(()), |sections| shelf.collection.put(&key, header, &sections))
                })
                .await?;
            } else {
                let (header, sections) = self.extract(&reader, file.path).await;
                parsed.fetch_add(1, Ordering::Relaxed);
                blocking(move || shelf.collection.put(&key, header, &sections)).await?;
            }
        }
        blocking(move || sweep(&shelf, &new)).await;
        Ok(())
    }

    async fn extract(&self, call: &Arc<Call>, path: PathBuf) -> (Header, Vec<Section>) {
        let extracted = match self.module.plugin.get() {
            Some(Ok(plugin)) => {
                plugin
                    .reserve(toolbay_sandbox::Queue::Nested)
                    .await
                    .extract(Call::clone(call), &path.to_string_lossy())
                    .await
            }
            _ => Err(CallError::Failed("the plugin is not loaded.".into())),
        };
        let short = |text: String| text[..text.floor_char_boundary(500)].to_owned();
        let extracted = match extracted {
            Ok(extracted) => extracted,
            Err(error) => {
                let why = match error {
                    CallError::Failed(why) | CallError::Denied(why) => short(why),
                    CallError::Crashed(_) => {
                        "it crashed the parser, and may be damaged. Save it again.".into()
                    }
                    stopped => format!(
                        "the parser was stopped: {stopped}. The limits are under [plugins.{}].",
                        call.module
                    ),
                };
                return (Header::new(path, None, Some((why, limits(call)))), Vec::new());
            }
        };
        let (mut room, whole) = (
            MAX_TEXT_BYTES,
            extracted.sections.iter().map(|section| section.text.len()).sum::<usize>(),
        );
        let is_cut = whole > MAX_TEXT_BYTES || extracted.sections.len() > MAX_SECTIONS;
        let sections = extracted.sections.into_iter().take(MAX_SECTIONS).map(|mut section| {
            section.text.truncate(section.text.floor_char_boundary(room));
            room -= section.text.len();
            Section { label: section.label.map(short), text: section.text }
        });
        let cut = is_cut.then(|| {
            format!("only the first 16 MiB of text, in {MAX_SECTIONS} parts at most, are kept.")
        });
        (Header::new(path, cut.or(extracted.warning.map(short)), None), sections.collect())
    }
}

/// A failure is tried again under other limits.
fn is_current(shelf: &Shelf, key: &str, file: &Seen, call: &Call) -> bool {
    let holds = |header: Arc<Header>| {
        header.path == file.path
            && header.failure.as_ref().is_none_or(|(_, under)| *under == limits(call))
    };
    shelf.collection.header(key).is_some_and(holds)
}

fn limits(call: &Call) -> String {
    format!("{} ms, {} MiB", call.settings.timeout.as_millis(), call.settings.memory_mb)
}

/// Forgets the earlier versions of documents, and from time to time those that are gone. This blocks.
fn sweep(shelf: &Shelf, new: &HashMap<PathBuf, String>) {
    let is_due = {
        let mut swept = shelf.swept.lock();
        swept.take_if(|when| when.elapsed() >= SWEEP_PERIOD);
        let is_due = swept.is_none();
        swept.get_or_insert_with(Instant::now);
        is_due
    };
    if is_due || !new.is_empty() {
        shelf.collection.retain(|key, header| {
            new.get(&header.path).is_none_or(|newer| newer == key)
                && (!is_due || header.path.exists())
        });
    }
}
