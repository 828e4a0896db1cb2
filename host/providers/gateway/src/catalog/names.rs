//! The names under which a server's tools and prompts are listed.

use heck::ToSnakeCase;
use toolbay_policy::{digest, tool_prefix};

/// What every client accepts.
const MAX_BYTES: usize = 40;
const SUFFIX_BYTES: usize = 6;

/// At most 40 of `a-z`, `0-9` and `_`. One that would be longer, or is taken, ends in a hash.
pub(super) fn portable(server: &str, own: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let words = own.replace(|c: char| !c.is_ascii(), "_").to_snake_case();
    let plain = format!("{}_{words}", tool_prefix(server));
    if plain.len() <= MAX_BYTES && !words.is_empty() && !is_taken(&plain) {
        return plain;
    }
    let stem = plain[..plain.len().min(MAX_BYTES - SUFFIX_BYTES - 1)].trim_end_matches('_');
    let mut hash = digest(own);
    loop {
        let name = format!("{stem}_{}", &hash[..SUFFIX_BYTES]);
        if !is_taken(&name) {
            return name;
        }
        hash = digest(hash);
    }
}

/// Whether a tool's own name needs no change. Such a tool has the first claim to that name.
pub(super) fn is_portable(own: &str) -> bool {
    own.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_one_that_every_client_accepts() {
        for (own, expected) in [
            ("get-issue", "my_tracker_get_issue"),
            ("getHTTPStatus", "my_tracker_get_http_status"),
            ("PDF&URL.Tool", "my_tracker_pdf_url_tool"),
            ("検索", "my_tracker_"),
            ("taken", "my_tracker_taken_"),
            (&"very_".repeat(20), "my_tracker_very_very_very_very_ve_"),
        ] {
            let name = portable("My-Tracker", own, |name| name == "my_tracker_taken");
            let hash = if expected.ends_with('_') { &digest(own)[..SUFFIX_BYTES] } else { "" };
            assert_eq!(name, format!("{expected}{hash}"));
            assert!(name.len() <= MAX_BYTES && is_portable(&name));
        }
    }
}
