//! A local log of background work, for finding out why a capsule is as it is. It holds no file's text.

use std::io::Write;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use toolbay_policy::Places;

use crate::log_file::LogFile;

const MAX_BYTES: u64 = 1 << 20;

/// The telemetry log of one home.
pub struct Telemetry(Mutex<LogFile>);

impl Telemetry {
    /// Opens no file yet.
    pub fn new(places: &Places) -> Self {
        Self(Mutex::new(LogFile::new(places.cache.join("telemetry.log"), MAX_BYTES)))
    }

    /// Appends one line, with the members of the object `details`.
    pub fn record(&self, event: &str, workspace: &str, details: Value) {
        let mut line = json!({ "version": 1, "time": Timestamp::now(), "event": event, "workspace": workspace });
        for (key, value) in details.as_object().into_iter().flatten() {
            line[key] = value.clone();
        }
        if let Err(error) = self.0.lock().write_all(format!("{line}\n").as_bytes()) {
            tracing::debug!("cannot write the telemetry log: {error}");
        }
    }
}
