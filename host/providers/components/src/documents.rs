//! The search capability: keeping the text of a plugin's documents, each extracted once.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use toolbay_dispatch::{Gate, Module, RequestContext};
use toolbay_os::blocking;
use toolbay_policy::{Places, PluginSettings, Rights, digest};
use toolbay_sandbox::VisibleEntry;
use toolbay_sandbox::search::{Answer, Hit, Library, Line, Query, Section, State};
use toolbay_search::{
    Collection, DocumentGrep, Engine, FoundLine, Header, Pattern, PatternError, SearchError,
};
use toolbay_types::BoxError;

use crate::extraction::{Extraction, limits};
use crate::module::PluginModule;

const MAX_HITS: usize = 50;
const MAX_LINES: usize = 1000;
const MAX_QUERY_BYTES: usize = 10_000;
/// How long the text of a document is kept that is no longer where it was. It may only have moved.
const SWEEP_PERIOD: Duration = Duration::from_secs(600);

/// The documents of all plugins.
pub(crate) struct DocumentStores {
    engine: Arc<Engine>,
    folder: PathBuf,
    /// By the scratch folder of their module and data folder. The lock is held while one is opened.
    open: Mutex<HashMap<PathBuf, Arc<DocumentStore>>>,
}

/// The documents of one module and data folder.
struct DocumentStore {
    collection: Collection,
    /// Held for one document at a time, so that a call for one need not wait for thousands.
    extracting: tokio::sync::Mutex<()>,
    swept: Mutex<Option<Instant>>,
}

/// The documents as one call reaches them.
#[derive(Clone)]
pub(crate) struct CallLibrary {
    pub gate: Gate,
    pub stores: Arc<DocumentStores>,
    pub context: RequestContext,
    pub module: Arc<PluginModule>,
}

/// A file, with the key of its text.
type Document = (String, VisibleEntry);

/// What to do once the documents are up to date.
enum Plan {
    Index,
    Search(String, usize),
    Grep(Box<DocumentGrep>),
}

impl Plan {
    /// It fails on a bad pattern, before anything is waited for.
    fn of(query: Option<Query>, deadline: Instant) -> Result<Self, PatternError> {
        Ok(match query {
            None => Self::Index,
            Some(Query::Passages { text, limit }) => Self::Search(text, limit),
            Some(Query::Lines { text, is_regex, is_case_sensitive, skip, limit }) => {
                let pattern = Pattern { text, is_regex, is_case_sensitive, is_whole_word: false };
                let wanted = skip..skip.saturating_add(limit.min(MAX_LINES));
                Self::Grep(DocumentGrep::new(&pattern, wanted, deadline)?.into())
            }
        })
    }
}

#[derive(Debug, thiserror::Error)]
enum LibraryError {
    #[error("Search takes the need data too.")]
    NoData,
    #[error("{} cannot be used: {}.", .0.display(), .1)]
    Unusable(PathBuf, BoxError),
    #[error("The text of documents cannot be stored in the cache folder: {0}.")]
    NotStored(io::Error),
    #[error("It has just changed. Try again.")]
    Changed,
}

impl DocumentStores {
    pub fn new(places: &Places, engine: Arc<Engine>) -> Self {
        Self { engine, folder: places.cache.join("documents-v1"), open: Mutex::default() }
    }

    async fn of(self: &Arc<Self>, rights: &Rights) -> Result<Arc<DocumentStore>, LibraryError> {
        let scratch = rights.data_folders().ok_or(LibraryError::NoData)?.scratch.clone();
        if let Some(store) = self.open.try_lock().and_then(|open| open.get(&scratch).cloned()) {
            return Ok(store);
        }
        let stores = self.clone();
        blocking(move || {
            let mut open = stores.open.lock();
            if let Some(store) = open.get(&scratch) {
                return Ok(store.clone());
            }
            // Not in the scratch folder: the text is for personas that may see its document, and no
            // others.
            let folder = stores.folder.join(digest(scratch.as_os_str().as_encoded_bytes()));
            let collection = Collection::open(&stores.engine, &folder)
                .map_err(|error| LibraryError::Unusable(folder, error.into()))?;
            let store = DocumentStore {
                collection,
                extracting: Default::default(),
                swept: Mutex::default(),
            };
            Ok(open.entry(scratch).insert_entry(store.into()).get().clone())
        })
        .await
    }
}

impl DocumentStore {
    /// A failure counts only under the same limits.
    fn is_current(&self, (key, file): &Document, limits: &str) -> bool {
        self.collection.header(key).is_some_and(|header| {
            header.path == file.path && header.limits.as_ref().is_none_or(|under| under == limits)
        })
    }

    fn state(&self, document: &Option<Document>) -> State {
        match document.as_ref().map(|(key, _)| self.collection.header(key)) {
            None => State::Failed("it is not a file that this persona may read.".into()),
            Some(None) => State::Pending,
            Some(Some(header)) => match &header.failure {
                Some(reason) => State::Failed(reason.clone()),
                None => State::Ready(header.warning.clone()),
            },
        }
    }

    /// This blocks.
    fn grep(&self, documents: &[Option<Document>], grep: DocumentGrep) -> Result<Answer, BoxError> {
        let keys = documents.iter().map(|document| Some(document.as_ref()?.0.as_str()));
        let lines = self.collection.grep(grep, keys)?.into_iter().map(|found| {
            let FoundLine { document, label, number, text } = found;
            Line { document: document as u32, label, number: number as u32, text }
        });
        Ok(Answer { lines: lines.collect(), ..Answer::default() })
    }

    /// This blocks.
    fn search(
        &self,
        documents: Vec<Option<Document>>,
        mut text: String,
        limit: usize,
        deadline: Instant,
    ) -> Result<Answer, SearchError> {
        let numbered = documents.into_iter().zip(0..);
        let positions: HashMap<String, u32> =
            numbered.filter_map(|(document, position)| Some((document?.0, position))).collect();
        let keys = Vec::from_iter(positions.keys().cloned());
        text.truncate(text.floor_char_boundary(MAX_QUERY_BYTES));
        let (found, notes) =
            self.collection.search(text, &keys, limit.clamp(1, MAX_HITS), deadline)?;
        let hits = found.into_iter().filter_map(|found| {
            Some(Hit {
                document: *positions.get(&found.key)?,
                label: found.label,
                score: found.score,
                text: found.text,
            })
        });
        Ok(Answer { hits: hits.collect(), notes, ..Answer::default() })
    }

    /// Forgets the earlier versions of documents, and from time to time those that are gone. This
    /// blocks.
    fn sweep(&self, new: &HashMap<PathBuf, String>) {
        let is_due = {
            let mut swept = self.swept.lock();
            swept.take_if(|when| when.elapsed() >= SWEEP_PERIOD);
            let is_due = swept.is_none();
            swept.get_or_insert_with(Instant::now);
            is_due
        };
        if is_due || !new.is_empty() {
            self.collection.retain(|key, header| {
                new.get(&header.path).is_none_or(|newer| newer == key)
                    && (!is_due || header.path.exists())
            });
        }
    }
}

#[async_trait]
impl Library for CallLibrary {
    async fn search(
        &self,
        rights: Arc<Rights>,
        files: Vec<Option<VisibleEntry>>,
        query: Option<Query>,
    ) -> Result<Answer, BoxError> {
        let (store, settings) = (self.stores.of(&rights).await?, self.settings());
        let plan = Plan::of(query, Instant::now() + settings.timeout)?;
        let documents: Vec<Option<Document>> =
            files.into_iter().map(|file| file.map(|file| (self.key(&file), file))).collect();
        let (mut keys, limits) = (HashSet::new(), limits(&settings));
        // Hard links have one key, and the first stands for them all.
        let distinct = documents.iter().flatten().filter(|(key, _)| keys.insert(key));
        let behind =
            distinct.filter(|document| !store.is_current(document, &limits)).cloned().collect();

        let (deadline, parsed) =
            (Instant::now() + settings.timeout / 3, Arc::new(AtomicU32::new(0)));
        let catching_up =
            tokio::spawn(self.clone().catch_up(store.clone(), rights, behind, parsed.clone()));
        // Past the deadline, the extraction goes on by itself.
        if let Ok(Ok(Err(error))) = tokio::time::timeout_at(deadline.into(), catching_up).await {
            return Err(LibraryError::NotStored(error).into());
        }

        let states = documents.iter().map(|document| store.state(document)).collect();
        let parsed = parsed.load(Ordering::Relaxed);
        let found = match plan {
            Plan::Index => Answer::default(),
            Plan::Search(text, limit) => {
                blocking(move || store.search(documents, text, limit, deadline)).await?
            }
            Plan::Grep(grep) => blocking(move || store.grep(&documents, *grep)).await?,
        };
        Ok(Answer { states, parsed, ..found })
    }

    async fn text(
        &self,
        rights: Arc<Rights>,
        file: VisibleEntry,
    ) -> Result<Vec<Section>, BoxError> {
        let (store, key) = (self.stores.of(&rights).await?, self.key(&file));
        let sections = blocking(move || store.collection.sections(&key)).await;
        let sections = sections.map_err(|_| LibraryError::Changed)?.into_iter();
        Ok(sections.map(|section| Section { label: section.label, text: section.text }).collect())
    }
}

impl CallLibrary {
    fn settings(&self) -> PluginSettings {
        self.context.config().plugin(&self.module.name)
    }

    /// It survives a rename, but not a new ending or a new plugin, which may read the file
    /// otherwise.
    fn key(&self, file: &VisibleEntry) -> String {
        let ending = file.path.extension().map(|ending| ending.to_ascii_lowercase());
        let identity = (file.identity, file.size, file.modified, ending, self.module.digest());
        digest(format!("{identity:?}"))[..24].into()
    }

    /// Extracts documents until all are current, or the call's rules no longer hold.
    async fn catch_up(
        self,
        store: Arc<DocumentStore>,
        rights: Arc<Rights>,
        documents: Vec<Document>,
        parsed: Arc<AtomicU32>,
    ) -> io::Result<()> {
        let (Self { gate, context, module, .. }, limits) = (&self, limits(&self.settings()));
        let new: HashMap<PathBuf, String> =
            documents.iter().map(|(key, file)| (file.path.clone(), key.clone())).collect();
        for document in documents {
            let _guard = store.extracting.lock().await;
            if !gate.is_current(context).await {
                return Ok(());
            }
            if store.is_current(&document, &limits) {
                continue;
            }
            let ((key, VisibleEntry { path, .. }), store) = (document, store.clone());
            if let Some(moved) =
                store.collection.header(&key).filter(|header| header.limits.is_none())
            {
                let mut header = Header::clone(&moved);
                header.path = path;
                let rename = move || match store.collection.sections(&key) {
                    Ok(sections) => store.collection.put(&key, header, &sections),
                    Err(_) => Ok(()),
                };
                blocking(rename).await?;
            } else {
                let extraction = Extraction { gate, context, rights: &rights, module, path: &path };
                let Ok((header, sections)) = extraction.complete().await else {
                    return Ok(());
                };
                parsed.fetch_add(1, Ordering::Relaxed);
                blocking(move || store.collection.put(&key, header, &sections)).await?;
            }
        }
        blocking(move || store.sweep(&new)).await;
        Ok(())
    }
}
