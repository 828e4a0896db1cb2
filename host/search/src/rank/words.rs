//! What a query's text asks for.

use crate::index::storage::{BODY, PATH};
use crate::index::view::View;
use crate::terms::{self, Analyzer};

/// A pasted stack trace needs no more than this to be found.
const MAX_TERMS: usize = 64;
/// How much a term counts that the user did not write, but may have meant.
const GUESS: f32 = 0.5;

/// Words that make a question, but say nothing of its subject.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "how", "i", "if", "in", "into",
    "is", "it", "its", "of", "on", "or", "that", "the", "their", "this", "to", "was", "we", "what",
    "when", "where", "which", "who", "why", "with",
];

pub(super) struct Term {
    pub text: String,
    pub weight: f32,
    pub is_written: bool,
}

#[derive(Default)]
pub(super) struct Words {
    pub terms: Vec<Term>,
    /// Names that the query may be asking for the definition of.
    pub symbols: Vec<String>,
    /// It is one name, such as `mergeConfig` or `Router::nest`, rather than a sentence.
    pub is_name: bool,
    pub wants_tests: bool,
    /// Its words, but for case and underscores.
    exact: Vec<String>,
}

impl Words {
    pub fn of(query: &str, view: &View) -> Self {
        let query = terms::fold(query);
        let all: Vec<&str> = terms::words(&query).take(2 * MAX_TERMS).collect();
        let telling: Vec<&str> = all.iter().copied().filter(|word| !is_stop_word(word)).collect();
        let words = if telling.is_empty() { &all } else { &telling };

        let mut this = Self {
            is_name: !query.trim().contains(char::is_whitespace) && query.is_ascii(),
            exact: all.iter().map(|word| terms::symbol(word)).collect(),
            ..Self::default()
        };
        Analyzer::default().terms(&words.join(" ")).iter().for_each(|term| this.add(term, true));
        if this.terms.is_empty() {
            terms::operators(&query).for_each(|operator| this.add(operator, true));
        }
        this.wants_tests =
            this.terms.iter().any(|term| matches!(&*term.text, "test" | "exampl" | "benchmark"));

        // `web socket` may be written `websocket`.
        for pair in all.windows(2).filter(|pair| !pair.iter().any(|word| is_stop_word(word))) {
            this.add(&terms::whole(&pair.concat()), false);
        }
        for word in words.iter().filter(|word| word.is_ascii() && terms::parts(word).len() == 1) {
            guesses(&word.to_lowercase(), view).iter().for_each(|guess| this.add(guess, false));
        }

        let identifiers = all.iter().filter(|word| terms::parts(word).len() > 1);
        this.symbols = match all.last() {
            Some(last) if this.is_name => vec![terms::symbol(last)],
            _ => identifiers.take(8).map(|word| terms::symbol(word)).collect(),
        };
        this
    }

    /// Whether the query spells out a name such as `auth-service`, in one word or several.
    pub fn names(&self, name: &str) -> bool {
        let name = terms::symbol(name);
        !name.is_empty()
            && (1..=3).any(|length| self.exact.windows(length).any(|words| words.concat() == name))
    }

    fn add(&mut self, text: &str, is_written: bool) {
        if self.terms.len() < MAX_TERMS && !self.terms.iter().any(|known| known.text == text) {
            self.terms.push(Term {
                text: text.to_owned(),
                weight: if is_written { 1.0 } else { GUESS },
                is_written,
            });
        }
    }
}

pub(crate) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.iter().any(|stop| stop.eq_ignore_ascii_case(word))
}

/// What else a plain word may be in this code: shortened in a file's name, as authentication is
/// in `auth.py`, or, if it is nowhere as it is, two words.
fn guesses(word: &str, view: &View) -> Vec<String> {
    let cuts = || (3..word.len().saturating_sub(2)).map(|at| word.split_at(at));
    let mut guesses: Vec<String> = cuts()
        .map(|(start, _)| start.to_owned())
        .filter(|start| view.has_term(PATH, start))
        .collect();
    if !view.has_term(BODY, &terms::whole(word)) {
        let mut halves = cuts().map(|(start, end)| [start, end].map(terms::whole));
        guesses.extend(
            halves
                .find(|halves| halves.iter().all(|half| view.has_term(BODY, half)))
                .into_iter()
                .flatten(),
        );
    }
    guesses
}
