//! One vector for each tool, from its name, description and examples.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use xxhash_rust::xxh3::xxh3_64;

use super::Candidate;
use crate::embed::{self, Model, SharedError, Vector};
use crate::{Engine, terms};

/// How much an example counts beside the description.
const EXAMPLE: f32 = 0.6;

type Made = Result<Arc<[Vector]>, SharedError>;

pub(super) struct ToolVectors {
    /// For each tool, its own text and then its examples.
    texts: Arc<[Vec<String>]>,
    /// With the model that they are of.
    making: Mutex<Option<(Weak<Model>, Arc<Making>)>>,
}

#[derive(Default)]
struct Making {
    made: Mutex<Option<Made>>,
    done: Condvar,
}

impl ToolVectors {
    pub fn new(tools: &[Candidate]) -> Self {
        let texts = |tool: &Candidate| {
            let name: Vec<&str> = terms::words(&tool.name).flat_map(terms::parts).collect();
            let own =
                format!("{}: {}", name.join(" "), tool.description.as_deref().unwrap_or_default());
            [own].into_iter().chain(tool.examples.iter().cloned()).collect()
        };
        Self { texts: tools.iter().map(texts).collect(), making: Mutex::default() }
    }

    /// None if they are not ready in time. They are made on another thread, which goes on.
    pub fn get(
        &self,
        engine: &Arc<Engine>,
        model: &Arc<Model>,
        patience: Duration,
    ) -> Option<Made> {
        let making = {
            let mut current = self.making.lock();
            current.take_if(|(of, making)| {
                of.as_ptr() != Arc::as_ptr(model) || matches!(*making.made.lock(), Some(Err(_)))
            });
            current
                .get_or_insert_with(|| {
                    (Arc::downgrade(model), self.start(engine.clone(), model.clone()))
                })
                .1
                .clone()
        };
        let mut made = making.made.lock();
        making.done.wait_while_for(&mut made, |made| made.is_none(), patience);
        made.clone()
    }

    fn start(&self, engine: Arc<Engine>, model: Arc<Model>) -> Arc<Making> {
        let (making, texts) = (Arc::<Making>::default(), self.texts.clone());
        let wanted = Arc::downgrade(&making);
        std::thread::spawn(move || {
            let made = make(&engine, &model, &texts, || wanted.strong_count() > 0);
            if let Some(making) = wanted.upgrade() {
                *making.made.lock() = Some(made);
                making.done.notify_all();
            }
        });
        making
    }
}

/// Each text's vector is stored, so only new and changed ones cost a run of the model.
fn make(
    engine: &Engine,
    model: &Model,
    tools: &[Vec<String>],
    is_wanted: impl Fn() -> bool,
) -> Made {
    let mut embedder = None;
    let mut vector = |text: &String| {
        let key = xxh3_64(text.as_bytes());
        if let Some(stored) = model.cache.get(key) {
            return Ok(stored);
        }
        let embedder = match &mut embedder {
            Some(embedder) => embedder,
            empty => empty.insert(model.embedder()?),
        };
        let made = embedder.embed(text)?;
        model.cache.put(key, &made);
        embed::Result::Ok(made)
    };
    let blend = |texts: &Vec<String>| {
        let weights = [1.0].into_iter().chain(std::iter::repeat(EXAMPLE));
        let parts: embed::Result<Vec<_>> =
            weights.zip(texts).map(|(weight, text)| Ok((weight, vector(text)?))).collect();
        parts.map(|parts| Vector::blend(&parts)).map_err(SharedError::from)
    };
    engine.budget.in_turns(tools.iter().take_while(|_| is_wanted())).map(blend).collect()
}
