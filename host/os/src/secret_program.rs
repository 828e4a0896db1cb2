//! Running a program that prints a secret: a keychain lookup or a credential helper.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;

use crate::{Environment, ProcessGroup, neutral_folder, program_for, variable};

const MAX_PRINTED_BYTES: u64 = 1 << 20;

/// Why a program gave no secret. It completes a sentence about the program, and quotes nothing that
/// it printed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ProgramError {
    #[error("failed with {0}")]
    Failed(ExitStatus),
    #[error("cannot be run: {0}")]
    NotRun(std::io::Error),
    #[error("gave no answer in {} s", .0.as_secs())]
    TimedOut(Duration),
}

/// A program as the window would start it, but in no workspace.
pub fn command(environment: &Environment, program: &str) -> Command {
    let mut command = Command::new(program_for(program, variable(environment, "PATH")));
    command.env_clear().envs(environment.iter().cloned()).current_dir(neutral_folder());
    command
}

/// What a program prints.
pub async fn secret_from(mut command: Command, timeout: Duration) -> Result<String, ProgramError> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let run = async {
        let (mut process, mut printed) = (ProcessGroup::spawn(command).await?, String::new());
        if let Some(output) = process.0.stdout.take() {
            output.take(MAX_PRINTED_BYTES).read_to_string(&mut printed).await?;
        }
        std::io::Result::Ok((process.0.wait().await?, printed))
    };
    match tokio::time::timeout(timeout, run).await {
        Ok(Ok((status, printed))) if status.success() => Ok(printed),
        Ok(Ok((status, _))) => Err(ProgramError::Failed(status)),
        Ok(Err(error)) => Err(ProgramError::NotRun(error)),
        Err(_) => Err(ProgramError::TimedOut(timeout)),
    }
}
