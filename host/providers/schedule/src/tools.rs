//! The `cron_` tools. A workspace sees only its own jobs.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_dispatch::{Failure, Next, NoArguments, RequestContext};
use toolbay_os::blocking;
use toolbay_policy::suggestion;

use crate::draft::{Add, check_calls, draft};
use crate::error::{JobError, MAX_JOBS};
use crate::job::{Job, Poll};
use crate::runner::Scheduler;

/// One call of a `cron_` tool. These tools have no needs, so it carries no rights.
pub(crate) struct Request {
    pub scheduler: Arc<Scheduler>,
    pub context: RequestContext,
    /// For a tool that has waited, and finds that the rules have changed.
    pub retry: Next,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Named {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Enable {
    name: String,
    /// Default: true.
    enabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StatusOf {
    /// One job, with all its kept runs. Default: every job, with its last three.
    name: Option<String>,
}

pub(crate) fn own_jobs(scheduler: &Scheduler, context: &RequestContext) -> Vec<Job> {
    scheduler.store.select(|job| job.id.workspace.as_deref() == context.workspace().root())
}

fn find(Request { scheduler, context, .. }: &Request, name: &str) -> Result<Job, JobError> {
    let jobs = own_jobs(scheduler, context);
    jobs.iter().find(|job| job.id.name == name.trim()).cloned().ok_or_else(|| {
        let hint = suggestion(name, jobs.iter().map(|job| job.id.name.as_str()));
        JobError::Unknown { name: name.into(), hint }
    })
}

/// Any persona may stop a job. Starting one would lend the caller the tools of the job's persona.
fn check_persona(context: &RequestContext, Job { id, persona, .. }: &Job) -> Result<(), JobError> {
    if *persona == context.persona().name {
        return Ok(());
    }
    Err(JobError::OtherPersona { name: id.name.clone(), persona: persona.clone() })
}

pub(crate) fn describe(job: &Job) -> Value {
    let mut described = json!({
        "name": job.id.name,
        "persona": job.persona,
        "inputs": job.inputs,
        "enabled": job.enabled,
    });
    for part in [json!(job.action), json!(job.timing)] {
        part.as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| described[key] = value.clone());
    }
    if let Some(Poll { tool, args, condition }) = &job.poll {
        (described["poll_tool"], described["poll_args"], described["poll_condition"]) =
            (json!(tool), json!(args), json!(condition));
    }
    described["next_run"] = json!(job.next_run);
    described["last_status"] = json!(job.history.first().map(|run| run.status));
    described
}

pub(crate) async fn list(
    Request { scheduler, context, .. }: Request,
    _: NoArguments,
) -> Result<Value, JobError> {
    let jobs: Value = own_jobs(&scheduler, &context).iter().map(describe).collect();
    Ok(json!({ "jobs": jobs }))
}

pub(crate) async fn add(
    Request { scheduler, context, retry }: Request,
    add: Add,
) -> Result<Next, Failure> {
    let drafting = context.clone();
    let job = blocking(move || draft(&drafting, add)).await?;
    let mut described = describe(&job);
    if let Some(refusal) = check_calls(&scheduler, &context, &job).await? {
        described["warning"] = format!("A step would be refused. {refusal}").into();
    }
    // Checking may have waited for a plugin.
    if !scheduler.gate.is_current(&context).await {
        return Ok(retry);
    }
    let insert = move |jobs: &mut Vec<Job>| {
        if jobs.iter().any(|other| other.id == job.id) {
            return Err(JobError::Duplicate(job.id.name));
        }
        if jobs.iter().filter(|other| other.id.workspace == job.id.workspace).count() >= MAX_JOBS {
            return Err(JobError::TooMany);
        }
        jobs.push(job);
        Ok(described)
    };
    Ok(scheduler.store.change(insert).await?.into())
}

pub(crate) async fn remove(request: Request, Named { name }: Named) -> Result<Value, JobError> {
    let id = find(&request, &name)?.id;
    let remove = move |jobs: &mut Vec<Job>| {
        jobs.retain(|job| job.id != id);
        Ok(json!({ "removed": id.name }))
    };
    request.scheduler.store.change(remove).await
}

pub(crate) async fn enable(
    request: Request,
    Enable { name, enabled }: Enable,
) -> Result<Value, JobError> {
    let (job, enabled) = (find(&request, &name)?, enabled != Some(false));
    if enabled {
        check_persona(&request.context, &job)?;
    }
    let switch = move |jobs: &mut Vec<Job>| {
        let job = jobs.iter_mut().find(|other| other.id == job.id).ok_or(JobError::Removed)?;
        if job.enabled != enabled {
            job.next_run = enabled.then(|| job.timing.next(Timestamp::now())).transpose()?;
            job.enabled = enabled;
        }
        Ok(describe(job))
    };
    request.scheduler.store.change(switch).await
}

pub(crate) async fn run_now(request: Request, Named { name }: Named) -> Result<Value, JobError> {
    let job = find(&request, &name)?;
    check_persona(&request.context, &job)?;
    // The job's calls would queue behind the one that waits for them.
    if request.context.window.caller.depth > 0 {
        return Err(JobError::Nested);
    }
    let run = request.scheduler.run_now(job).await;
    Ok(run.map_or(json!({ "status": "idle", "output": "The poll found nothing new." }), |run| {
        json!(run)
    }))
}

pub(crate) async fn status(
    request: Request,
    StatusOf { name }: StatusOf,
) -> Result<Value, JobError> {
    let (jobs, kept) = match name.filter(|name| !name.is_empty()) {
        Some(name) => (vec![find(&request, &name)?], usize::MAX),
        None => (own_jobs(&request.scheduler, &request.context), 3),
    };
    let with_runs = |mut job: Job| {
        job.history.truncate(kept);
        // It may quote what this persona may not see.
        if check_persona(&request.context, &job).is_err() {
            job.history
                .iter_mut()
                .for_each(|run| run.output = format!("Only the persona {} sees it.", job.persona));
        }
        let mut described = describe(&job);
        described["runs"] = json!(job.history);
        described
    };
    Ok(
        json!({ "now": Timestamp::now(), "jobs": jobs.into_iter().map(with_runs).collect::<Value>() }),
    )
}
