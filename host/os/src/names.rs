//! Comparing names as the most lenient file system would.
//!
//! APFS and NTFS ignore letter case in all of Unicode, APFS also how an accent is encoded, and HFS+
//! some invisible characters. Linux can mount all three. So a rule that withholds a file compares
//! folded names on every system. A rule that grants one compares exact names.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// The one spelling of all the names that some file system takes for this one.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        let is_folded = !name.bytes().any(|byte| byte.is_ascii_uppercase());
        return if is_folded { name.into() } else { name.to_ascii_lowercase().into() };
    }
    let letters = name.chars().filter(|&letter| !is_ignored_by_hfs(letter)).nfd();
    // Through upper case, so that `ſ` becomes `s` and `ß` becomes `ss`.
    let upper = letters.flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    upper.flat_map(char::to_lowercase).nfc().collect()
}

fn is_ignored_by_hfs(letter: char) -> bool {
    matches!(u32::from(letter), 0x200c..=0x200f | 0x202a..=0x202e | 0x206a..=0x206f | 0xfeff)
}

/// Whether some file system takes two names for the same.
pub fn is_same_name(one: impl AsRef<OsStr>, other: impl AsRef<OsStr>) -> bool {
    let (one, other) = (one.as_ref(), other.as_ref());
    one.eq_ignore_ascii_case(other)
        || !(one.is_ascii() && other.is_ascii())
            && one.to_str().zip(other.to_str()).is_some_and(|(one, other)| fold(one) == fold(other))
}

/// Like `Path::strip_prefix`, by [`is_same_name`].
pub fn strip_folded_prefix<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let mut names = path.iter();
    let mut wanted = folder.iter();
    let is_under = wanted.all(|wanted| names.next().is_some_and(|name| is_same_name(name, wanted)));
    is_under.then_some(names.as_path())
}

/// Like `Path::starts_with` for several folders, by [`is_same_name`].
pub fn is_under_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| strip_folded_prefix(path, folder).is_some())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_are_the_same_in_any_case_and_encoding() {
        for (one, other, is_same) in [
            (".git", ".GIT", true),
            ("Schlüssel", "SCHLU\u{308}SSEL", true),
            ("straße", "STRASSE", true),
            (".ssh", ".\u{17f}\u{17f}h", true),
            ("a.key", "a.\u{212a}ey", true),
            ("config", "con\u{fb01}g", true),
            ("ΟΔΟΣ", "οδος", true),
            (".git", ".g\u{200c}it", true),
            ("한", "\u{1112}\u{1161}\u{11ab}", true),
            ("cafe", "café", false),
            (".git", ".git ", false),
        ] {
            assert_eq!(is_same_name(one, other), is_same, "{one} and {other}");
        }
    }

    #[test]
    fn a_prefix_is_whole_names() {
        let rest = |path| strip_folded_prefix(Path::new(path), "/src/Café".as_ref());
        assert_eq!(rest("/SRC/cafe\u{301}/A/b"), Some(Path::new("A/b")));
        assert_eq!([rest("/src/Cafés/a"), rest("/src")], [None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_case_or_normal_form_of_a_name_is_another_name(name in "\\PC{1,12}") {
            let spellings: [String; 4] =
                [name.to_uppercase(), name.to_lowercase(), name.nfd().collect(), name.nfc().collect()];
            for spelling in spellings {
                prop_assert!(is_same_name(&name, &spelling), "{spelling:?}");
            }
        }
    }
}
