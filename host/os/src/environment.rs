//! The environment of the window that a call comes from, never that of whichever window started the daemon.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use jiff::tz::TimeZone;

/// A window's variables. Guests never see them.
pub type Environment = Arc<[(OsString, OsString)]>;

/// What reaching a remote host depends on: the SSH agent, the proxies and the trusted certificates.
pub const NETWORK_VARIABLES: [&str; 11] = [
    "SSH_AUTH_SOCK",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// This process's variables, without the network variables that are empty. Gemini CLI passes those
/// for the ones that are not set, and libraries would take them for a proxy or a certificate file.
pub fn own_environment() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, value)| {
        !value.is_empty() || NETWORK_VARIABLES.iter().all(|known| name != known)
    })
}

/// A variable that is set, and not to nothing.
pub fn variable<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    let value = environment.iter().find(|(key, _)| key == OsStr::new(name))?.1.to_str()?.trim();
    Some(value).filter(|value| !value.is_empty())
}

/// The zone that a window's `TZ` names, or else the system's.
pub fn time_zone(environment: &Environment) -> TimeZone {
    let named = variable(environment, "TZ").map(|name| name.trim_start_matches(':'));
    named
        .and_then(|name| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok())
        .unwrap_or_else(TimeZone::system)
}
