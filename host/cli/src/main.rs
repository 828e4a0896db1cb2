//! The `toolbay` program.

mod commands;
mod form;
mod output;
mod providers;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// One local MCP server for all your IDE windows, with a persona per workspace.
#[derive(Parser)]
#[command(name = "toolbay", version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    toolbay_os::with_large_stack(run)
}

fn run() -> ExitCode {
    let command = Arguments::parse().command;
    choose_cryptography();
    // Not for a client, whose environment goes on to the user's git hooks.
    if matches!(command, commands::Command::Daemon(_) | commands::Command::Filter(_)) {
        disable_runtime_telemetry();
    }
    let Err(error) = command.run() else {
        return ExitCode::SUCCESS;
    };
    // As with `toolbay audit | head`: the reader has what it wanted.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "toolbay: {error:#}");
    ExitCode::FAILURE
}

/// For every TLS client in the process.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
)]
fn choose_cryptography() {
    // It fails only if one has been chosen.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// ONNX Runtime reports home unless this is set before it is loaded.
#[expect(unsafe_code, reason = "the library reads only its environment")]
fn disable_runtime_telemetry() {
    // SAFETY: no other thread runs yet.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
}
