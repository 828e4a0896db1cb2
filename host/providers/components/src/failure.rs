//! What the user is told when a plugin gives no answer.

use toolbay_dispatch::{Failure, Outcome, RequestContext};
use toolbay_os::blocking;
use toolbay_sandbox::CallError;
use toolbay_types::BoxError;

#[derive(Debug, thiserror::Error)]
#[error("{name} was stopped: {cause}.")]
struct Stopped {
    name: String,
    cause: CallError,
}

/// `name` is what was called.
pub(crate) async fn failure_of(
    context: &RequestContext,
    name: &str,
    module: &str,
    error: CallError,
) -> Failure {
    let raise =
        |key| format!("Ask for less, or the user can raise {key} under [plugins.{module}].");
    let (outcome, advice) = match error {
        CallError::Failed(_) => {
            // A granted folder that is missing is a likely cause, which the guest cannot know.
            let (policy, module) = (context.policy.clone(), module.to_owned());
            return Failure::error(error)
                .with_notes(blocking(move || policy.missing_folders(&module)).await);
        }
        CallError::Denied(_) => return Failure::refused(Outcome::Capability, error),
        CallError::Revoked(refusal) => return revocation(refusal),
        CallError::Deadline(_) => (Outcome::Deadline, raise("timeout_ms")),
        CallError::Memory(_) => (Outcome::Memory, raise("memory_mb")),
        CallError::Transfer => (Outcome::Output, "Ask for less.".into()),
        CallError::Crashed(_) => (Outcome::Crash, format!("This is a bug in the plugin {module}.")),
    };
    Failure::failed(outcome, Stopped { name: name.into(), cause: error }).with_notes([advice])
}

/// The failure that the gate handed to the sandbox, which passed it on without knowing its type.
pub(crate) fn revocation(error: BoxError) -> Failure {
    error
        .downcast()
        .map_or_else(|other| Failure::error(CallError::Revoked(other)), |failure| *failure)
}
