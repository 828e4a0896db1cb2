//! The files that are not indexed as they should be. Each is remembered until it changes.

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_store::{Format, Store};

use crate::chunk::{Chunk, Source};
use crate::files::not_utf8;
use crate::syntax::{ParseFault, Parser};

/// By relative path.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    files: BTreeMap<String, Flaw>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flaw {
    /// Of the file's text.
    pub digest: u64,
    /// Set if it is indexed as plain text.
    pub fault: Option<ParseFault>,
    pub is_not_utf8: bool,
    /// Set if it is too large for all its symbols to be known.
    pub lacks_symbols: bool,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

impl Flaw {
    /// What a search should say of the file.
    pub fn note(&self, path: &str) -> Option<String> {
        let unparsed = self.fault.map(|fault| format!("{path} is indexed as plain text: {fault}."));
        unparsed.or_else(|| self.is_not_utf8.then(|| not_utf8(path)))
    }
}

pub(super) struct Flaws {
    store: Store<Stored>,
    saved: Stored,
    current: Mutex<Stored>,
}

impl Flaws {
    /// Reads the list in an index's folder.
    pub fn open(folder: &Path) -> Self {
        let (store, saved) = Store::<Stored>::open(folder.join("flaws.json"));
        let saved = saved.unwrap_or_default();
        Self { store, current: Mutex::new(saved.clone()), saved }
    }

    /// Cuts a file into chunks. The parser is not given a text that it has failed on before.
    pub fn chunks_of(&self, source: &Source<'_>, is_utf8: bool, parser: &mut Parser) -> Vec<Chunk> {
        let path = source.path;
        let known = self.current.lock().files.remove(path);
        let known = known.filter(|flaw| flaw.digest == source.digest()).and_then(|flaw| flaw.fault);
        let known = known.filter(|fault| *fault != ParseFault::NotStarted);
        let parsed = known.map_or_else(|| parser.definitions(path, source.text), Err);
        let (fault, parsed) = (parsed.as_ref().err().copied(), parsed.unwrap_or_default());
        if let (Some(fault), None) = (fault, known) {
            tracing::warn!("{path:?} is indexed as plain text: {fault}");
        }
        let lacks_symbols = source.has_too_many_symbols(parsed.as_deref());
        if fault.is_some() || !is_utf8 || lacks_symbols {
            let flaw =
                Flaw { digest: source.digest(), fault, is_not_utf8: !is_utf8, lacks_symbols };
            self.current.lock().files.insert(path.into(), flaw);
        }
        source.chunks(parsed)
    }

    /// Whether a file was not parsed for a reason that is not its own.
    pub fn should_retry(&self, path: &str) -> bool {
        let files = &self.current.lock().files;
        files.get(path).is_some_and(|flaw| flaw.fault == Some(ParseFault::NotStarted))
    }

    pub fn remove(&mut self, path: &str) {
        self.current.get_mut().files.remove(path);
    }

    pub fn save_if_changed(&mut self) {
        let current = self.current.get_mut();
        if *current != self.saved {
            self.store.save_or_log(current);
            self.saved.clone_from(current);
        }
    }

    pub fn all(&self) -> BTreeMap<String, Flaw> {
        self.saved.files.clone()
    }
}
