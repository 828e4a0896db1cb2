//! The environment of the window that a call comes from, never that of whichever window started the daemon.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use jiff::tz::TimeZone;

/// A window's variables. Guests never see them.
pub type Environment = Arc<[(OsString, OsString)]>;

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
