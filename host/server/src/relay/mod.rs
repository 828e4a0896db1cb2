//! `toolbay serve`: carries lines between an IDE's stdio and the daemon, and outlives the daemon.
//!
//! One thread goes each way, with blocking I/O and no runtime: there is one of these per window,
//! and it is on the path of every call.

mod message;
mod replay_state;

use std::io::{self, BufRead, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rmcp::ErrorData;
use rmcp::model::RequestId;

use self::message::{Envelope, Incoming, Line, error_line};
use self::replay_state::ReplayState;
use crate::client::Connection;
use crate::protocol::{Request, ResumeState, too_long};
use crate::{Client, WorkspaceHints, mcp, os};

/// How often a relay with no daemon looks for one that another window has started.
const RECONNECT_INTERVAL: Duration = Duration::from_millis(500);
/// How long answers are waited for once the client has closed its end.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

struct Relay {
    client: Client,
    hints: WorkspaceHints,
    /// None until the relay has connected to its first daemon.
    resume: Mutex<Option<ResumeState>>,
    /// Held while a message is sent. The receiving thread never needs it to make progress.
    link: Mutex<Option<Link>>,
    /// Held from recording a request until it is known whether it was written.
    writing: Mutex<()>,
    replay: Mutex<ReplayState>,
    answered: Condvar,
}

/// A connection to one daemon.
struct Link {
    stream: os::BlockingStream,
    /// Disconnects once the receiving thread has handled all of that daemon's messages.
    finished: mpsc::Receiver<()>,
}

impl Link {
    fn is_alive(&self) -> bool {
        self.finished.try_recv() == Err(mpsc::TryRecvError::Empty)
    }
}

/// Serves the client on this process's stdio until it closes its input.
pub fn serve(client: Client, hints: WorkspaceHints) -> io::Result<()> {
    let (resume, link, writing, replay, answered) = Default::default();
    let relay = Arc::new(Relay { client, hints, resume, link, writing, replay, answered });
    let mut input = io::stdin().lock();
    loop {
        match message::read(&mut input)? {
            Incoming::Line(line) if line.trim_ascii().is_empty() => {}
            Incoming::Line(line) => relay.forward(&line, 1),
            Incoming::TooLong(id) => {
                write_to_client(&error_line(
                    id.as_ref(),
                    &ErrorData::invalid_request(too_long(), None),
                ));
            }
            Incoming::End => break,
        }
    }
    relay.answered.wait_while_for(
        &mut relay.replay.lock(),
        |replay| replay.is_waiting(),
        DRAIN_TIMEOUT,
    );
    io::stdout().lock().flush()
}

impl Relay {
    fn forward(self: &Arc<Self>, line: &Line, attempts: u8) {
        let (envelope, line) = &match Envelope::of_client(line) {
            Ok(read) => read,
            Err(answer) => return write_to_client(&answer),
        };
        let mut link = self.link.lock();
        let Some(id) = envelope.request_id() else {
            if let (Some(roots), Some(resume)) = (message::roots_in(line), &mut *self.resume.lock())
                && resume.roots != roots
            {
                *resume = self.hints.resume_state(roots);
            }
            // Only a request is worth starting a daemon for.
            self.replay.lock().record_sent(envelope, line, attempts);
            let _ = link.as_mut().map(|link| link.stream.write_all(line));
            return;
        };
        for _ in 0..3 {
            let current = match self.connected(&mut link) {
                Ok(current) => current,
                Err(error) => {
                    return self.fail(id, &ErrorData::internal_error(format!("{error:#}"), None));
                }
            };
            if attempts > 1 && !self.replay.lock().is_awaited(id) {
                return;
            }
            let writing = self.writing.lock();
            self.replay.lock().record_sent(envelope, line, attempts);
            if current.stream.write_all(line).is_ok() {
                return;
            }
            // A line that was not written whole was not acted on.
            self.replay.lock().record_unsent(id);
            drop(writing);
            let _ = current.finished.recv();
        }
        self.report_daemon_stopped(id);
    }

    fn report_daemon_stopped(&self, id: &RequestId) {
        let is_stateless = self.replay.lock().is_stateless();
        self.fail(id, &mcp::daemon_stopped(is_stateless));
    }

    fn fail(&self, id: &RequestId, error: &ErrorData) {
        write_to_client(&error_line(Some(id), error));
        self.replay.lock().withdraw(id);
    }

    /// Returns the link to a running daemon, reconnecting and replaying the session if need be.
    fn connected<'a>(self: &Arc<Self>, link: &'a mut Option<Link>) -> anyhow::Result<&'a mut Link> {
        if let Some(alive) = link.take().filter(Link::is_alive) {
            return Ok(link.insert(alive));
        }
        let subscribed = self.replay.lock().subscribed();
        let resumed = self.resume.lock().clone().map(|resume| ResumeState { subscribed, ..resume });
        let request = Request::Mcp { hints: self.hints.clone(), resumed, wants_receipts: true };
        let mut connection = self.client.connect(&request)?;
        self.resume.lock().get_or_insert_with(|| self.hints.resume_state(Vec::new()));
        let mut stream = connection.stream.get_ref().try_clone()?;

        // If this daemon dies too, the next write fails, and that is dealt with like any other.
        let (handshake, rest) = self.replay.lock().messages_to_replay();
        if let Some(initialize) = handshake {
            let _ =
                stream.write_all(&initialize).and_then(|()| connection.stream.skip_until(b'\n'));
        }
        let _ = rest.iter().try_for_each(|line| stream.write_all(line));

        let (finishing, finished) = mpsc::channel();
        let relay = self.clone();
        thread::Builder::new()
            .name("receive".into())
            .spawn(move || relay.receive(connection, finishing))?;
        Ok(link.insert(Link { stream, finished }))
    }

    fn receive(self: Arc<Self>, mut connection: Connection, finishing: mpsc::Sender<()>) {
        let mut line = Vec::new();
        while connection.stream.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            self.deliver(&line);
            line.clear();
        }
        connection.stream.get_ref().interrupt();
        // No write can block now, so this is a short wait.
        let writing = self.writing.lock();
        let unanswered = self.replay.lock().left_behind(connection.has_receipts);
        let questions = self.replay.lock().take_open_questions();
        drop((writing, connection, finishing));

        for id in questions {
            write_to_client(&message::cancellation_line(&id, "The toolbay daemon has stopped."));
        }
        for (id, request) in unanswered {
            match request {
                Some(request) => self.forward(&request.line, request.attempts + 1),
                None => self.report_daemon_stopped(&id),
            }
        }
        self.answered.notify_all();
        self.reconnect_when_running();
    }

    fn deliver(&self, line: &[u8]) {
        let envelope = Envelope::parse_header(line);
        // Lock stdout first, so that the process cannot exit between recording an answer and writing it.
        let _output = io::stdout().lock();
        if self.replay.lock().record_received(&envelope, line) {
            write_to_client(line);
        }
        self.answered.notify_all();
    }

    /// Reconnects once a daemon runs, so that notifications resume without a request. It does not start one.
    fn reconnect_when_running(self: &Arc<Self>) {
        loop {
            thread::sleep(RECONNECT_INTERVAL);
            if self.client.is_daemon_running() && self.connected(&mut self.link.lock()).is_ok() {
                return;
            }
        }
    }
}

fn write_to_client(line: &[u8]) {
    let mut output = io::stdout().lock();
    if output.write_all(line).and_then(|()| output.flush()).is_err() {
        // The client has closed its end.
        std::process::exit(0);
    }
}
