//! Ranking tools for a message, by meaning and by words.

mod candidate;
mod lexicon;
mod steps;
mod vectors;

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use toolbay_policy::Device;

pub use self::candidate::{Candidate, MAX_LEARNED, Server, learnable};
use self::lexicon::Lexicon;
use self::steps::Step;
use self::vectors::ToolVectors;
use crate::Engine;
use crate::embed::{self, Model, ModelError, SharedError, Vector};

/// The share of meaning in a score. The rest is words.
const MEANING: f32 = 0.72;
/// The share of a tool's best step in its score. The rest is the message as a whole.
const BEST_STEP: f32 = 0.5;
/// A step whose best tool scores less is probably no request at all.
const CLEAR_STEP: f32 = 0.5;
const MAX_MESSAGE_BYTES: usize = 20_000;
const MAX_EXAMPLES: usize = 20;

/// Some tools, ready to be ranked.
pub struct Toolset {
    engine: Arc<Engine>,
    lexicon: Lexicon,
    vectors: ToolVectors,
}

/// What to rank for.
pub struct Request<'a> {
    /// Any text.
    pub message: &'a str,
    /// The most tools.
    pub limit: usize,
    /// Whether its steps are ranked each by itself.
    pub split: bool,
    /// How long to wait for the vectors of new tools, before answering from words alone.
    pub patience: Duration,
}

/// The best tools, and how they were found.
#[derive(Debug)]
pub struct Ranking {
    /// Positions among the candidates, the best first.
    pub tools: Vec<usize>,
    /// How many of the first are each the best for some step.
    pub leaders: usize,
    /// How.
    pub method: Method,
    /// The model or the vectors may yet arrive, and asking again then gives a better answer.
    pub is_provisional: bool,
}

/// How tools were ranked.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Method {
    /// By meaning and words.
    Hybrid {
        /// What ran the model.
        device: Device,
        /// Through which of ONNX Runtime's execution providers.
        provider: &'static str,
    },
    /// By words only.
    Bm25 {
        /// Why, and what to do about it.
        note: String,
    },
}

/// The vectors of the tools, of a message, and of those of its steps that the model has read.
struct Embeddings {
    tools: Arc<[Vector]>,
    whole: Vector,
    steps: Vec<Option<Vector>>,
}

impl Embeddings {
    /// One run of the model gives the whole and, from their tokens, its clauses. Commands get a
    /// short run each, because in one run they take on each other's meaning.
    fn of(
        model: &Model,
        tools: Arc<[Vector]>,
        message: &str,
        steps: &[Step<'_>],
    ) -> embed::Result<Self> {
        let reading = model.read_message(message)?;
        let stand_alone = steps.len() > 1 && steps::are_commands(message);
        let of_step = |step: &Step<'_>| {
            if stand_alone {
                model.embed_query(step.text).map(Some)
            } else {
                Ok(reading.part(&step.words))
            }
        };
        Ok(Self {
            tools,
            whole: reading.whole(),
            steps: steps.iter().map(of_step).collect::<embed::Result<_>>()?,
        })
    }

    fn cosines(&self, of: &Vector) -> Vec<f32> {
        self.tools.iter().map(|tool| of.cosine(tool)).collect()
    }
}

/// The configuration names a device on which the model cannot run.
#[derive(Debug, thiserror::Error)]
#[error("Tools cannot be ranked with device = \"{device}\": {cause}")]
pub struct RankError {
    device: Device,
    cause: ModelError,
}

impl Toolset {
    /// The vectors are made, or loaded, by the first ranking.
    pub fn new(engine: Arc<Engine>, mut candidates: Vec<Candidate>) -> Self {
        candidates.iter_mut().for_each(|tool| tool.examples.truncate(MAX_EXAMPLES));
        Self { engine, lexicon: Lexicon::new(&candidates), vectors: ToolVectors::new(&candidates) }
    }

    /// This blocks. It fails only if the configuration names a device that cannot be used.
    pub fn rank(&self, request: &Request<'_>) -> Result<Ranking, RankError> {
        let message = &request.message[..request.message.floor_char_boundary(MAX_MESSAGE_BYTES)];
        let steps = if request.split { steps::of(message) } else { Vec::new() };
        let ranking = |meaning: Option<Embeddings>, method, is_provisional| {
            let (tools, leaders) = self.order(message, &steps, meaning.as_ref(), request.limit);
            Ranking { tools, leaders, method, is_provisional }
        };
        let settings = self.engine.settings();
        let by_words = |why: &str| {
            let note = format!("Tools are ranked by words only, not meaning: {why}");
            ranking(None, Method::Bm25 { note }, settings.embeddings)
        };
        let model = match self.engine.loaded_model() {
            Err(why)
                if settings.embeddings && matches!(settings.device, Device::Npu | Device::Gpu) =>
            {
                return Err(RankError { device: settings.device, cause: why });
            }
            Err(why) => return Ok(by_words(&why.to_string())),
            Ok(model) => model,
        };
        let Some(tools) = self.vectors.get(&self.engine, &model, request.patience) else {
            return Ok(by_words("their vectors are still being made."));
        };
        let provider = &model.placement.provider;
        let method = Method::Hybrid { device: provider.device(), provider: provider.name() };
        match tools.and_then(|tools| {
            Embeddings::of(&model, tools, message, &steps).map_err(SharedError::from)
        }) {
            Ok(meaning) => Ok(ranking(Some(meaning), method, false)),
            Err(error) => Ok(by_words(&format!("the model failed: {error}."))),
        }
    }

    /// The best tool of each step first, and then the others; and how many the first are.
    fn order(
        &self,
        message: &str,
        steps: &[Step<'_>],
        meaning: Option<&Embeddings>,
        limit: usize,
    ) -> (Vec<usize>, usize) {
        let near = meaning.map(|meaning| meaning.cosines(&meaning.whole)).unwrap_or_default();
        let words = self.lexicon.scores(message);
        // Steps are put on the scale of the whole, so that a weak one stays weak.
        let (least, most) = near.iter().fold((1.0f32, -1.0f32), |(least, most), &cosine| {
            (least.min(cosine), most.max(cosine))
        });
        let most_words = words.iter().fold(f32::MIN_POSITIVE, |most, &score| most.max(score));
        let fuse = |near: &[f32], words: &[f32]| -> Vec<f32> {
            let score = |(number, words): (usize, &f32)| match near.get(number) {
                Some(cosine) => {
                    MEANING * (cosine - least) / (most - least).max(1e-3)
                        + (1.0 - MEANING) * words / most_words
                }
                None => words / most_words,
            };
            words.iter().enumerate().map(score).collect()
        };

        let mut scores = fuse(&near, &words);
        let mut leaders = Vec::new();
        if steps.len() > 1 {
            let mut best_step = vec![f32::MIN; scores.len()];
            for (number, step) in steps.iter().enumerate() {
                let own = meaning
                    .and_then(|meaning| Some(meaning.cosines(meaning.steps[number].as_ref()?)));
                let is_read = own.is_some();
                let own = fuse(&own.unwrap_or_default(), &self.lexicon.scores(step.text));
                leaders.extend(
                    best(&own)
                        .filter(|&number| own[number] > if is_read { CLEAR_STEP } else { 0.0 }),
                );
                best_step.iter_mut().zip(own).for_each(|(best, own)| *best = best.max(own));
            }
            scores
                .iter_mut()
                .zip(best_step)
                .for_each(|(score, step)| *score += BEST_STEP * (step - *score));
            // For a list of commands, the best tool for the whole message may suit no single step,
            // so it is not promoted.
            leaders.extend(best(&scores).filter(|_| !steps::are_commands(message)));
        }

        let mut order: Vec<usize> =
            (0..scores.len()).filter(|&number| meaning.is_some() || scores[number] > 0.0).collect();
        let compare = |a: &usize, b: &usize| {
            leaders
                .contains(b)
                .cmp(&leaders.contains(a))
                .then(scores[*b].total_cmp(&scores[*a]))
                .then(a.cmp(b))
        };
        if limit < order.len() {
            order.select_nth_unstable_by(limit, compare);
            order.truncate(limit);
        }
        order.sort_unstable_by(compare);
        let leaders = order.iter().take_while(|number| leaders.contains(number)).count();
        (order, leaders)
    }
}

fn best(scores: &[f32]) -> Option<usize> {
    (0..scores.len()).rev().max_by(|a, b| scores[*a].total_cmp(&scores[*b]))
}
