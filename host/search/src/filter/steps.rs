//! The steps of a message, and the words in it that say what is wanted.

use std::ops::Range;

use crate::rank::is_stop_word;
use crate::terms;

const MAX_STEPS: usize = 12;
/// Words that join two requests.
const JOINERS: &[&str] =
    &["and", "then", "also", "plus", "afterwards", "before", "after", "finally", "additionally"];
/// Words that ask, but say nothing of what for.
#[rustfmt::skip]
const COURTESIES: &[&str] = &[
    "about", "am", "any", "could", "d", "has", "have", "help", "just", "like", "ll", "m", "me", "my", "need", "our",
    "please", "s", "should", "so", "some", "t", "them", "there", "these", "they", "those", "us", "ve", "want",
    "will", "would", "you", "your",
];

/// A sentence or a clause.
pub(super) struct Step<'a> {
    pub text: &'a str,
    /// Where its content words are in the message.
    pub words: Vec<Range<usize>>,
}

pub(super) fn is_content_word(word: &str) -> bool {
    !is_stop_word(word)
        && !COURTESIES.iter().chain(JOINERS).any(|other| other.eq_ignore_ascii_case(word))
}

/// Whether a message gives commands, which stand each by itself. The clauses of a question or a
/// story explain each other.
pub(super) fn are_commands(message: &str) -> bool {
    let is_any =
        |word: &str, others: &[&str]| others.iter().any(|other| other.eq_ignore_ascii_case(word));
    let opening = terms::words(message).find(|word| !is_any(word, &["please", "first", "now"]));
    opening.is_some_and(is_content_word) && !message.contains('?')
        || terms::words(message).any(|word| is_any(word, &["then", "afterwards", "finally"]))
}

/// Past the most steps, the rest of the message is the last.
pub(super) fn of(message: &str) -> Vec<Step<'_>> {
    let mut steps: Vec<Vec<Range<usize>>> = Vec::new();
    let (mut end, mut is_new) = (0, true);
    for word in terms::words(message) {
        let start = word.as_ptr().addr() - message.as_ptr().addr();
        let gap = &message[end..start];
        // Not the dot in `main.rs`, or the comma in `1,000`.
        is_new |= gap.contains(['\n', ';', '。', '，', '&'])
            || gap.contains(['.', '?', '!', ',']) && gap.contains(' ');
        is_new |= JOINERS.iter().any(|joiner| joiner.eq_ignore_ascii_case(word));
        end = start + word.len();
        // The numbers of a list are no steps.
        if is_content_word(word) && !word.bytes().all(|byte| byte.is_ascii_digit()) {
            if std::mem::take(&mut is_new) && steps.len() < MAX_STEPS {
                steps.push(Vec::new());
            }
            steps.last_mut().into_iter().for_each(|step| step.push(start..end));
        }
    }
    let step = |words: Vec<Range<usize>>| {
        Some(Step { text: &message[words.first()?.start..words.last()?.end], words })
    };
    steps.into_iter().filter_map(step).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_at_sentences_lists_and_joining_words() {
        for (message, expected) in [
            ("Could you open src/main.rs for me?", "open src/main.rs"),
            ("Show the diff, commit it and then push. Thanks!", "Show the diff|commit|push|Thanks"),
            ("1. stash\n2. pull; please pop", "stash|pull|pop"),
            ("and", ""),
        ] {
            let steps: Vec<&str> = super::of(message).iter().map(|step| step.text).collect();
            assert_eq!(steps.join("|"), expected);
        }
    }
}
