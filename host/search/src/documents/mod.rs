//! The extracted text of a plugin's documents, searched as code is.
//!
//! `texts/` has a file for each document: a line for its header and one for its sections. `passages/`
//! has the same text as plain files, which is what the index covers. All of it can be made again.

mod grep;
mod text_cache;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use globset::GlobSet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_os::durable;
use toolbay_policy::paths;

pub use self::grep::{DocumentGrep, FoundLine};
use self::text_cache::TextCache;
use crate::files::KEY_END;
use crate::{Engine, Index, Mode, Query, Rules, SearchError};

/// Chunks end at the ends of lines, and the model reads only so much of one.
const LINE_CHARACTERS: usize = 180;
/// Well below the size at which a file is cut down to its signatures.
const LINES_PER_FILE: usize = 600;
/// A search waits for so many vectors, so that what was just written is found by its meaning too.
const FEW_VECTORS: usize = 300;
const VECTOR_PATIENCE: Duration = Duration::from_secs(10);

/// The documents of one plugin in one data folder, by keys of the caller's choosing, in hexadecimal.
pub struct Collection {
    texts: PathBuf,
    passages: PathBuf,
    index: Index,
    headers: Mutex<HashMap<String, Arc<Header>>>,
    cached: Mutex<TextCache>,
}

/// What is known of a document without its text.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Header {
    /// Where it was last seen.
    pub path: PathBuf,
    /// What could not be read, if the rest could.
    pub warning: Option<String>,
    /// Why it has no text.
    pub failure: Option<String>,
    /// Those that it was read under, if others might have given more text.
    pub limits: Option<String>,
    /// The label of each of its files of passages.
    labels: Vec<Option<String>>,
}

/// A part of a document that can be cited.
#[derive(Debug, Serialize, Deserialize)]
pub struct Section {
    /// Such as `page 3`.
    pub label: Option<String>,
    /// Its lines.
    pub text: String,
}

/// A passage that a query has found.
pub struct Found {
    /// Its document's.
    pub key: String,
    /// Its section's.
    pub label: Option<String>,
    /// From 0 to 1.
    pub score: f64,
    /// The passage.
    pub text: String,
}

impl Header {
    /// For a document that is yet to be stored.
    pub fn new(path: PathBuf, limits: Option<String>) -> Self {
        Self { path, limits, ..Self::default() }
    }

    fn file_names(&self, key: &str) -> impl Iterator<Item = String> {
        let stem =
            self.path.file_stem().unwrap_or_default().to_string_lossy().replace(KEY_END, " ");
        // The underscore keeps a title such as `License` from being taken for a minor file.
        let title = format!("{}_", &stem[..stem.floor_char_boundary(150)]);
        (0..self.labels.len()).map(move |number| format!("{key}-{number}{KEY_END}{title}.txt"))
    }
}

impl Collection {
    /// Opens the collection in a folder, or starts one. This blocks.
    pub fn open(engine: &Arc<Engine>, folder: &Path) -> io::Result<Self> {
        let (texts, passages) = (folder.join("texts"), folder.join("passages"));
        [&texts, &passages]
            .into_iter()
            .try_for_each(|folder| toolbay_policy::paths::create_private_folder(folder))?;
        let names = |folder: &Path| {
            fs::read_dir(folder)
                .map(|files| files.flatten().filter_map(|file| file.file_name().into_string().ok()))
        };
        let mut unclaimed: HashSet<String> = names(&passages)?.collect();
        let mut headers = HashMap::new();
        for key in names(&texts)? {
            let is_whole =
                |header: &Header| header.file_names(&key).all(|name| unclaimed.contains(&name));
            match read_line::<Header>(&texts.join(&key), 0).ok().filter(is_whole) {
                Some(header) => {
                    header.file_names(&key).for_each(|name| _ = unclaimed.remove(&name));
                    headers.insert(key, Arc::new(header));
                }
                None => fs::remove_file(texts.join(key))?,
            }
        }
        unclaimed.iter().try_for_each(|name| fs::remove_file(passages.join(name)))?;

        let index = engine.open(&paths::canonical(&passages)?, |_| {})?;
        let (app_globs, ignore) = (GlobSet::empty(), GlobSet::empty());
        index.set_rules(Some(Rules {
            app_globs,
            ignore,
            visibility: Arc::new(|_, _| true),
            fingerprint: "documents".into(),
        }));
        Ok(Self { texts, passages, index, headers: Mutex::new(headers), cached: Mutex::default() })
    }

    /// None for a document that it does not have.
    pub fn header(&self, key: &str) -> Option<Arc<Header>> {
        self.headers.lock().get(key).cloned()
    }

    /// A document's text. One that is damaged is forgotten, and so is extracted again. This blocks.
    pub fn sections(&self, key: &str) -> io::Result<Vec<Section>> {
        read_line(&self.texts.join(key), 1).inspect_err(|_| self.remove(key))
    }

    /// Adds or replaces a document. This blocks.
    pub fn put(&self, key: &str, mut header: Header, sections: &[Section]) -> io::Result<()> {
        self.remove(key);
        let mut files = Vec::new();
        for Section { label, text } in sections {
            let lines: Vec<&str> = text.lines().flat_map(wrapped).collect();
            files.extend(
                lines.chunks(LINES_PER_FILE).map(|lines| (label.clone(), lines.join("\n"))),
            );
        }
        header.labels = files.iter().map(|(label, _)| label.clone()).collect();
        header
            .file_names(key)
            .zip(files)
            .try_for_each(|(name, (_, text))| fs::write(self.passages.join(name), text))?;

        let mut file = tempfile::NamedTempFile::new_in(&self.texts)?;
        file.write_all(
            format!("{}\n{}\n", serde_json::to_string(&header)?, serde_json::to_string(sections)?)
                .as_bytes(),
        )?;
        durable::move_into_place(file, &self.texts.join(key))?;
        self.index.refresh(header.file_names(key));
        self.headers.lock().insert(key.to_owned(), header.into());
        Ok(())
    }

    /// Forgets the documents that are not to be kept. This blocks.
    pub fn retain(&self, is_kept: impl Fn(&str, &Header) -> bool) {
        let headers = self.headers.lock().clone();
        headers
            .iter()
            .filter(|(key, header)| !is_kept(key, header))
            .for_each(|(key, _)| self.remove(key));
    }

    fn remove(&self, key: &str) {
        let header = self.headers.lock().remove(key);
        self.cached.lock().remove(key);
        if let Some(header) = header {
            // What cannot be removed now is at the next start.
            let files = header.file_names(key).map(|name| self.passages.join(name));
            files.chain([self.texts.join(key)]).for_each(|file| _ = fs::remove_file(file));
        }
    }

    /// The best passages of some documents, and what limits them. This blocks, and until the deadline
    /// waits for new documents to be indexed.
    pub fn search(
        &self,
        text: String,
        keys: &[String],
        limit: usize,
        deadline: Instant,
    ) -> Result<(Vec<Found>, Vec<String>), SearchError> {
        let files = keys
            .iter()
            .filter_map(|key| Some((key, self.header(key)?)))
            .flat_map(|(key, header)| header.file_names(key).collect::<Vec<_>>());
        let query = Query {
            text,
            mode: Mode::Hybrid,
            app: None,
            files: Some(files.collect()),
            limit,
            min_score: 0.0,
            uses_history: false,
            visibility: Arc::new(|_, _| true),
        };
        let mut answer = self.index.search(&query, &AtomicBool::new(false))?;
        while answer.status.busy && !answer.status.failed && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(100));
            answer = self.index.search(&query, &AtomicBool::new(false))?;
        }
        if (1..=FEW_VECTORS).contains(&answer.status.embeddings_pending) {
            let deadline = deadline.min(Instant::now() + VECTOR_PATIENCE);
            while self.index.status(true).embeddings_pending > 0 && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(10));
            }
            answer = self.index.search(&query, &AtomicBool::new(false))?;
        }
        let found = |hit: &crate::Hit| {
            let (key, number) = hit.path.split_once(KEY_END)?.0.split_once('-')?;
            let label = self.header(key)?.labels.get(number.parse::<usize>().ok()?)?.clone();
            let text = crate::read_text(&self.passages, &hit.path).ok()??;
            let lines = text.lines().take(hit.end_line as usize).skip(hit.start_line as usize - 1);
            Some(Found {
                key: key.into(),
                label,
                score: hit.score,
                text: lines.collect::<Vec<_>>().join("\n"),
            })
        };
        let notes = if keys.is_empty() { Vec::new() } else { answer.status.notes };
        Ok((answer.hits.iter().filter_map(found).collect(), notes))
    }
}

fn read_line<T: serde::de::DeserializeOwned>(file: &Path, number: usize) -> io::Result<T> {
    let line = BufReader::new(File::open(file)?)
        .lines()
        .nth(number)
        .ok_or(io::ErrorKind::UnexpectedEof)??;
    Ok(serde_json::from_str(&line)?)
}

/// A paragraph as lines, cut at spaces where it has them.
fn wrapped(paragraph: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(paragraph);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some((limit, _)) = text.char_indices().nth(LINE_CHARACTERS) else { return Some(text) };
        let (line, after) =
            text.split_at(text[..limit].rfind(' ').filter(|space| *space > 0).unwrap_or(limit));
        rest = Some(after.trim_start());
        Some(line)
    })
}
