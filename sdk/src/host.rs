//! What a plugin may ask of the host without any grant.

use serde::de::DeserializeOwned;

use crate::bindings::toolbay::plugin::host as raw;
pub use raw::{
    Audience, Context, Event, Level, current_context as context, emit, local_time, log, progress,
};

/// Reads the `settings` table of this plugin's configuration.
pub fn settings<T: DeserializeOwned>() -> crate::Result<T> {
    serde_json::from_str(&raw::settings())
        .map_err(|error| format!("The plugin's settings in config.toml are wrong: {error}").into())
}
