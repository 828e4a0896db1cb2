//! `daemon`.

use std::io::Write;
use std::sync::Mutex;

use anyhow::bail;
use serde_json::json;
use toolbay_policy::{ListenAddress, Places};
use toolbay_server::protocol::{Request, Status};
use toolbay_server::{Client, daemon};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use crate::output::{Format, table};
use crate::providers::{SHIPPED, register};

#[derive(clap::Subcommand)]
pub enum Daemon {
    /// Run the daemon in this terminal
    Run {
        /// Leave the terminal's session and log to a file, as when `serve` starts it
        #[arg(long, hide = true)]
        detach: bool,
        /// Also serve MCP over HTTP: a port on loopback, or IP:PORT
        #[arg(long, value_name = "ADDR")]
        http: Option<ListenAddress>,
    },
    /// Show the daemon's clients, workspaces and plugins; fails if none is running
    Status(Format),
    /// Stop the daemon; the next request of an open window starts another
    Stop,
}

impl Daemon {
    pub fn run(self, places: Places) -> anyhow::Result<()> {
        match self {
            Self::Run { detach, http } => {
                start_logging(&places, detach);
                daemon::run(
                    places,
                    |gate| register(gate, SHIPPED, &gate.places().cache),
                    detach,
                    http,
                )
            }
            Self::Status(format) => {
                let Some(status) =
                    Client::new(places)?.ask_if_running::<Status>(&Request::Status)?
                else {
                    if format.is_json() {
                        format.print(&json!({ "running": false }), String::new)?;
                    }
                    bail!("no daemon is running; the next request starts one");
                };
                let mut data = json!(status);
                data["running"] = true.into();
                format.print(&data, || describe(&status))
            }
            Self::Stop => {
                let said = if Client::new(places)?.stop()? {
                    "The daemon has stopped."
                } else {
                    "No daemon is running."
                };
                Ok(writeln!(std::io::stdout(), "{said}")?)
            }
        }
    }
}

fn start_logging(places: &Places, to_file: bool) {
    let writer = if to_file {
        BoxMakeWriter::new(Mutex::new(daemon::log_file(places)))
    } else {
        BoxMakeWriter::new(std::io::stderr)
    };
    // Only our own lines: those of the MCP library quote requests, arguments included.
    let filter = Targets::new().with_target("toolbay", LevelFilter::INFO);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_target(false).with_writer(writer))
        .with(filter)
        .init();
}

fn describe(status: &Status) -> String {
    let Status { pid, version, program, socket, http, uptime_seconds, clients, host } = status;
    let row = |label: &str, text: String| [label.to_owned(), text];
    let mut rows = vec![
        row(
            "daemon",
            format!("toolbay {version}, pid {pid}, up {uptime_seconds} s, {clients} client(s)"),
        ),
        row("program", program.display().to_string()),
        row("socket", socket.display().to_string()),
        row("config", host.config.display().to_string()),
    ];
    rows.extend(http.iter().map(|url| row("http", url.clone())));
    rows.extend(host.modules.iter().map(|module| {
        let (version, digest) =
            (module.version.as_deref().unwrap_or("?"), module.digest.as_deref().unwrap_or("?"));
        row("plugin", format!("{} {version}, {}, sha256 {digest:.12}", module.name, module.state))
    }));
    rows.extend(host.workspaces.iter().map(|name| row("workspace", name.clone())));
    rows.extend(host.warnings.iter().map(|warning| row("warning", warning.clone())));
    table(rows)
}
