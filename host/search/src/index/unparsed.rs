//! The files that the parser has failed on. They are indexed as plain text until they change.

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_store::{Format, Store};

use crate::chunk::{Chunk, ParseFault, Parser, Source};

/// By relative path.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    files: BTreeMap<String, Failure>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Failure {
    /// Of the text that it failed on.
    digest: u64,
    fault: ParseFault,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

pub(super) struct Unparsed {
    store: Store<Stored>,
    saved: Stored,
    current: Mutex<Stored>,
}

impl Unparsed {
    /// Reads the list in an index's folder.
    pub fn open(folder: &Path) -> Self {
        let (store, saved) = Store::<Stored>::open(folder.join("unparsed.json"));
        let saved = saved.unwrap_or_default();
        Self { store, current: Mutex::new(saved.clone()), saved }
    }

    /// Cuts a file into chunks. The parser is not given a text that it has failed on before.
    pub fn chunks_of(&self, path: &str, source: &Source<'_>, parser: &mut Parser) -> Vec<Chunk> {
        let known = self.current.lock().files.remove(path).filter(|failure| {
            failure.fault != ParseFault::NotStarted && failure.digest == source.digest()
        });
        let parsed = known.map_or_else(|| parser.parse(source), |failure| Err(failure.fault));
        if let Err(fault) = parsed {
            if known.is_none() {
                tracing::warn!("{path:?} is indexed as plain text: {fault}");
            }
            self.current
                .lock()
                .files
                .insert(path.into(), Failure { digest: source.digest(), fault });
        }
        source.chunks(parsed.unwrap_or_default())
    }

    /// Whether a file was not parsed for a reason that is not its own.
    pub fn should_retry(&self, path: &str) -> bool {
        self.current
            .lock()
            .files
            .get(path)
            .is_some_and(|failure| failure.fault == ParseFault::NotStarted)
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

    pub fn faults(&self) -> Vec<(String, ParseFault)> {
        self.saved.files.iter().map(|(path, failure)| (path.clone(), failure.fault)).collect()
    }
}
