//! As much of a JSON-RPC message as the relay needs. Nearly every line passes through untouched.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::{MAX_LINE_BYTES, has_too_many_values, too_many_values, without_null_params};

/// A message with its newline.
pub(super) type Line = Arc<[u8]>;

#[derive(Debug, Default, Deserialize)]
pub(super) struct Envelope {
    pub id: Option<RequestId>,
    pub method: Option<String>,
    pub error: Option<Failure>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Failure {
    pub code: i32,
}

impl Envelope {
    /// Reads a client's message, and returns the line to send on.
    ///
    /// rmcp drops what it cannot parse, or answers without the id, and the client would wait for
    /// ever; so the error here is the line to answer with.
    pub fn of_client(sent: &Line) -> Result<(Self, Line), Vec<u8>> {
        let line = sent.strip_prefix("\u{feff}".as_bytes()).unwrap_or(sent);
        if has_too_many_values(line) {
            return Err(error_line(
                Self::parse_header(line).request_id(),
                &ErrorData::invalid_request(too_many_values(), None),
            ));
        }
        let error = match serde_json::from_slice::<Value>(line) {
            Err(error) => {
                ErrorData::parse_error(format!("This is not usable JSON: {error}."), None)
            }
            Ok(message) => match Self::deserialize(&message) {
                Ok(envelope) if is_well_formed(&message) => {
                    let line =
                        without_null_params(message).map_or_else(|| sent.clone(), Line::from);
                    return Ok((envelope, line));
                }
                _ => ErrorData::invalid_request(
                    "Each line must be one JSON-RPC 2.0 message, with an object as its params.",
                    None,
                ),
            },
        };
        Err(error_line(Self::parse_header(line).request_id(), &error))
    }

    /// Reads a message without parsing its payload.
    pub fn parse_header(line: &[u8]) -> Self {
        serde_json::from_slice(line).unwrap_or_default()
    }

    /// Its id, if it is a request.
    pub fn request_id(&self) -> Option<&RequestId> {
        self.id.as_ref().filter(|_| self.method.is_some())
    }
}

fn is_well_formed(message: &Value) -> bool {
    let is_object_or_absent = |value: &Value| value.is_object() || value.is_null();
    let params = &message["params"];
    message["jsonrpc"] == "2.0"
        && is_object_or_absent(params)
        && is_object_or_absent(&params["_meta"])
}

/// The request id that a notification refers to, at a JSON pointer.
pub(super) fn id_at(line: &[u8], pointer: &str) -> Option<RequestId> {
    let message: Value = serde_json::from_slice(line).ok()?;
    RequestId::deserialize(message.pointer(pointer)?).ok()
}

/// The resource that a request is about.
pub(super) fn uri_in(line: &[u8]) -> Option<String> {
    serde_json::from_slice::<Value>(line).ok()?["params"]["uri"].as_str().map(str::to_owned)
}

/// The URIs in a client's answer to `roots/list`.
pub(super) fn roots_in(line: &[u8]) -> Option<Vec<String>> {
    let message: Value = serde_json::from_slice(line).ok()?;
    let roots = message["result"]["roots"].as_array()?;
    roots.iter().map(|root| root["uri"].as_str().map(str::to_owned)).collect()
}

pub(super) fn error_line(id: Option<&RequestId>, error: &ErrorData) -> Vec<u8> {
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "error": error })).into_bytes()
}

pub(super) fn cancellation_line(id: &RequestId, reason: &str) -> Vec<u8> {
    let params = json!({ "requestId": id, "reason": reason });
    let message =
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
    format!("{message}\n").into_bytes()
}

pub(super) enum Incoming {
    Line(Line),
    /// A line past the limit, with its id if it is a request.
    TooLong(Option<RequestId>),
    End,
}

/// Reads a line in bounded memory.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Incoming> {
    let mut line = Vec::new();
    if input.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
        return Ok(Incoming::End);
    }
    if line.ends_with(b"\n") {
        return Ok(Incoming::Line(line.into()));
    }
    if line.len() < MAX_LINE_BYTES {
        line.push(b'\n');
        return Ok(Incoming::Line(line.into()));
    }
    // The id may come last, and the client waits for an answer to it.
    let mut rest = RestOfLine { input, is_over: false };
    let envelope: Option<Envelope> =
        serde_json::from_reader(io::BufReader::new(line.chain(&mut rest))).ok();
    io::copy(&mut rest, &mut io::sink())?;
    Ok(Incoming::TooLong(envelope.and_then(|envelope| envelope.request_id().cloned())))
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    is_over: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_over {
            return Ok(0);
        }
        let mut part = Vec::new();
        let length = self.input.take(buffer.len() as u64).read_until(b'\n', &mut part)?;
        buffer[..length].copy_from_slice(&part);
        self.is_over = part.ends_with(b"\n");
        Ok(length)
    }
}
