//! Why a job cannot be added, changed or run.

use std::path::PathBuf;

use toolbay_dispatch::{ErrorReply, Failure, Outcome};
use toolbay_policy::SwitchError;
use toolbay_store::StoreError;

use crate::condition::ConditionError;
use crate::job::MODULE;
use crate::timing::TimingError;

/// A workspace has at most this many jobs.
pub(crate) const MAX_JOBS: usize = 100;
/// Of a job's inputs and its poll's arguments, as JSON.
pub(crate) const MAX_INPUT_BYTES: usize = 64 << 10;

/// A mistake in the arguments of `cron_add`.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DraftError {
    #[error("The name is empty.")]
    NoName,
    #[error("Give either skill or tool.")]
    NoTask,
    #[error("Give either cron or poll_interval.")]
    NoTiming,
    #[error("This window's time zone has no name. Give timezone.")]
    NoZone,
    #[error("poll_args and poll_condition go with a poll_tool. Give one.")]
    NoPollTool,
    #[error("A job's inputs take at most {} KiB.", MAX_INPUT_BYTES >> 10)]
    TooLarge,
    #[error("There is no skill {name} that can run here.{hint} skill_list shows the skills.")]
    NoSkill { name: String, hint: String },
    #[error(transparent)]
    Timing(#[from] TimingError),
    #[error(transparent)]
    Condition(#[from] ConditionError),
}

/// Why a `cron_` tool does not do what it is asked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum JobError {
    #[error("This workspace has no job {name}.{hint} cron_list shows its jobs.")]
    Unknown { name: String, hint: String },
    #[error("This workspace has a job {0} already. Choose another name, or cron_remove it first.")]
    Duplicate(String),
    #[error("A workspace has at most {MAX_JOBS} jobs. Remove one.")]
    TooMany,
    #[error("The job has just been removed.")]
    Removed,
    #[error(
        "The job {name} runs as {persona}, and only that persona may start it. Call persona_load \
         first."
    )]
    OtherPersona { name: String, persona: String },
    #[error("A skill cannot run a job. Have it call the job's skill or tool.")]
    Nested,
    #[error("Nothing was changed: {0}")]
    NotStored(#[from] StoreError),
    #[error(transparent)]
    Timing(#[from] TimingError),
}

/// Why a run fails. The job's history keeps it as text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RunError {
    #[error("The workspace {} is gone.", .0.display())]
    WorkspaceGone(PathBuf),
    #[error("The job runs as {0}. {1}")]
    PersonaLost(String, SwitchError),
    #[error("The job runs as {0}, which has lost the module {MODULE}.")]
    ModuleLost(String),
    #[error(
        "The job is for the project {0}, and its workspace has another now. Change back with \
         session_start, or add the job anew."
    )]
    OtherProject(String),
    #[error("There is no skill {0} that can run. skill_list says why.")]
    NoSkill(String),
    #[error(transparent)]
    Call(#[from] Failure),
    #[error(transparent)]
    Reply(#[from] ErrorReply),
    #[error(transparent)]
    Condition(#[from] ConditionError),
}

impl From<DraftError> for Failure {
    fn from(error: DraftError) -> Self {
        Self::failed(Outcome::Arguments, error)
    }
}

impl From<JobError> for Failure {
    fn from(error: JobError) -> Self {
        match error {
            JobError::OtherPersona { .. } => Self::refused(Outcome::SwitchTo, error),
            _ => Self::error(error),
        }
    }
}
