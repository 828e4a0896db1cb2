//! Reading an app's files, within its budget.

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::rc::Rc;
use std::time::{Duration, Instant};

use encoding_rs::UTF_8;
use toolbay_sdk::capsules::{App, File};

pub(crate) struct Reader<'a> {
    pub app: &'a App,
    by_path: HashMap<&'a str, &'a File>,
    /// What has been read, in that order.
    texts: Vec<(String, Rc<str>)>,
    bytes_left: u64,
    deadline: Instant,
    /// What went wrong, for whoever reads the capsule.
    pub notes: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(app: &'a App) -> Self {
        Self {
            app,
            by_path: app.files.iter().map(|file| (file.path.as_str(), file)).collect(),
            texts: Vec::new(),
            bytes_left: app.budget.max_bytes,
            deadline: Instant::now() + Duration::from_millis(app.budget.timeout_ms),
            notes: Vec::new(),
        }
    }

    /// The shallowest first.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.app.files.iter().map(|file| file.path.as_str())
    }

    /// The app's file of that path, which may start with `./`.
    pub fn existing(&self, path: &str) -> Option<&'a str> {
        self.by_path.get(path.trim_start_matches("./")).map(|file| file.path.as_str())
    }

    /// A file's first bytes. None if the app lacks it or the budget is spent.
    pub fn read(&mut self, path: &str, most: u64) -> Option<Rc<str>> {
        if let Some((_, text)) = self.texts.iter().find(|(read, _)| read == path) {
            return Some(text.clone());
        }
        self.existing(path)?;
        let has_room = self.texts.len() < self.app.budget.max_files as usize && self.bytes_left > 0;
        if !has_room || Instant::now() >= self.deadline {
            return None;
        }
        let (text, length) = read_text(path, most.min(self.bytes_left))?;
        self.bytes_left -= length;
        let text: Rc<str> = text.into();
        self.texts.push((path.to_owned(), text.clone()));
        Some(text)
    }

    /// Reads and parses a manifest. One that is broken is noted, and the rest goes on.
    pub fn parse<T, E: ToString>(
        &mut self,
        path: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Option<T> {
        let text = self.read(path, 128 << 10)?;
        let note = |error: E| {
            let error = error.to_string();
            self.notes.push(format!(
                "{path} was not understood: {}.",
                error.lines().next().unwrap_or_default()
            ));
        };
        parse(&text).map_err(note).ok()
    }

    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.iter().map(|(path, text)| (path.as_str(), &**text))
    }
}

/// The text of a file's first bytes, and how many those were.
fn read_text(path: &str, most: u64) -> Option<(String, u64)> {
    // With room for all of it, one call into the host reads it.
    let mut bytes = Vec::with_capacity(most as usize);
    fs::File::open(path).ok()?.take(most).read_to_end(&mut bytes).ok()?;
    let text = UTF_8.decode(&bytes).0.replace("\r\n", "\n");
    (!text.contains('\0')).then_some((text, bytes.len() as u64))
}
