//! What the runs of an extractor on one document have made of its parts.

use std::collections::HashMap;

use parking_lot::Mutex;

const MAX_DEPTH: usize = 32;
const MAX_NAME_BYTES: usize = 1000;
/// Twice the text that a document may have. Parts past that are read again in the next run.
const MAX_KEPT_BYTES: usize = 32 << 20;
/// What keeping a part costs besides its text.
const ENTRY_BYTES: usize = 64;

/// The parts of one document, such as its pages. It outlives an instance that crashes.
#[derive(Default)]
pub struct Parts(Mutex<State>);

#[derive(Default)]
struct State {
    /// By name. None for a part that is given up.
    outcomes: HashMap<String, Option<String>>,
    kept_bytes: usize,
    /// Those that this run has begun and not finished, the innermost last.
    open: Vec<String>,
    /// Whether this run has added to `outcomes`.
    has_advanced: bool,
    /// In the last run, the only parts that may still be begun: those around the one that stopped.
    last_run: Option<Vec<String>>,
}

pub(crate) enum Attempt {
    First,
    Done(String),
    Failed,
}

#[derive(Debug, thiserror::Error)]
#[error("parts nest at most {MAX_DEPTH} deep, and have names of up to {MAX_NAME_BYTES} bytes")]
pub(crate) struct PastLimits;

impl Parts {
    pub(crate) fn begin(&self, name: String) -> Result<Attempt, PastLimits> {
        let mut state = self.0.lock();
        Ok(match state.outcomes.get(&name) {
            Some(Some(outcome)) => Attempt::Done(outcome.clone()),
            Some(None) => Attempt::Failed,
            None if state.last_run.as_ref().is_some_and(|outer| !outer.contains(&name)) => {
                Attempt::Failed
            }
            None if state.open.len() >= MAX_DEPTH || name.len() > MAX_NAME_BYTES => {
                return Err(PastLimits);
            }
            None => {
                state.open.push(name);
                Attempt::First
            }
        })
    }

    pub(crate) fn finish(&self, outcome: String) {
        let mut state = self.0.lock();
        let Some(name) = state.open.pop() else { return };
        let kept_bytes = state.kept_bytes + name.len() + outcome.len() + ENTRY_BYTES;
        if kept_bytes <= MAX_KEPT_BYTES {
            state.outcomes.insert(name, Some(outcome));
            (state.kept_bytes, state.has_advanced) = (kept_bytes, true);
        }
    }

    /// After a run was stopped, says whether another one could get further. Without `has_time`,
    /// that one is the last, and reads no new part.
    ///
    /// A part is given up only if the run finished no other. Otherwise those before it may have
    /// used up the time or the memory.
    pub fn prepare_retry(&self, has_time: bool) -> bool {
        let mut state = self.0.lock();
        let mut outer = std::mem::take(&mut state.open);
        let has_advanced = std::mem::take(&mut state.has_advanced);
        let culprit = outer.pop().filter(|_| !has_advanced);
        let is_hopeful = state.last_run.is_none() && (has_advanced || culprit.is_some());
        state.outcomes.extend(culprit.map(|name| (name, None)));
        state.last_run = (!has_time).then_some(outer);
        is_hopeful
    }

    /// Whether a part has been given up, or left out for lack of time.
    pub fn has_losses(&self) -> bool {
        let state = self.0.lock();
        state.last_run.is_some() || state.outcomes.values().any(Option::is_none)
    }
}
