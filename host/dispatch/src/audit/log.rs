//! Writing the audit log in batches, and reading it.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use toolbay_os::blocking;
use toolbay_policy::{Places, Route};
use toolbay_store::LogFile;

use crate::audit::changes;
use crate::audit::record::Record;
use crate::outcome::{Decision, Outcome};
use crate::stats::Counters;

const FILE_BYTES: u64 = 8 << 20;
/// How long records gather before they are written. A crash loses at most these.
const BATCH: Duration = Duration::from_millis(100);
/// How many records are kept in memory while they cannot be written. Later ones are lost.
const MAX_WAITING: usize = 20_000;

/// The stored records, oldest first. A line that a crash tore is passed over.
pub fn read(places: &Places) -> io::Result<Vec<Record>> {
    read_last(places, u64::MAX)
}

/// The same, from so many bytes at the log's end.
pub fn read_last(places: &Places, bytes: u64) -> io::Result<Vec<Record>> {
    log_file(places).read_json_lines(bytes)
}

/// The latest refusals, oldest first, however many calls have come after them.
pub fn read_refusals(places: &Places, most: usize) -> io::Result<Vec<Record>> {
    log_file(places).find_last(most, r#""decision":"refused""#)
}

fn log_file(places: &Places) -> LogFile {
    LogFile::new(places.state.join("audit.jsonl"), FILE_BYTES)
}

pub(crate) struct Audit {
    waiting: Mutex<Vec<Record>>,
    file: LogFile,
    /// Others write it, and this only reports whether they can.
    changes: LogFile,
    /// Held while the file is written.
    backlog: Mutex<Backlog>,
    /// How many records there was no room for, since the daemon started.
    lost: AtomicUsize,
    calls_ended: AtomicUsize,
    counters: Arc<Counters>,
}

/// The records that could not be written, and are tried again.
#[derive(Default)]
struct Backlog {
    lines: String,
    count: usize,
    cause: Option<io::Error>,
}

/// The record of a call in progress. It is written when it is dropped, so that a cancelled call has
/// one too.
pub(crate) struct Entry {
    audit: Arc<Audit>,
    started: Instant,
    pub record: Record,
    /// If not, nothing is written.
    pub is_wanted: bool,
}

impl Audit {
    pub fn new(places: &Places, counters: Arc<Counters>) -> Arc<Self> {
        Arc::new(Self {
            waiting: Mutex::default(),
            file: log_file(places),
            changes: changes::log_file(places),
            backlog: Mutex::default(),
            lost: AtomicUsize::new(0),
            calls_ended: AtomicUsize::new(0),
            counters,
        })
    }

    pub fn begin(self: &Arc<Self>, workspace: String) -> Entry {
        let record = Record {
            version: Record::VERSION,
            time: Timestamp::now(),
            workspace,
            persona: String::new(),
            tool: String::new(),
            module: None,
            digest: None,
            route: Route::Direct,
            decision: Decision::Allowed,
            outcome: Outcome::Cancelled,
            confirmation: None,
            duration_us: 0,
        };
        Entry { audit: self.clone(), started: Instant::now(), record, is_wanted: true }
    }

    /// How many calls have ended since the daemon started, cancelled ones included.
    pub fn calls_ended(&self) -> usize {
        self.calls_ended.load(Ordering::Relaxed)
    }

    /// This blocks.
    pub fn flush(&self) {
        let backlog = &mut *self.backlog.lock();
        let mut records = std::mem::take(&mut *self.waiting.lock());
        self.counters.count_calls(&records);
        let excess = (backlog.count + records.len()).saturating_sub(MAX_WAITING);
        records.truncate(records.len() - excess);
        self.lost.fetch_add(excess, Ordering::Relaxed);

        let lines = records.iter().filter_map(|record| serde_json::to_string(record).ok());
        backlog.lines.extend(lines.map(|line| line + "\n"));
        backlog.count += records.len();
        match self.file.clone().write_all(backlog.lines.as_bytes()) {
            Ok(()) => *backlog = Backlog::default(),
            Err(error) => {
                if backlog.cause.is_none() {
                    tracing::error!("the audit log cannot be written: {error}");
                }
                backlog.cause = Some(error);
            }
        }
    }

    /// Writes the records that could not be written before. This blocks.
    pub fn retry(&self) {
        if self.backlog.lock().cause.is_some() {
            self.flush();
        }
    }

    /// Says so if the log cannot be written now, or has lost records. This blocks.
    pub fn warnings(&self) -> Vec<String> {
        self.retry();
        let failed = self.backlog.lock().cause.as_ref().map(ToString::to_string);
        let cause = failed.or_else(|| self.file.open().err().map(|error| error.to_string()));
        let [_, path] = self.file.files();
        let unwritable = cause.map(|cause| {
            format!(
                "The audit log {} cannot be written: {cause}. Calls go on, and up to {MAX_WAITING} \
                 records are kept in memory until it can. Free some space, or correct the file.",
                path.display()
            )
        });
        let lost = Some(self.lost.load(Ordering::Relaxed)).filter(|lost| *lost > 0).map(|lost| {
            format!("The audit log has lost {lost} records since the daemon started, while it could not be written.")
        });
        let [_, path] = self.changes.files();
        // Where neither can be written, the cause is most likely one.
        let of_changes = self.changes.open().err().filter(|_| unwritable.is_none()).map(|cause| {
            format!(
                "The audit log {} cannot be written: {cause}. Correct the file.",
                path.display()
            )
        });
        unwritable.into_iter().chain(of_changes).chain(lost).collect()
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.record.duration_us = self.started.elapsed().as_micros() as u64;
        self.audit.calls_ended.fetch_add(1, Ordering::Relaxed);
        if !self.is_wanted {
            return;
        }
        let mut waiting = self.audit.waiting.lock();
        if waiting.len() == MAX_WAITING {
            self.audit.lost.fetch_add(1, Ordering::Relaxed);
            return;
        }
        waiting.push(self.record.clone());
        if waiting.len() == 1 {
            let audit = self.audit.clone();
            tokio::spawn(async move {
                tokio::time::sleep(BATCH).await;
                blocking(move || audit.flush()).await;
            });
        }
    }
}
