//! The system's store of secrets.

use std::io;

use crate::secret_program::ProgramError;
use crate::{Environment, sys};

/// Why the keychain gave no secret.
#[derive(Debug, thiserror::Error)]
pub enum KeychainError {
    /// The program that reads it on Linux or macOS gave none.
    #[error("{0} {1}")]
    Program(&'static str, ProgramError),
    /// Windows has none.
    #[error("the Credential Manager has no generic credential of that name ({0})")]
    CredentialManager(io::Error),
}

/// The secret that the user has stored for a service, as a window would find it.
pub async fn read_keychain(
    service: &str,
    environment: &Environment,
) -> Result<String, KeychainError> {
    sys::keychain::read(service, environment).await
}
