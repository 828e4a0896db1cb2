//! BM25 over the names, descriptions, parameters and examples of some tools.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Candidate;
use super::steps::is_content_word;
use crate::terms::{self, Analyzer};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// How much a word counts in each place, beside one in the description.
const IN_EXAMPLE: f32 = 0.6;
const IN_PARAMETER: f32 = 0.3;
const IN_INSTRUCTIONS: f32 = 0.1;
/// What a word of its name adds besides, for being rare among names. Repeating it elsewhere cannot make up for that.
const IN_NAME: f32 = 0.4;
const MAX_TEXT_BYTES: usize = 4000;

pub(super) struct Lexicon {
    tools: usize,
    /// For each term, the tools that have it, with what it adds to their scores.
    postings: HashMap<String, Vec<(usize, f32)>>,
}

impl Lexicon {
    pub fn new(tools: &[Candidate]) -> Self {
        let mut analyzer = Analyzer::default();
        let mut postings: HashMap<String, Vec<(usize, f32)>> = HashMap::new();
        let mut names: HashMap<String, Vec<usize>> = HashMap::new();
        let mut lengths = vec![0.0; tools.len()];
        for (number, tool) in tools.iter().enumerate() {
            let name = tool.full_name();
            let own = [(&*name, 1.0), (tool.description.as_deref().unwrap_or_default(), 1.0)];
            for term in content_terms(&name, &mut analyzer).iter().collect::<HashSet<_>>() {
                names.entry(term.to_owned()).or_default().push(number);
            }
            let examples =
                tool.examples.iter().chain(&tool.learned).map(|text| (text.as_str(), IN_EXAMPLE));
            for (text, weight) in own
                .into_iter()
                .chain(examples)
                .chain(tool.instructions().map(|text| (text, IN_INSTRUCTIONS)))
                .chain(parameters(&tool.input_schema).map(|text| (text, IN_PARAMETER)))
            {
                for term in
                    content_terms(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)], &mut analyzer)
                        .iter()
                {
                    lengths[number] += weight;
                    let having = postings.entry(term.to_owned()).or_default();
                    match having.last_mut() {
                        Some((last, frequency)) if *last == number => *frequency += weight,
                        _ => having.push((number, weight)),
                    }
                }
            }
        }

        let count = tools.len() as f32;
        let average = lengths.iter().sum::<f32>() / count;
        let rarity =
            |having: usize| (1.0 + (count - having as f32 + 0.5) / (having as f32 + 0.5)).ln();
        for having in postings.values_mut() {
            let rarity = rarity(having.len());
            for (number, frequency) in having {
                *frequency *= rarity * (K1 + 1.0)
                    / (*frequency + K1 * (1.0 - B + B * lengths[*number] / average));
            }
        }
        for (term, named) in names {
            postings
                .entry(term)
                .or_default()
                .extend(named.iter().map(|&number| (number, IN_NAME * rarity(named.len()))));
        }
        Self { tools: tools.len(), postings }
    }

    /// One for each tool. A word counts once, however often the text has it.
    pub fn scores(&self, text: &str) -> Vec<f32> {
        let terms = content_terms(text, &mut Analyzer::default());
        let mut terms: Vec<&str> = terms.iter().collect();
        terms.sort_unstable();
        terms.dedup();
        let mut scores = vec![0.0; self.tools];
        for (number, score) in
            terms.into_iter().filter_map(|term| self.postings.get(term)).flatten()
        {
            scores[*number] += score;
        }
        scores
    }
}

fn content_terms(text: &str, analyzer: &mut Analyzer) -> terms::Terms {
    analyzer.terms(
        &terms::words(text).filter(|word| is_content_word(word)).collect::<Vec<_>>().join(" "),
    )
}

/// Their names, descriptions and allowed values.
fn parameters(schema: &Value) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flatten().flat_map(|(name, schema)| {
        let values = schema["enum"].as_array().into_iter().flatten().take(50);
        [name.as_str()]
            .into_iter()
            .chain(values.chain([&schema["description"]]).filter_map(Value::as_str))
    })
}
