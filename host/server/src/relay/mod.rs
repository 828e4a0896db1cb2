//! `toolbay serve`: carries lines between an IDE's stdio and the daemon, and outlives the daemon.
//!
//! One thread goes each way, with blocking I/O and no runtime: there is one of these per window,
//! and it is on the path of every call.

mod message;
mod replay_state;

use std::io::{self, BufRead, Write};
use std::net::Shutdown;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rmcp::ErrorData;

use self::message::{Envelope, Incoming, Line, error_line};
use self::replay_state::Ledger;
use crate::client::Connection;
use crate::protocol::{Request, Settled, too_long};
use crate::{Client, Signals, mcp, os};

/// How often a relay with no daemon looks for one that another window has started.
const REJOIN: Duration = Duration::from_millis(500);
/// How long answers are waited for once the client has closed its end.
const LINGER: Duration = Duration::from_secs(5);

struct Relay {
    client: Client,
    signals: Signals,
    /// None until the first daemon has been reached.
    settled: Mutex<Option<Settled>>,
    /// Held while a message is sent. The receiving thread never needs it to make progress.
    link: Mutex<Option<Link>>,
    /// Held from noting a request until it is known whether it was written.
    writing: Mutex<()>,
    ledger: Mutex<Ledger>,
    answered: Condvar,
}

/// A connection to one daemon.
struct Link {
    stream: os::BlockingStream,
    /// Disconnects once everything from that daemon has been dealt with.
    finished: mpsc::Receiver<()>,
}

impl Link {
    fn is_alive(&self) -> bool {
        self.finished.try_recv() == Err(mpsc::TryRecvError::Empty)
    }
}

/// Serves the client on this process's stdio until it closes its input.
pub fn serve(client: Client, signals: Signals) -> io::Result<()> {
    let (settled, link, writing, ledger, answered) = Default::default();
    let relay = Arc::new(Relay { client, signals, settled, link, writing, ledger, answered });
    let mut input = io::stdin().lock();
    loop {
        match message::read(&mut input)? {
            Incoming::Line(line) if line.trim_ascii().is_empty() => {}
            Incoming::Line(line) => relay.forward(&line, 1),
            Incoming::TooLong(id) => {
                emit(&error_line(id.as_ref(), &ErrorData::invalid_request(too_long(), None)));
            }
            Incoming::End => break,
        }
    }
    relay.answered.wait_while_for(&mut relay.ledger.lock(), |ledger| ledger.is_waiting(), LINGER);
    io::stdout().lock().flush()
}

impl Relay {
    fn forward(self: &Arc<Self>, line: &Line, attempts: u8) {
        let envelope = match Envelope::of_client(line) {
            Ok(envelope) => envelope,
            Err(answer) => return emit(&answer),
        };
        let mut link = self.link.lock();
        let Some(id) = envelope.request_id() else {
            if let (Some(roots), Some(settled)) =
                (message::roots_in(line), &mut *self.settled.lock())
                && settled.roots != roots
            {
                *settled = self.signals.settle(roots);
            }
            // Only a request is worth starting a daemon for.
            self.ledger.lock().sending(&envelope, line, attempts);
            let _ = link.as_mut().map(|link| link.stream.write_all(line));
            return;
        };
        for _ in 0..3 {
            let current = match self.connected(&mut link) {
                Ok(current) => current,
                Err(error) => {
                    return emit(&error_line(
                        Some(id),
                        &ErrorData::internal_error(format!("{error:#}"), None),
                    ));
                }
            };
            let writing = self.writing.lock();
            self.ledger.lock().sending(&envelope, line, attempts);
            if current.stream.write_all(line).is_ok() {
                return;
            }
            // A line that was not written whole was not acted on.
            self.ledger.lock().withdraw(id);
            drop(writing);
            let _ = current.finished.recv();
        }
        emit(&error_line(Some(id), &mcp::daemon_left()));
    }

    /// The link to a running daemon, which is started and brought up to date if need be.
    fn connected<'a>(self: &Arc<Self>, link: &'a mut Option<Link>) -> anyhow::Result<&'a mut Link> {
        if let Some(alive) = link.take().filter(Link::is_alive) {
            return Ok(link.insert(alive));
        }
        let subscribed = self.ledger.lock().subscribed();
        let resumed = self.settled.lock().clone().map(|settled| Settled { subscribed, ..settled });
        let mut connection =
            self.client.connect(&Request::Mcp { signals: self.signals.clone(), resumed })?;
        self.settled.lock().get_or_insert_with(|| self.signals.settle(Vec::new()));
        let mut stream = connection.get_ref().try_clone()?;

        // If this daemon dies too, the next write fails, and that is dealt with like any other.
        let (handshake, rest) = self.ledger.lock().replay();
        if let Some(initialize) = handshake {
            let _ = stream.write_all(&initialize).and_then(|()| connection.skip_until(b'\n'));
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
        let input_was_unread = loop {
            line.clear();
            match connection.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => self.deliver(&line),
                Ok(_) => break false,
                Err(error) => break os::left_input_unread(&error),
            }
        };
        let _ = connection.get_ref().shutdown(Shutdown::Both);
        // After the shutdown a write cannot block, so this is a short wait.
        let writing = self.writing.lock();
        let unanswered = self.ledger.lock().take_unanswered(input_was_unread);
        drop((writing, connection, finishing));

        for (id, request) in unanswered {
            match request {
                Some(request) => self.forward(&request.line, request.attempts + 1),
                None => emit(&error_line(Some(&id), &mcp::daemon_left())),
            }
        }
        self.answered.notify_all();
        self.rejoin();
    }

    fn deliver(&self, line: &[u8]) {
        let envelope = Envelope::skim(line);
        // Taken first, so that the process cannot end between noting an answer and writing it.
        let _output = io::stdout().lock();
        if self.ledger.lock().received(&envelope, line) {
            emit(line);
        }
        self.answered.notify_all();
    }

    /// Gets notifications flowing again without a request, but leaves a stopped daemon stopped.
    fn rejoin(self: &Arc<Self>) {
        loop {
            thread::sleep(REJOIN);
            if self.client.is_daemon_running() && self.connected(&mut self.link.lock()).is_ok() {
                return;
            }
        }
    }
}

fn emit(line: &[u8]) {
    let mut output = io::stdout().lock();
    if output.write_all(line).and_then(|()| output.flush()).is_err() {
        // Nobody is left to answer.
        std::process::exit(0);
    }
}
