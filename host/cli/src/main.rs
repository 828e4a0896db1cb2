//! The `toolbay` program.

mod commands;
mod output;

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
    choose_cryptography();
    let Err(error) = Arguments::parse().command.run() else {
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
