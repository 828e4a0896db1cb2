//! Writing the audit log in batches, and reading it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use toolbay_os::blocking;
use toolbay_policy::{Places, Route};
use toolbay_store::LogFile;

use crate::audit::record::Record;
use crate::outcome::{Decision, Outcome};
use crate::stats::Counters;

const FILE_BYTES: u64 = 8 << 20;
/// How long records gather before they are written. A crash loses at most these.
const BATCH: Duration = Duration::from_millis(100);

/// The stored records, oldest first. A line that a crash tore is passed over.
pub fn read(places: &Places) -> io::Result<Vec<Record>> {
    read_last(places, u64::MAX)
}

/// The same, from so many bytes at the log's end.
pub fn read_last(places: &Places, mut bytes: u64) -> io::Result<Vec<Record>> {
    let mut records = Vec::new();
    for path in log_file(places).files().iter().rev().filter(|file| file.exists()) {
        let (mut file, mut lines) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
        bytes = bytes.saturating_sub(file.read_to_end(&mut lines)? as u64);
        records.splice(
            ..0,
            lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()),
        );
    }
    Ok(records)
}

fn log_file(places: &Places) -> LogFile {
    LogFile::new(places.state.join("audit.jsonl"), FILE_BYTES)
}

pub(crate) struct Audit {
    waiting: Mutex<Vec<Record>>,
    file: Mutex<LogFile>,
    counters: Arc<Counters>,
}

/// The record of a call in progress. It is written when it is dropped, so that a cancelled call has
/// one too.
pub(crate) struct Entry {
    audit: Arc<Audit>,
    started: Instant,
    pub record: Record,
}

impl Audit {
    pub fn new(places: &Places, counters: Arc<Counters>) -> Arc<Self> {
        Arc::new(Self { waiting: Mutex::default(), file: Mutex::new(log_file(places)), counters })
    }

    pub fn begin(self: &Arc<Self>, workspace: String) -> Entry {
        let record = Record {
            version: 1,
            time: Timestamp::now(),
            workspace,
            persona: String::new(),
            tool: String::new(),
            module: None,
            digest: None,
            route: Route::Direct,
            decision: Decision::Allowed,
            outcome: Outcome::Cancelled,
            duration_us: 0,
        };
        Entry { audit: self.clone(), started: Instant::now(), record }
    }

    pub fn flush(&self) {
        let mut file = self.file.lock();
        let records = std::mem::take(&mut *self.waiting.lock());
        self.counters.count_calls(&records);
        let lines = records.iter().filter_map(|record| serde_json::to_string(record).ok());
        let text: String = lines.map(|line| line + "\n").collect();
        if let Err(error) = file.write_all(text.as_bytes()) {
            tracing::error!("{} audit records are lost: {error}", records.len());
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.record.duration_us = self.started.elapsed().as_micros() as u64;
        let mut waiting = self.audit.waiting.lock();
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
