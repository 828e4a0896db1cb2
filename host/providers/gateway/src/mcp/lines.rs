//! MCP on a process's stdio. Unlike rmcp's own transport, it keeps the junk for the log, and bounds
//! what it parses.

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;
use toolbay_os::blocking;
use toolbay_types::message::{MAX_LINE_BYTES, MAX_VALUES, has_too_many_values};

use crate::leaky_bucket::LeakyBucket;
use crate::log::Log;

/// A longer line is parsed on a thread that may block.
const MAX_QUICK_BYTES: usize = 256 << 10;

pub(crate) struct LineTransport<Reader, Writer> {
    reader: BufReader<Reader>,
    writer: Arc<Mutex<Writer>>,
    /// `receive` may be dropped at any wait, so all that it has read is kept here.
    line: Vec<u8>,
    parsing: Option<tokio::task::JoinHandle<Parsed>>,
    line_bytes: usize,
    bucket: LeakyBucket,
    log: Arc<Log>,
}

/// A message, or else the line.
type Parsed = Result<Box<ServerJsonRpcMessage>, Vec<u8>>;

fn parse(line: Vec<u8>) -> Parsed {
    let text = String::from_utf8_lossy(&line);
    let parsed = serde_json::from_str(&well_formed(text.trim_start_matches('\u{feff}')));
    parsed.map_err(|_| line)
}

/// Node.js writes half of a surrogate pair wherever a server has cut a text through an emoji.
fn well_formed(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\\\|(?i:\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    ESCAPE.replace_all(json, |found: &Captures<'_>| match found.get(1) {
        Some(_half) => char::REPLACEMENT_CHARACTER.into(),
        None => found[0].to_owned(),
    })
}

impl<Reader: AsyncRead + Unpin, Writer> LineTransport<Reader, Writer> {
    pub fn new(reader: Reader, writer: Writer, log: Arc<Log>) -> Self {
        let (reader, writer) = (BufReader::new(reader), Mutex::new(writer).into());
        Self {
            reader,
            writer,
            line: Vec::new(),
            parsing: None,
            line_bytes: 0,
            bucket: LeakyBucket::new(),
            log,
        }
    }

    async fn next_line(&mut self) -> Option<Parsed> {
        if self.parsing.is_none() {
            let room = (MAX_LINE_BYTES + 1).saturating_sub(self.line.len()) as u64;
            (&mut self.reader).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
            if line.len() > MAX_LINE_BYTES || has_too_many_values(&line) {
                let mib = MAX_LINE_BYTES >> 20;
                self.log.conclude(&format!(
                    "toolbay: The server is stopped, for a message of more than {mib} MiB or \
                     {MAX_VALUES} values."
                ));
                return None;
            }
            self.line_bytes = line.len();
            if line.len() <= MAX_QUICK_BYTES {
                return Some(parse(line));
            }
            self.parsing = Some(tokio::spawn(blocking(move || parse(line))));
        }
        let parsed = self.parsing.as_mut()?.await;
        self.parsing = None;
        parsed.ok()
    }
}

impl<Reader, Writer> Transport<RoleClient> for LineTransport<Reader, Writer>
where
    Reader: AsyncRead + Unpin + Send,
    Writer: AsyncWrite + Unpin + Send + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let writer = self.writer.clone();
        async move {
            let line = serde_json::to_string(&message)? + "\n";
            writer.lock().await.write_all(line.as_bytes()).await
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            self.bucket.wait().await;
            match self.next_line().await? {
                Ok(message) => {
                    // The tap paces messages by their number, and cannot know their size.
                    if self.line_bytes > 8 << 10 {
                        self.bucket.count(self.line_bytes / 8);
                    }
                    return Some(*message);
                }
                Err(junk) => {
                    self.bucket.count(junk.len());
                    self.log.add(&String::from_utf8_lossy(&junk));
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
