//! Hebrew and Arabic, which a PDF draws from the left like any other text.

use std::collections::{HashMap, HashSet};

use pdf_oxide::layout::{TextChar, TextSpan};
use unicode_normalization::char::is_combining_mark;

/// Takes a line's spans from left to right. It is read in the direction of most of its letters, and
/// each run of the others in theirs.
pub(super) fn order_line(spans: &mut [TextSpan]) {
    if !spans.iter().any(has_right_to_left) {
        return;
    }
    let letters = || spans.iter().flat_map(|span| span.text.chars()).filter(|c| c.is_alphabetic());
    let is_leftward = 2 * letters().filter(|c| is_right_to_left(*c)).count() >= letters().count();
    if is_leftward {
        spans.reverse();
    }
    let has_words = |span: &TextSpan| span.text.contains(char::is_alphanumeric);
    let is_usual = |span: &TextSpan| has_words(span) && has_right_to_left(span) == is_leftward;
    spans.split_mut(is_usual).for_each(|run| reverse_between(run, has_words));
}

/// Puts the letters of each span in the order in which they are read. Takes the page's glyphs line
/// by line, from left to right.
pub(super) fn order_letters(page: &mut [TextSpan], glyphs: &[TextChar]) {
    let lines = glyphs.chunk_by(|a, b| a.bbox.y == b.bbox.y);
    let drawn: String =
        lines.flat_map(|line| line.iter().map(|glyph| glyph.char).chain(['\n'])).collect();
    spell_forwards(page, &drawn);
    // The glyphs of a tilted line do not follow one another in `drawn`.
    if glyphs.iter().all(|glyph| glyph.rotation_degrees == 0.0 || !is_right_to_left(glyph.char)) {
        mend_kerned_words(page, &drawn);
    }
}

/// The library turns some spans around, and leaves others as they are drawn. So a span that agrees
/// with `drawn` is still backwards.
fn spell_forwards(page: &mut [TextSpan], drawn: &str) {
    let drawn: HashSet<[char; 3]> = trigrams(drawn).into_iter().collect();
    let vote = |[a, b, c]: [char; 3]| {
        i32::from(drawn.contains(&[a, b, c])) - i32::from(drawn.contains(&[c, b, a]))
    };
    let votes = page.iter().map(|span| trigrams(&span.text).into_iter().map(vote).sum());
    let votes: Vec<i32> = votes.collect();
    let is_arabic =
        |span: &TextSpan| span.text.contains(|glyph| ('\u{600}'..='\u{6ff}').contains(&glyph));
    let mut by_script = [0, 0];
    page.iter().zip(&votes).for_each(|(span, own)| by_script[usize::from(is_arabic(span))] += own);
    for (span, own) in page.iter_mut().zip(votes) {
        // Chromium gives Arabic as replacement text, which is never turned and is not in `drawn`.
        let evidence = (own, by_script[usize::from(is_arabic(span))], is_arabic(span));
        if has_right_to_left(span) && evidence > (0, 0, false) {
            span.text = reversed(&span.text);
            span.char_widths.reverse();
        }
    }
}

/// Chromium draws a kerned word in pieces, and the library turns each around but joins them from the
/// left. So a Hebrew word that is drawn nowhere gives way to the one that is drawn with its letters.
fn mend_kerned_words(page: &mut [TextSpan], drawn: &str) {
    let ends_word = |glyph: char| !('\u{5d0}'..='\u{5ea}').contains(&glyph);
    let forwards: String = drawn.chars().rev().collect();
    let mut anagrams: HashMap<Vec<char>, HashSet<&str>> = HashMap::new();
    for word in forwards.split(ends_word) {
        anagrams.entry(sorted_letters(word)).or_default().insert(word);
    }
    let mended = |word: &str| {
        let spellings = anagrams.get(&sorted_letters(word)).filter(|found| found.len() == 1)?;
        spellings.iter().copied().find(|spelling| *spelling != word && !forwards.contains(word))
    };
    // Vowel points cut a word into bits so short that many have an anagram.
    for span in page.iter_mut().filter(|span| !span.text.contains(is_combining_mark)) {
        let pieces = span.text.split_inclusive(ends_word).flat_map(|piece| {
            let word = piece.trim_end_matches(ends_word);
            [mended(word).unwrap_or(word), &piece[word.len()..]]
        });
        span.text = pieces.collect();
    }
}

fn sorted_letters(word: &str) -> Vec<char> {
    let mut letters = Vec::from_iter(word.chars());
    letters.sort_unstable();
    letters
}

fn trigrams(text: &str) -> Vec<[char; 3]> {
    let letters = Vec::from_iter(text.chars().filter(|glyph| is_right_to_left(*glyph)));
    letters.array_windows().copied().collect()
}

/// Numbers and Latin words keep their order.
fn reversed(text: &str) -> String {
    let mut glyphs = Vec::from_iter(text.chars().rev());
    let is_fixed =
        |glyph: &char| glyph.is_numeric() || glyph.is_alphabetic() && !is_right_to_left(*glyph);
    for run in glyphs.split_mut(|glyph| is_right_to_left(*glyph) && !glyph.is_numeric()) {
        reverse_between(run, is_fixed);
    }
    glyphs.into_iter().collect()
}

/// From its first word to its last, so that the spaces and punctuation around them stay.
fn reverse_between<T>(run: &mut [T], is_word: impl Fn(&T) -> bool) {
    if let Some((first, last)) = run.iter().position(&is_word).zip(run.iter().rposition(&is_word)) {
        run[first..=last].reverse();
    }
}

pub(super) fn has_right_to_left(span: &TextSpan) -> bool {
    span.text.contains(|glyph: char| is_right_to_left(glyph) && glyph.is_alphabetic())
}

fn is_right_to_left(glyph: char) -> bool {
    matches!(glyph, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}
