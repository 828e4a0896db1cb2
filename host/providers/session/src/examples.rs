//! Learning from use: a message becomes an example of the tools that are called after it.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_dispatch::{Window, Workspace};
use toolbay_os::Environment;
use toolbay_policy::{Places, digest};
use toolbay_search::{MAX_LEARNED, learnable};
use toolbay_store::{Format, Store, StoreError};

/// In one workspace. The oldest goes first.
const MAX_EXAMPLES: usize = 2000;
/// A later call, or one of a further tool, is most likely about something else.
const MAX_DELAY: Duration = Duration::from_mins(2);
const MAX_TOOLS_PER_MESSAGE: usize = 3;

/// The oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Learned {
    examples: Vec<Example>,
}

impl Format for Learned {
    const VERSION: u32 = 1;
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Example {
    tool: String,
    message: String,
}

/// One workspace's examples.
#[derive(Default)]
pub(crate) struct Examples {
    /// Held while the file is read or written.
    file: Mutex<Option<Store<Learned>>>,
    current: Mutex<Option<Arc<Learned>>>,
    /// The last message of each window.
    messages: Mutex<Vec<Message>>,
}

struct Message {
    /// A window is known by its environment.
    window: Weak<<Environment as std::ops::Deref>::Target>,
    text: String,
    asked_at: Instant,
    tools: Vec<String>,
}

impl Learned {
    pub fn of(&self, tool: &str) -> Vec<String> {
        let own = self.examples.iter().filter(|example| example.tool == tool);
        own.map(|example| example.message.clone()).collect()
    }

    fn add(&mut self, new: Example) {
        self.examples.retain(|known| *known != new);
        let own = || self.examples.iter().enumerate().filter(|(_, known)| known.tool == new.tool);
        let oldest =
            own().next().filter(|_| own().count() >= MAX_LEARNED).map(|(position, _)| position);
        if let Some(position) = oldest.or((self.examples.len() >= MAX_EXAMPLES).then_some(0)) {
            self.examples.remove(position);
        }
        self.examples.push(new);
    }
}

impl Message {
    fn is_of(&self, window: &Window) -> bool {
        self.window.ptr_eq(&Arc::downgrade(&window.environment))
    }
}

impl Examples {
    pub fn note_message(&self, window: &Window, text: &str) {
        let mut messages = self.messages.lock();
        messages.retain(|message| !message.is_of(window) && message.window.strong_count() > 0);
        messages.push(Message {
            window: Arc::downgrade(&window.environment),
            text: learnable(text).into(),
            asked_at: Instant::now(),
            tools: Vec::new(),
        });
    }

    /// The message that a call follows, if it is to be learned from.
    pub fn message_before(&self, window: &Window, tool: &str) -> Option<String> {
        let mut messages = self.messages.lock();
        let message = messages.iter_mut().find(|message| message.is_of(window))?;
        let is_about_it = message.asked_at.elapsed() < MAX_DELAY
            && message.tools.len() < MAX_TOOLS_PER_MESSAGE
            && message.tools.iter().all(|known| known != tool);
        is_about_it.then(|| {
            message.tools.push(tool.into());
            message.text.clone()
        })
    }

    /// None until [`load`](Self::load) has run. The same `Arc` stands for the same examples.
    pub fn current(&self) -> Option<Arc<Learned>> {
        self.current.lock().clone()
    }

    /// This blocks.
    pub fn load(&self, places: &Places, workspace: &Workspace) -> Arc<Learned> {
        self.file.lock().get_or_insert_with(|| {
            let (store, learned) = Store::<Learned>::open(path_of(places, workspace));
            *self.current.lock() = Some(learned.unwrap_or_default().into());
            store
        });
        self.current().unwrap_or_default()
    }

    /// It counts at once, if the examples are loaded. [`save`](Self::save) stores it.
    pub fn learn(&self, tool: String, message: String) {
        if let Some(current) = &mut *self.current.lock() {
            let mut learned = Learned::clone(current);
            learned.add(Example { tool, message });
            *current = learned.into();
        }
    }

    /// Returns how many there were. This blocks.
    pub fn forget(&self, places: &Places, workspace: &Workspace) -> Result<usize, StoreError> {
        let count = self.load(places, workspace).examples.len();
        self.messages.lock().clear();
        *self.current.lock() = Some(Arc::default());
        self.save().map(|()| count)
    }

    /// This blocks.
    pub fn save(&self) -> Result<(), StoreError> {
        let file = self.file.lock();
        file.as_ref().zip(self.current()).map_or(Ok(()), |(store, learned)| store.save(&learned))
    }
}

fn path_of(places: &Places, workspace: &Workspace) -> PathBuf {
    places.state.join("examples").join(format!("{}.json", digest(workspace.name())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_examples_go_first_for_one_tool_and_for_all() {
        let mut learned = Learned::default();
        let mut add = |tool: usize, message: usize| {
            learned.add(Example { tool: tool.to_string(), message: message.to_string() });
            (learned.of("0"), learned.examples.len())
        };
        let (of_first, _) = (0..MAX_LEARNED + 2).map(|message| add(0, message)).last().unwrap();
        assert_eq!((of_first.len(), of_first[0].as_str()), (MAX_LEARNED, "2"));
        assert_eq!(add(0, 2).1, MAX_LEARNED);
        assert_eq!(
            (1..=MAX_EXAMPLES).map(|tool| add(tool, 0)).last(),
            Some((vec![], MAX_EXAMPLES))
        );
    }
}
