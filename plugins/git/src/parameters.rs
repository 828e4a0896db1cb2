//! From parameters as models write them to the capability's types.

use schemars::JsonSchema;
use serde::Deserialize;
use toolbay_sdk::git::{self, Operation, Repository, Step};
use toolbay_sdk::{Result, given};

pub(crate) fn open(repo: Option<String>) -> Result<Repository> {
    Ok(Repository::open(given(repo).as_deref())?)
}

/// An argument that the chosen action cannot do without.
pub(crate) fn required(name: &str, argument: Option<String>) -> Result<String> {
    Ok(argument.ok_or_else(|| format!("This action needs a {name}."))?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Files {
    Many(Vec<String>),
    One(String),
}

impl From<Files> for Vec<String> {
    fn from(files: Files) -> Self {
        match files {
            Files::Many(paths) => paths,
            Files::One(path) => vec![path],
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Lines {
    Range(String),
    One(u32),
}

/// The first and last line of `7`, `7-9`, `7,9` or `7:9`; of the whole file by default.
pub(crate) fn line_range(lines: Option<Lines>) -> Result<(u32, u32)> {
    let text = match lines {
        Some(Lines::One(line)) => line.to_string(),
        Some(Lines::Range(text)) if !text.trim().is_empty() => text,
        _ => return Ok((1, u32::MAX)),
    };
    let (first, last) = text.split_once(['-', ',', ':']).unwrap_or((&text, &text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok((first, last)),
        _ => Err(format!("{text:?} is no range of lines. Write it as \"40-60\", counting from 1.")
            .into()),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ResetMode {
    Soft,
    Mixed,
    Hard,
}

pub(crate) fn reset(
    target: Option<String>,
    mode: Option<ResetMode>,
    files: Option<Files>,
) -> Result<Operation> {
    let target = target.unwrap_or_else(|| "HEAD".into());
    let mode = match mode {
        Some(ResetMode::Soft) => git::ResetMode::Soft,
        Some(ResetMode::Mixed) | None => git::ResetMode::Mixed,
        Some(ResetMode::Hard) => git::ResetMode::Hard,
    };
    match files {
        None => Ok(Operation::Reset((target, mode))),
        Some(files) if target == "HEAD" && mode == git::ResetMode::Mixed => {
            Ok(Operation::Unstage(files.into()))
        }
        Some(_) => {
            Err("With files, git_reset only unstages them. Leave out target and mode.".into())
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StashAction {
    Push,
    Pop,
    Apply,
    Drop,
    List,
}

pub(crate) fn stash(
    action: Option<StashAction>,
    message: Option<String>,
    index: u32,
) -> git::StashAction {
    match action {
        Some(StashAction::Push) | None => git::StashAction::Push(message),
        Some(StashAction::Pop) => git::StashAction::Pop(index),
        Some(StashAction::Apply) => git::StashAction::Apply(index),
        Some(StashAction::Drop) => git::StashAction::Drop(index),
        Some(StashAction::List) => git::StashAction::List,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StepAction {
    Continue,
    Abort,
}

pub(crate) fn step(
    parameter: &str,
    revision: Option<String>,
    action: Option<StepAction>,
) -> Result<Step> {
    match (revision, action) {
        (Some(revision), None) => Ok(Step::Start(revision)),
        (None, Some(StepAction::Continue)) => Ok(Step::Resume),
        (None, Some(StepAction::Abort)) => Ok(Step::Abort),
        _ => {
            Err(format!("Give either {parameter}, to start, or action, to go on or abort.").into())
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TagAction {
    List,
    Create,
    Delete,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum WorktreeAction {
    List,
    Add,
    Remove,
}
