//! Reaching the daemon, and starting it when there is none.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::json;
use toolbay_policy::Places;
use toolbay_types::question::{Form, FormAnswer};

use crate::daemon;
use crate::os::{BlockingStream, own_environment, spawn_daemon};
use crate::protocol::{Answer, Build, Greeting, Hello, MAX_LINE_BYTES, Request, too_long};
use crate::socket::Address;

const DAEMON_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection that the daemon has greeted.
pub(crate) struct Connection {
    pub stream: BufReader<BlockingStream>,
    /// Whether the daemon sends [receipts](crate::protocol::RECEIPT). An older one does not.
    pub has_receipts: bool,
}

/// Shows the user a form, and returns the answer.
pub type User = fn(&Form) -> FormAnswer;

/// A client of the daemon of one home.
pub struct Client {
    places: Places,
    address: Address,
    /// Recorded at the start, because the file may be replaced while this process runs.
    program: PathBuf,
    build: Build,
}

impl Client {
    /// Does not connect until the first request.
    pub fn new(places: Places) -> anyhow::Result<Self> {
        Ok(Self {
            address: Address::of(&places)?,
            program: std::env::current_exe()?,
            build: Build::of(&std::env::current_exe()?)?,
            places,
        })
    }

    /// Asks the daemon, starting it if need be.
    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> anyhow::Result<T> {
        read_answer(self.connect(request)?, None)
    }

    /// The same for a call that may have questions for the user.
    ///
    /// `user` runs on a thread of its own, which is left waiting if the question times out.
    pub fn ask_with_user<T: DeserializeOwned>(
        &self,
        request: &Request,
        user: User,
    ) -> anyhow::Result<T> {
        read_answer(self.connect(request)?, Some(user))
    }

    /// Asks the daemon that is running, whatever its version. None if there is none.
    pub fn ask_if_running<T: DeserializeOwned>(
        &self,
        request: &Request,
    ) -> anyhow::Result<Option<T>> {
        let Some(stream) = self.address.connect() else {
            return Ok(None);
        };
        self.greet(stream, None, request)?
            .map(|connection| read_answer(connection, None))
            .transpose()
    }

    /// Stops the daemon and waits until it is gone. False if there was none.
    pub fn stop(&self) -> anyhow::Result<bool> {
        let Some(stream) = self.address.connect() else {
            return Ok(false);
        };
        if let Some(mut connection) = self.greet(stream, None, &Request::Stop)? {
            // This connection ends only with the daemon's process.
            connection.stream.get_mut().set_read_timeout(Some(DAEMON_TIMEOUT));
            std::io::copy(&mut connection.stream, &mut std::io::sink())
                .context("the daemon does not stop")?;
        }
        Ok(true)
    }

    pub(crate) fn is_daemon_running(&self) -> bool {
        self.address.connect().is_some()
    }

    pub(crate) fn connect(&self, request: &Request) -> anyhow::Result<Connection> {
        let deadline = Instant::now() + DAEMON_TIMEOUT;
        while Instant::now() < deadline {
            let stream = self.address.connect().map_or_else(|| self.start(deadline), Ok)?;
            // A client may replace an older daemon only if the program file is still its own build.
            // After a rollback it would start an older daemon, replace that too, and loop for ever.
            let build = Build::of(&self.program).ok().filter(|build| *build == self.build);
            match self.greet(stream, build, request)? {
                Some(connection) => return Ok(connection),
                None => thread::sleep(Duration::from_millis(10)),
            }
        }
        Err(self.failure("does not accept connections"))
    }

    /// Sends the hello and reads the greeting. None if the daemon is shutting down.
    fn greet(
        &self,
        mut stream: BlockingStream,
        build: Option<Build>,
        request: &Request,
    ) -> anyhow::Result<Option<Connection>> {
        let hello = serde_json::to_string(&Hello { build, request })? + "\n";
        ensure!(hello.len() <= MAX_LINE_BYTES, too_long());
        stream.set_read_timeout(Some(DAEMON_TIMEOUT));
        let sent = stream.write_all(hello.as_bytes());
        let mut stream = BufReader::new(stream);
        let mut line = String::new();
        match sent.and_then(|()| stream.read_line(&mut line)) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {
                return Err(self.failure("does not answer"));
            }
            Ok(0) | Err(_) => return Ok(None),
            Ok(_) => stream.get_mut().set_read_timeout(None),
        }
        let Greeting::Ready { warnings, has_receipts } =
            serde_json::from_str(&line).context("the daemon's greeting is not understood")?
        else {
            return Ok(None);
        };
        for warning in warnings {
            // Stderr may be closed, and that must not end a session.
            let _ = writeln!(std::io::stderr(), "toolbay: {warning}");
        }
        Ok(Some(Connection { stream, has_receipts }))
    }

    fn start(&self, deadline: Instant) -> anyhow::Result<BlockingStream> {
        // Of ten windows that open at once, one starts the daemon and nine find it running.
        let lock = self.address.start_lock()?;
        lock.lock()?;
        if let Some(stream) = self.address.connect() {
            return Ok(stream);
        }
        let log = daemon::log_file(&self.places).open().context("cannot open the daemon's log")?;
        let mut command = Command::new(&self.program);
        command
            .args(["daemon", "run", "--detach"])
            .env_clear()
            .envs(own_environment())
            // It would become the time zone of every window that sets none.
            .env_remove("TZ")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        let mut child = spawn_daemon(&mut command)
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        let reaper = thread::spawn(move || child.wait());
        loop {
            let has_exited = reaper.is_finished();
            match self.address.connect() {
                Some(stream) => return Ok(stream),
                None if has_exited || Instant::now() > deadline => {
                    return Err(self.failure("did not start"));
                }
                None => thread::sleep(Duration::from_millis(2)),
            }
        }
    }

    fn failure(&self, what: &str) -> anyhow::Error {
        let [_, log] = daemon::log_file(&self.places).files();
        anyhow!("the toolbay daemon {what}; its log is {}", log.display())
    }
}

fn read_answer<T: DeserializeOwned>(
    Connection { stream: mut connection, .. }: Connection,
    user: Option<User>,
) -> anyhow::Result<T> {
    loop {
        let mut line = String::new();
        if !connection.read_line(&mut line).is_ok_and(|length| length > 0) {
            bail!(
                "the daemon stopped before it answered; what was asked may or may not have happened"
            );
        }
        match serde_json::from_str(&line)? {
            Answer::Ok(value) => return Ok(value),
            Answer::Err(message) => return Err(anyhow!(message)),
            Answer::Form(form) => {
                let user =
                    user.context("the daemon has a question, and there is no user to ask")?;
                let mut stream = connection.get_ref().try_clone()?;
                thread::spawn(move || {
                    stream.write_all(format!("{}\n", json!(user(&form))).as_bytes())
                });
            }
        }
    }
}
