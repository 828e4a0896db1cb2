//! The keychain, through the system's own program, which finds it through the window's session.

use std::time::Duration;

use crate::{Environment, KeychainError, secret_program};

/// The user may be asked to unlock the keychain.
const TIMEOUT: Duration = Duration::from_secs(25);

pub(crate) async fn read(
    service: &str,
    environment: &Environment,
) -> Result<String, KeychainError> {
    let (program, arguments) = if cfg!(target_os = "macos") {
        ("security", ["find-generic-password", "-w", "-s"])
    } else {
        ("secret-tool", ["lookup", "--", "service"])
    };
    let mut lookup = secret_program::command(environment, program);
    lookup.args(arguments).arg(service);
    let found = secret_program::secret_from(lookup, TIMEOUT).await;
    found.map_err(|cause| KeychainError::Program(program, cause))
}
