//! What one instance of a server prints, and what toolbay has to say about it.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use toolbay_os::blocking;
use toolbay_store::LogFile;

use crate::error::{Cause, ServerError};
use crate::leaky_bucket::LeakyBucket;
use crate::secrets::Secrets;

const MAX_LINE_BYTES: usize = 500;
/// How many lines an error quotes.
const LAST_LINES: usize = 12;
/// How long lines gather before they are written, and how many bytes of them. The rest is dropped.
const BATCH: Duration = Duration::from_millis(100);
const MAX_BATCH_BYTES: usize = 64 << 10;

pub(crate) struct Log {
    pub server: String,
    pub secrets: Arc<Secrets>,
    workspace: String,
    file: LogFile,
    lines: Mutex<Lines>,
}

#[derive(Default)]
struct Lines {
    last: VecDeque<String>,
    /// Whether `last` ends with why toolbay has stopped the server, and so takes no more.
    is_concluded: bool,
    unwritten: String,
    refusals: usize,
    last_refusal: String,
}

impl Log {
    pub fn new(server: &str, workspace: String, file: LogFile, secrets: Arc<Secrets>) -> Arc<Self> {
        Arc::new(Self { server: server.into(), secrets, workspace, file, lines: Mutex::default() })
    }

    pub fn add(self: &Arc<Self>, line: &str) {
        let mut line = line.trim_end().to_owned();
        self.secrets.conceal(&mut line);
        line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
        if line.is_empty() {
            return;
        }
        let line = line.replace(char::is_control, " ");
        let mut lines = self.lines.lock();
        if lines.unwritten.is_empty() {
            let log = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(BATCH).await;
                blocking(move || log.flush()).await;
            });
        }
        if lines.unwritten.len() < MAX_BATCH_BYTES {
            lines.unwritten += &format!("{:.0} {} {line}\n", Timestamp::now(), self.workspace);
        }
        if lines.is_concluded {
            return;
        }
        if lines.last.len() == LAST_LINES {
            lines.last.pop_front();
        }
        lines.last.push_back(line);
    }

    /// Says why the server is stopped. Errors quote no later line, since its complaints about the
    /// closed pipe would push this one out.
    pub fn conclude(self: &Arc<Self>, reason: &str) {
        self.add(reason);
        self.lines.lock().is_concluded = true;
    }

    /// Says what the confinement has withheld, which the server may report only as a failure.
    pub fn add_refusal(self: &Arc<Self>, refusal: &str) {
        self.add(&format!("toolbay: {refusal}"));
        let mut lines = self.lines.lock();
        lines.refusals += 1;
        lines.last_refusal = refusal.chars().take(MAX_LINE_BYTES).collect();
    }

    pub fn refusals(&self) -> usize {
        self.lines.lock().refusals
    }

    /// The last refusal, if there have been more than so many.
    pub fn refusal_after(&self, count: usize) -> Option<String> {
        let lines = self.lines.lock();
        (lines.refusals > count).then(|| lines.last_refusal.clone())
    }

    /// Adds a stream's lines until it ends.
    pub async fn follow(self: Arc<Self>, stream: impl AsyncRead + Unpin) {
        let (mut reader, mut bucket, mut line) =
            (BufReader::new(stream), LeakyBucket::new(), Vec::new());
        while let Ok(1..) = (&mut reader).take(64 << 10).read_until(b'\n', &mut line).await {
            self.add(&String::from_utf8_lossy(&line));
            bucket.count(std::mem::take(&mut line).len());
            bucket.wait().await;
        }
    }

    pub fn error(&self, mut cause: Cause) -> ServerError {
        if let Cause::Rejected(text) | Cause::Unreachable(text) | Cause::Unusable(text) = &mut cause
        {
            self.secrets.conceal(text);
        }
        // The server has said itself what is wrong, or nothing is.
        let last_lines = match cause {
            Cause::Rejected(_) | Cause::Withheld(_) => Vec::new(),
            _ => self.lines.lock().last.iter().cloned().collect(),
        };
        ServerError { server: self.server.clone(), cause, last_lines }
    }

    fn flush(&self) {
        let unwritten = std::mem::take(&mut self.lines.lock().unwritten);
        // A log that cannot be written must not fail a call, and errors still quote the last lines.
        let _ = self.file.clone().write_all(unwritten.as_bytes());
    }
}

impl Drop for Log {
    /// Lines are left only when the daemon stops before their batch is due.
    fn drop(&mut self) {
        self.flush();
    }
}
