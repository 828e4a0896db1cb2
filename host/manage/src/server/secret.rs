//! Telling the secrets in an IDE's settings from other values.

use std::path::Path;

use heck::ToSnakeCase;
use toolbay_provider_gateway::WORKSPACE_FOLDER;
use url::Url;

/// In the name of a variable, a header or an option.
const WORDS: [&str; 7] = ["key", "pass", "pwd", "pat", "auth", "dsn", "authorization"];
/// These also count at the end of a word, as in `PGPASSWORD`.
const ENDINGS: [&str; 9] = [
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "cookie",
];

/// `label` is the name that the value has, or the option before it.
pub(super) fn is_secret(label: &str, text: &str) -> bool {
    if text.trim().is_empty() || is_path(text) {
        return false;
    }
    // As in `X-Api-Key: …`, `?api_key=…` or `Server=a;Password=…`.
    let names_secret = |part: &str| {
        part.split_once(['=', ':'])
            .is_some_and(|(name, rest)| is_secret_name(name) && !rest.is_empty() && !is_path(rest))
    };
    is_secret_name(label)
        || text.split([';', ',', '?', '&']).any(names_secret)
        || Url::parse(text).is_ok_and(|url| has_secret_part(&url))
        || text.contains("Bearer ")
        || looks_random(text)
}

/// Some services give each user a path with a token in it.
fn has_secret_part(url: &Url) -> bool {
    let is_web = url.scheme().starts_with("http");
    url.password().is_some() || is_web && url.path().split('/').any(looks_random)
}

fn is_secret_name(name: &str) -> bool {
    let is_secret_word =
        |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    name.to_snake_case().split('_').any(is_secret_word)
}

/// A key in Base64 may start with a slash too.
fn is_path(text: &str) -> bool {
    let top = text.strip_prefix('/').and_then(|rest| rest.split('/').next());
    text.starts_with("~/")
        || top.is_none() && Path::new(text).is_absolute()
        || text.contains(WORKSPACE_FOLDER)
        || top.is_some_and(|top| Path::new("/").join(top).exists())
}

fn looks_random(text: &str) -> bool {
    let is_mixed = |word: &str| {
        word.len() >= 20 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
    };
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
        && text.split(['_', '-']).any(is_mixed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_its_name_or_its_form() {
        for (label, text, expected) in [
            ("PGPASSWORD", "a", true),
            ("DB_PASS", "a", true),
            ("AWS_SECRET", "/wJalr+K7M", true),
            ("--header", "X-API-Key: a", true),
            ("CONNECTION", "Server=a;Password=b", true),
            ("url", "https://example.com/mcp?tavilyApiKey=a", true),
            ("url", "https://example.com/s/a1b2c3d4e5f6g7h8i9j0k1/mcp", true),
            ("HEADERS", "X-Team=a,X-Api-Key=b", true),
            ("argument", "ghp_a1b2c3d4e5f6g7h8i9j0k1", true),
            ("url", "https://auth.example.com:8443/mcp?team=a", false),
            ("KEY_FILE", "/etc/key.json", false),
            ("MAX_TOKENS", "5", false),
            ("argument", "@scope/server-memory", false),
        ] {
            assert_eq!(is_secret(label, text), expected, "{label} {text}");
        }
    }
}
