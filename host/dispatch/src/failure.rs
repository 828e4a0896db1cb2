//! A call that gave no result.

use std::error::Error;
use std::fmt;

use toolbay_policy::Refusal;
use toolbay_types::BoxError;

use crate::outcome::{Decision, Outcome};

/// A typed error, with what the audit log should say of it. It becomes text once, for the client.
#[derive(Debug)]
pub struct Failure {
    decision: Decision,
    outcome: Outcome,
    cause: BoxError,
    notes: Vec<String>,
    /// For a refusal by the gate. After a wait inside a tool, it need not be the persona that the
    /// tool began under.
    pub(crate) refused_by: Option<String>,
}

impl Failure {
    /// The call was not allowed.
    pub fn refused(outcome: Outcome, cause: impl Error + Send + Sync + 'static) -> Self {
        Self { decision: Decision::Refused, ..Self::failed(outcome, cause) }
    }

    /// The call was allowed, and did not succeed.
    pub fn failed(outcome: Outcome, cause: impl Error + Send + Sync + 'static) -> Self {
        Self {
            decision: Decision::Allowed,
            outcome,
            cause: cause.into(),
            notes: Vec::new(),
            refused_by: None,
        }
    }

    /// A tool's ordinary error.
    pub fn error(cause: impl Error + Send + Sync + 'static) -> Self {
        Self::failed(Outcome::Error, cause)
    }

    /// Whether the call was allowed.
    pub fn decision(&self) -> Decision {
        self.decision
    }

    /// How the call ended.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The same failure, with another outcome in the audit log.
    #[must_use]
    pub fn with_outcome(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    /// Adds lines below the cause, such as advice.
    #[must_use]
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Adds one line below the cause.
    pub fn add_note(&mut self, note: String) {
        self.notes.push(note);
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let refused_by = Some(refusal.persona.clone());
        Self { refused_by, ..Self::refused(Outcome::from(&refusal.cause), refusal) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.cause)?;
        self.notes.iter().try_for_each(|note| write!(formatter, "\n{note}"))
    }
}

impl Error for Failure {}
