//! Running the model on one text at a time. Padded batches are slower on a CPU.

use std::ops::Range;
use std::sync::Arc;

use ort::session::Session;
use ort::value::Tensor;
use tokenizers::{Encoding, Tokenizer};

use super::device::Placement;
use super::{Result, Vector};

/// What MiniLM was trained on. The time grows faster than the length.
pub(super) const MAX_TOKENS: usize = 256;
/// On a device that needs fixed shapes, a query is padded to the first of these that holds it.
const QUERY_LENGTHS: [usize; 2] = [48, MAX_TOKENS];

pub(crate) struct Embedder {
    /// With the length that each is compiled for, the shortest first; or one for any length.
    sessions: Vec<(Option<usize>, Session)>,
    tokenizer: Arc<Tokenizer>,
    prefix: String,
}

/// What the model has made of each token of a text.
pub(crate) struct Reading {
    states: Vec<f32>,
    dimensions: usize,
    /// Where each token ends in the text; 0 for those that are not from it.
    ends: Vec<usize>,
}

impl Embedder {
    pub(super) fn for_queries(
        placement: &Placement,
        tokenizer: Arc<Tokenizer>,
        prefix: &str,
    ) -> Result<Self> {
        // A second thread takes a quarter off a query's time. More are not worth waking.
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(2));
        Self::new(placement, tokenizer, prefix, &QUERY_LENGTHS, threads)
    }

    pub(super) fn for_documents(
        placement: &Placement,
        tokenizer: Arc<Tokenizer>,
        prefix: &str,
    ) -> Result<Self> {
        Self::new(placement, tokenizer, prefix, &[MAX_TOKENS], 1)
    }

    fn new(
        placement: &Placement,
        tokenizer: Arc<Tokenizer>,
        prefix: &str,
        lengths: &[usize],
        threads: usize,
    ) -> Result<Self> {
        let lengths = if placement.provider.needs_fixed_shapes() {
            lengths.iter().copied().map(Some).collect()
        } else {
            vec![None]
        };
        let sessions =
            lengths.into_iter().map(|length| Ok((length, placement.session(length, threads)?)));
        Ok(Self {
            sessions: sessions.collect::<Result<_>>()?,
            tokenizer,
            prefix: prefix.to_owned(),
        })
    }

    pub fn embed(&mut self, text: &str) -> Result<Vector> {
        let encoding = self.tokenizer.encode_fast(self.input(text), true)?;
        Ok(self.run(&encoding)?.whole())
    }

    /// The same, but it knows where each token is from, which takes longer.
    pub fn read(&mut self, text: &str) -> Result<Reading> {
        let encoding = self.tokenizer.encode(self.input(text), true)?;
        self.run(&encoding)
    }

    fn input(&self, text: &str) -> String {
        // More than the model reads, but not a whole minified line for the tokenizer.
        format!("{}{}", self.prefix, &text[..text.floor_char_boundary(MAX_TOKENS * 16)])
    }

    fn run(&mut self, encoding: &Encoding) -> Result<Reading> {
        let fits = |(length, _): &&mut (Option<usize>, Session)| {
            length.is_none_or(|length| length >= encoding.len())
        };
        let (length, session) =
            self.sessions.iter_mut().find(fits).ok_or("the text is too long")?;
        let mut inputs = Vec::new();
        for input in session.inputs() {
            let values = match input.name() {
                "input_ids" => encoding.get_ids(),
                "attention_mask" => encoding.get_attention_mask(),
                "token_type_ids" => encoding.get_type_ids(),
                other => {
                    return Err(format!(
                        "it wants the input {other}, which a text encoder has not"
                    )
                    .into());
                }
            };
            let mut values: Vec<i64> = values.iter().copied().map(i64::from).collect();
            // The mask's zeros hide the padding.
            values.resize(length.unwrap_or(values.len()), 0);
            inputs
                .push((input.name().to_owned(), Tensor::from_array(([1, values.len()], values))?));
        }
        let outputs = session.run(inputs)?;
        let (shape, states) = outputs[0].try_extract_tensor::<f32>()?;
        let dimensions =
            shape.last().and_then(|&size| usize::try_from(size).ok()).filter(|&size| size > 0);
        let dimensions = dimensions.ok_or("its output is empty")?;
        let ends =
            encoding.get_offsets().iter().map(|(_, end)| end.saturating_sub(self.prefix.len()));
        Ok(Reading {
            states: states[..states.len().min(encoding.len() * dimensions)].to_vec(),
            dimensions,
            ends: ends.collect(),
        })
    }
}

impl Reading {
    pub fn whole(&self) -> Vector {
        self.pool(|_| true).unwrap_or_default()
    }

    /// The vector of some byte ranges of the text. None if the model has not read that far.
    pub fn part(&self, ranges: &[Range<usize>]) -> Option<Vector> {
        self.pool(|end| ranges.iter().any(|range| range.start < end && end <= range.end))
    }

    /// The mean over some tokens has the direction of their sum.
    fn pool(&self, is_wanted: impl Fn(usize) -> bool) -> Option<Vector> {
        let tokens = self.states.chunks_exact(self.dimensions).zip(&self.ends);
        let mut wanted = tokens.filter(|(_, end)| is_wanted(**end)).map(|(state, _)| state);
        let mut sum = wanted.next()?.to_vec();
        wanted.for_each(|state| sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value));
        Some(Vector::new(&sum))
    }
}
