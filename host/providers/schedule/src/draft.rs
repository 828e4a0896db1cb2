//! Making a job from the arguments of `cron_add`, and checking that it could run.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolbay_dispatch::{Failure, Gate, Outcome, RequestContext, Window};
use toolbay_policy::{Confirmed, Route, suggestion};

use crate::condition::Condition;
use crate::error::{DraftError, MAX_INPUT_BYTES};
use crate::job::{Job, JobId, Poll, Task};
use crate::runner::Scheduler;
use crate::timing::Timing;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Add {
    #[schemars(length(min = 1, max = 100))]
    name: String,
    /// The skill to run.
    skill: Option<String>,
    /// Or a single tool.
    tool: Option<String>,
    /// The skill's inputs, or the tool's arguments.
    #[serde(default)]
    inputs: Map<String, Value>,
    /// Five fields, such as "30 8 * * 1-5".
    #[schemars(length(max = 500))]
    cron: Option<String>,
    /// For cron, such as "Europe/Berlin". Default: this window's.
    timezone: Option<String>,
    /// Or how often, such as "30m" or "1h".
    poll_interval: Option<String>,
    /// A read-only tool that is called first. The job runs only if it finds something new.
    poll_tool: Option<String>,
    #[serde(default)]
    poll_args: Map<String, Value>,
    /// "any" (the default), "count > 5" or "age > 3d".
    poll_condition: Option<String>,
    /// Default: true.
    enabled: Option<bool>,
}

/// This blocks, to read the time zone.
pub(crate) fn draft(context: &RequestContext, add: Add) -> Result<Job, DraftError> {
    let given = |text: Option<String>| {
        text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let action = match (given(add.skill), given(add.tool)) {
        (Some(skill), None) => Task::Skill(skill),
        (None, Some(tool)) => Task::Tool(tool),
        _ => return Err(DraftError::NoTask),
    };
    let timing = match (given(add.cron), given(add.poll_interval)) {
        (Some(cron), None) => {
            let own = || {
                toolbay_os::time_zone(&context.window.environment).iana_name().map(str::to_owned)
            };
            let timezone = given(add.timezone).or_else(own).ok_or(DraftError::NoZone)?;
            Timing::Cron { cron, timezone }
        }
        (None, Some(poll_interval)) => Timing::Interval { poll_interval },
        _ => return Err(DraftError::NoTiming),
    };
    let poll = match (given(add.poll_tool), given(add.poll_condition)) {
        (Some(tool), condition) => Some(Poll {
            tool,
            args: add.poll_args,
            condition: Condition(condition.unwrap_or("any".into())),
        }),
        (None, None) if add.poll_args.is_empty() => None,
        (None, _) => {
            return Err(DraftError::NoPollTool);
        }
    };
    poll.iter().try_for_each(|poll| poll.condition.check())?;
    if json!([json!(add.inputs), json!(poll)]).to_string().len() > MAX_INPUT_BYTES {
        return Err(DraftError::TooLarge);
    }
    let (next, enabled) = (timing.next(Timestamp::now())?, add.enabled != Some(false));
    Ok(Job {
        id: JobId {
            workspace: context.workspace().root().map(Path::to_owned),
            name: given(Some(add.name)).ok_or(DraftError::NoName)?,
        },
        persona: context.persona().name.clone(),
        project: context.project(),
        action,
        inputs: add.inputs,
        timing,
        poll,
        enabled,
        next_run: enabled.then_some(next),
        history: Vec::new(),
        fired: BTreeMap::new(),
    })
}

/// Fails on what every run would fail on. A skill's step may never be reached, so its refusal is
/// only returned.
pub(crate) async fn check_calls(
    scheduler: &Scheduler,
    context: &RequestContext,
    job: &Job,
) -> Result<Option<Failure>, Failure> {
    if let Some(poll) = &job.poll {
        check_call(
            &scheduler.gate,
            &context.window.by_route(Route::Reading),
            &poll.tool,
            &poll.args,
        )
        .await?;
    }
    let skill = match &job.action {
        Task::Skill(skill) => skill,
        Task::Tool(tool) => {
            check_call(
                &scheduler.gate,
                &context.window.by_route(Route::Indirect),
                tool,
                &job.inputs,
            )
            .await?;
            return Ok(None);
        }
    };
    let workflows = scheduler.workflows.all(context).await;
    let workflow =
        workflows.iter().find(|workflow| workflow.prompt.name == *skill).ok_or_else(|| {
            let names = workflows.iter().map(|workflow| workflow.prompt.name.as_str());
            DraftError::NoSkill { name: skill.clone(), hint: suggestion(skill, names) }
        })?;
    let mut inputs = job.inputs.clone();
    inputs.extend(job.poll.as_ref().map(|_| ("triggered_items".into(), json!([]))));
    workflow.prompt.accept(inputs)?;
    Ok(workflow.check(context).err())
}

async fn check_call(
    gate: &Gate,
    window: &Window,
    name: &str,
    arguments: &Map<String, Value>,
) -> Result<(), Failure> {
    let tool = gate.permitted_tool(window, name).await;
    let tool = tool.map_err(|refusal| refusal.with_outcome(Outcome::Arguments))?;
    let confirmation =
        gate.context(window).await.policy.check_confirmation(tool.action(), Confirmed::No);
    confirmation.map_err(|refusal| Failure::failed(Outcome::Arguments, refusal))?;
    tool.accept(arguments.clone()).map(drop)
}
