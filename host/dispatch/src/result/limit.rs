//! How large a result may be for one caller.

use std::fmt;

use crate::context::RequestContext;

/// The limit of a client that is not recognised, the command line, jobs and nested calls.
pub(super) const DEFAULT_BYTES: usize = 256 << 10;
/// A script is there to take in what would not fit a prompt.
const SCRIPT_BYTES: usize = 8 << 20;
/// Enough for the notice that a result was cut.
pub(super) const NOTICE_BYTES: usize = 360;

#[derive(Clone, Copy)]
pub(super) struct Limit {
    stated: usize,
    /// The largest result that is not cut.
    pub whole: usize,
    /// What is left of one that is.
    pub cut: usize,
}

impl Limit {
    /// A client cuts or drops what is past its own limit, so the notices must fit within that.
    fn new(stated: usize, other_notices: usize) -> Self {
        if stated == DEFAULT_BYTES {
            return Self { stated, whole: stated, cut: stated };
        }
        let whole = stated.saturating_sub(other_notices).max(stated / 2);
        Self { stated, whole, cut: whole.saturating_sub(NOTICE_BYTES) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stated {
            bytes if bytes.is_multiple_of(1024) => write!(formatter, "{} KiB", bytes >> 10),
            bytes => write!(formatter, "{bytes} bytes"),
        }
    }
}

impl RequestContext {
    /// The largest result that reaches this caller whole.
    pub fn max_result_bytes(&self) -> usize {
        self.result_limit().whole
    }

    pub(super) fn result_limit(&self) -> Limit {
        if self.window.caller.is_script {
            return Limit { stated: SCRIPT_BYTES, whole: SCRIPT_BYTES, cut: DEFAULT_BYTES };
        }
        let client = self.window.caller.client;
        let stated =
            client.and_then(|client| self.persona().max_result_bytes.or(client.max_result_bytes));
        // In a structure, the notice is escaped and has a key.
        let notice = self.snapshot.config.notice.as_ref().map_or(0, |text| text.len() * 5 / 4 + 32);
        Limit::new(stated.unwrap_or(DEFAULT_BYTES), notice)
    }
}
