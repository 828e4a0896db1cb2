//! One vector for each tool, from its name, description and examples, and its server's instructions.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Candidate;
use crate::embed::{self, Embedder, Model, SharedError, Vector};
use crate::{Engine, terms};

/// How much an example counts beside the description.
const EXAMPLE: f32 = 0.6;
const INSTRUCTIONS: f32 = 0.3;

type Made = Result<Arc<[Vector]>, SharedError>;

pub(super) struct ToolVectors {
    /// Those of each tool.
    texts: Arc<[Vec<Text>]>,
    /// With the model that they are of.
    pending: Mutex<Option<(Weak<Model>, Arc<PendingVectors>)>>,
}

struct Text {
    text: String,
    weight: f32,
    /// A user's message, which is embedded as a query is.
    is_message: bool,
}

#[derive(Default)]
struct PendingVectors {
    made: Mutex<Option<Made>>,
    done: Condvar,
}

impl ToolVectors {
    pub fn new(tools: &[Candidate]) -> Self {
        let texts = |tool: &Candidate| {
            let name = tool.full_name();
            let name: Vec<&str> = terms::words(&name).flat_map(terms::parts).collect();
            let own =
                format!("{}: {}", name.join(" "), tool.description.as_deref().unwrap_or_default());
            let examples = tool.examples.iter().map(|text| (text.as_str(), EXAMPLE, false));
            let learned = tool.learned.iter().map(|text| (text.as_str(), EXAMPLE, true));
            let instructions = tool.instructions().map(|text| (text, INSTRUCTIONS, false));
            let all = [(&*own, 1.0, false)]
                .into_iter()
                .chain(examples)
                .chain(learned)
                .chain(instructions);
            all.map(|(text, weight, is_message)| Text { text: text.into(), weight, is_message })
                .collect()
        };
        Self { texts: tools.iter().map(texts).collect(), pending: Mutex::default() }
    }

    /// None if they are not ready in time. They are made on another thread, which goes on.
    pub fn get(
        &self,
        engine: &Arc<Engine>,
        model: &Arc<Model>,
        patience: Duration,
    ) -> Option<Made> {
        let pending = {
            let mut current = self.pending.lock();
            current.take_if(|(of, pending)| {
                of.as_ptr() != Arc::as_ptr(model) || matches!(*pending.made.lock(), Some(Err(_)))
            });
            current
                .get_or_insert_with(|| {
                    (Arc::downgrade(model), self.start(engine.clone(), model.clone()))
                })
                .1
                .clone()
        };
        let mut made = pending.made.lock();
        pending.done.wait_while_for(&mut made, |made| made.is_none(), patience);
        made.clone()
    }

    fn start(&self, engine: Arc<Engine>, model: Arc<Model>) -> Arc<PendingVectors> {
        let (pending, texts) = (Arc::<PendingVectors>::default(), self.texts.clone());
        let wanted = Arc::downgrade(&pending);
        std::thread::spawn(move || {
            let made = make(&engine, &model, &texts, || wanted.strong_count() > 0);
            if let Some(pending) = wanted.upgrade() {
                *pending.made.lock() = Some(made);
                pending.done.notify_all();
            }
        });
        pending
    }
}

/// Each text's vector is stored, so only new and changed ones cost a run of the model.
fn make(engine: &Engine, model: &Model, tools: &[Vec<Text>], is_wanted: impl Fn() -> bool) -> Made {
    let mut embedder = None::<Embedder>;
    let mut vector = |Text { text, is_message, .. }: &Text| {
        let key = xxh3_64_with_seed(text.as_bytes(), (*is_message).into());
        if let Some(stored) = model.cache.get(key) {
            return Ok(stored);
        }
        let made = match &mut embedder {
            _ if *is_message => model.embed_query(text)?,
            Some(embedder) => embedder.embed(text)?,
            empty => empty.insert(model.embedder()?).embed(text)?,
        };
        model.cache.put(key, &made);
        embed::Result::Ok(made)
    };
    let blend = |texts: &Vec<Text>| {
        let parts: embed::Result<Vec<_>> =
            texts.iter().map(|text| Ok((text.weight, vector(text)?))).collect();
        parts.map(|parts| Vector::blend(&parts)).map_err(SharedError::from)
    };
    engine.budget.in_turns(tools.iter().take_while(|_| is_wanted())).map(blend).collect()
}
