//! From a page's glyphs to its words.

use unicode_normalization::UnicodeNormalization;

use crate::extract::outcome::tidy;

/// After these, a hyphen ends a word of its own, as in "pre- and post-war".
const CONJUNCTIONS: [&str; 4] = ["and", "or", "und", "oder"];

/// A page's text as someone would type it into a search.
pub(super) fn as_typed(text: &str) -> String {
    let mut letters = String::with_capacity(text.len());
    let mut glyphs = text.chars().peekable();
    while let Some(glyph) = glyphs.next() {
        // TeX draws an accent, and then the letter under it.
        if let Some((accent, takers)) = combining(glyph, letters.ends_with(char::is_alphabetic))
            && let Some(letter) = glyphs.next_if(|next| takers.contains(next.to_ascii_lowercase()))
        {
            letters.extend([if letter == 'ı' { 'i' } else { letter }, accent]);
            continue;
        }
        match glyph {
            // Ligatures, Arabic letters by their position, and radicals that stand for ideographs.
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fdf}' => {
                letters.extend(glyph.nfkc());
            }
            _ => letters.push(glyph),
        }
    }
    let text = tidy(&letters.replace("\u{ad}\n", "-\n"));
    with_whole_words(&text).nfc().collect()
}

/// An accent's combining form, and the letters that take it. People also type `it´s`, and quote
/// code with a grave.
fn combining(accent: char, is_in_word: bool) -> Option<(char, &'static str)> {
    Some(match accent {
        '`' if is_in_word => ('\u{300}', "aeıou"),
        '´' => ('\u{301}', "aceınouyz"),
        'ˆ' => ('\u{302}', "aeıou"),
        '˜' => ('\u{303}', "ano"),
        '˘' => ('\u{306}', "ag"),
        '¨' => ('\u{308}', "aeıouy"),
        '˚' => ('\u{30a}', "au"),
        'ˇ' => ('\u{30c}', "cenrsz"),
        '¸' => ('\u{327}', "cst"),
        _ => return None,
    })
}

/// Moves the rest of a word that is split at a line's end up to its start.
fn with_whole_words(text: &str) -> String {
    let mut whole = String::with_capacity(text.len());
    for mut line in text.lines() {
        let (rest, after) = line.split_once(' ').unwrap_or((line, ""));
        let start =
            whole.strip_suffix(['-', '\u{2010}']).and_then(|it| it.rsplit([' ', '\n']).next());
        if let Some(start) = start
            && start.ends_with(char::is_alphabetic)
            && rest.starts_with(char::is_lowercase)
            && !CONJUNCTIONS.contains(&rest)
        {
            if !is_hyphen_meant(start, rest, text) {
                whole.pop();
            }
            whole += rest;
            line = after;
        }
        if !line.is_empty() {
            whole.extend([if whole.is_empty() { "" } else { "\n" }, line]);
        }
    }
    whole
}

/// As it is in an address, in a longer compound, and in a word that the page has with one elsewhere.
fn is_hyphen_meant(start: &str, rest: &str, page: &str) -> bool {
    let word = format!("{start}-{rest}");
    word.contains(['/', '@'])
        || word.matches('-').count() > 1
        || page.contains(word.trim_matches(|glyph: char| !glyph.is_alphabetic()))
}
