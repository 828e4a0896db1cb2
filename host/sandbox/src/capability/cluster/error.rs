//! What is said when a cluster cannot be used. No message quotes a secret.

use std::time::Duration;

use toolbay_net::root_cause;

use super::kubeconfig::KubeconfigError;
use toolbay_os::secret_program::ProgramError;

/// It includes the TLS handshake.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub(super) enum ClusterError {
    #[error("The cluster {0} cannot be used: {1}")]
    Unusable(String, KubeconfigError),
    #[error("The request is malformed: {0}.")]
    Malformed(#[from] http::Error),
    #[error(
        "Signing in to the cluster {name} failed: {cause}.\n\
         The user can sign in again in a terminal, and try: {trial}"
    )]
    NotSignedIn { name: String, cause: SignInError, trial: String },
    #[error(
        "The cluster {name} at {address} is unreachable: {cause}.{}\n\
         The user can check the network or VPN, and try: {trial}",
        if *is_write { " If the request arrived, it may have taken effect." } else { "" }
    )]
    Unreachable {
        name: String,
        address: String,
        cause: NetworkError,
        is_write: bool,
        trial: String,
    },
}

/// Each message is the end of a sentence.
#[derive(Debug, thiserror::Error)]
pub(super) enum SignInError {
    #[error("its credential helper {0} {1}")]
    Helper(String, ProgramError),
    #[error("its credential helper {0} printed no ExecCredential")]
    NoCredential(String),
    #[error(
        "the server refused the credentials (401 Unauthorized), which have expired or been revoked"
    )]
    Unauthorized,
    #[error("{}", describe(.0))]
    Client(Box<kube::Error>),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum NetworkError {
    #[error("it gave no answer in {} s", ANSWER_TIMEOUT.as_secs())]
    TimedOut,
    #[error("{}", describe(.0))]
    Failed(Box<kube::Error>),
}

fn describe(error: &kube::Error) -> String {
    match error {
        // These quote what a provider printed.
        kube::Error::Auth(_) => "its token or its auth-provider is unusable".into(),
        other => match root_cause(other) {
            cause if cause == "deadline has elapsed" => {
                format!("no connection was made in {} s", CONNECT_TIMEOUT.as_secs())
            }
            cause if cause.contains("UnsupportedCertVersion") => {
                "a certificate is of X.509 version 1, and toolbay takes only version 3. It must be \
                 issued again, with an extension"
                    .into()
            }
            cause if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") => {
                format!(
                    "{cause}. The kubeconfig's certificate-authority must be the issuer of the \
                     server's certificate, and not that certificate itself"
                )
            }
            cause => cause,
        },
    }
}
