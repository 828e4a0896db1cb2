//! The environment of the window that a call comes from, never that of whichever window started the daemon.

use std::ffi::OsString;
use std::sync::Arc;

use jiff::tz::TimeZone;

use crate::system::IS_WINDOWS;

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

/// What any program needs in order to run on this system, besides `PATH` and its home.
#[rustfmt::skip]
pub const SYSTEM_VARIABLES: &[&str] = if IS_WINDOWS {
    &[
        "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT",
        "PROCESSOR_ARCHITECTURE", "PROGRAMDATA", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP",
        "TMP", "USERNAME", "USERPROFILE", "WINDIR",
    ]
} else {
    &[]
};

/// The variable that names the user's home folder.
pub const HOME_VARIABLE: &str = if IS_WINDOWS { "USERPROFILE" } else { "HOME" };

/// This process's variables, without the network variables that are empty. Gemini CLI passes those
/// for the ones that are not set, and libraries would take them for a proxy or a certificate file.
///
/// Windows ignores the case of a name, and has `Path` for `PATH`. There, all are in upper case.
pub fn own_environment() -> impl Iterator<Item = (OsString, OsString)> {
    let upper = |name: OsString| if IS_WINDOWS { name.to_ascii_uppercase() } else { name };
    std::env::vars_os().map(move |(name, value)| (upper(name), value)).filter(|(name, value)| {
        !value.is_empty() || NETWORK_VARIABLES.iter().all(|known| name != known)
    })
}

/// Those of this process's variables that have these names, and the [`SYSTEM_VARIABLES`].
pub fn own_variables(names: &[&str]) -> impl Iterator<Item = (OsString, OsString)> {
    own_environment().filter(|(name, _)| names.iter().chain(SYSTEM_VARIABLES).any(|it| name == it))
}

/// A variable that is set, and not to nothing.
pub fn variable<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    let is_named = |key: &OsString| key == name || IS_WINDOWS && key.eq_ignore_ascii_case(name);
    let value = environment.iter().find(|(key, _)| is_named(key))?.1.to_str()?.trim();
    Some(value).filter(|value| !value.is_empty())
}

/// The zone that a window's `TZ` names, or else the system's.
pub fn time_zone(environment: &Environment) -> TimeZone {
    let named = variable(environment, "TZ").map(|name| name.trim_start_matches(':'));
    // It may be the path of a zone's file.
    let named = named.map(|name| name.rsplit_once("zoneinfo/").map_or(name, |(_, zone)| zone));
    named
        .and_then(|name| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok())
        .unwrap_or_else(TimeZone::system)
}
