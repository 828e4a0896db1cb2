//! The `cron_` tools. A workspace sees only its own jobs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolbay_policy::{Needs, Route, suggestion};
use toolbay_types::ToolManifest;

use super::MODULE;
use super::condition::Condition;
use super::job::{Action, Job, JobId, Poll};
use super::timing::Timing;
use crate::Tool;
use crate::dispatch::{Failure, Scene};
use crate::native::{NoArguments, manifest, parse};
use crate::window::Caller;

const MAX_JOBS: usize = 100;
const MAX_INPUT_BYTES: usize = 64 << 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Add {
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Enable {
    name: String,
    /// Default: true.
    enabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StatusOf {
    /// One job, with all its kept runs. Default: every job, with its last three.
    name: Option<String>,
}

pub(crate) fn all() -> &'static [Arc<Tool>] {
    static TOOLS: LazyLock<[Arc<Tool>; 6]> = LazyLock::new(|| {
        let reading = |manifest| ToolManifest { read_only: true, ..manifest };
        let everyday = |manifest| ToolManifest { everyday: true, ..manifest };
        [
            everyday(reading(manifest::<NoArguments>(
                "cron_list",
                "Lists this workspace's scheduled jobs, and when each runs next.",
                ["what is scheduled?", "show my recurring jobs", "when does the nightly check run?"],
            ))),
            everyday(manifest::<Add>(
                "cron_add",
                "Schedules a skill or a tool in this workspace, under the present persona: by cron, or whenever a poll finds something new.",
                ["run this every weekday morning", "check for new commits each hour", "set up a recurring job"],
            )),
            manifest::<Named>(
                "cron_remove",
                "Removes a scheduled job, with its history.",
                ["delete the scheduled job", "stop running this for good", "get rid of the cron entry"],
            ),
            manifest::<Enable>(
                "cron_enable",
                "Pauses or resumes a scheduled job.",
                ["pause the morning job", "turn the schedule back on", "disable the poll for now"],
            ),
            manifest::<Named>(
                "cron_run_now",
                "Runs a scheduled job at once, and returns how it went.",
                ["trigger the job now", "try the scheduled task without waiting", "run the nightly job early"],
            ),
            everyday(reading(manifest::<StatusOf>(
                "cron_status",
                "Shows the latest runs of scheduled jobs, with their results and errors.",
                ["did the scheduled job succeed?", "why did last night's run fail?", "show the job history"],
            ))),
        ]
        .map(|manifest| Arc::new(Tool::new(MODULE, &Needs::default(), manifest)))
    });
    &*TOOLS
}

pub(crate) async fn run(scene: &Scene<'_>, name: &str, arguments: Value) -> Result<Value, Failure> {
    match name {
        "cron_list" => Ok(json!({ "jobs": visible_jobs(scene) })),
        "cron_add" => add(scene, parse(arguments)?).await,
        "cron_remove" => remove(scene, parse(arguments)?).await,
        "cron_enable" => enable(scene, parse(arguments)?).await,
        "cron_run_now" => run_now(scene, parse(arguments)?).await,
        "cron_status" => status(scene, parse(arguments)?),
        _ => unreachable!("{name} is not in the module's list"),
    }
}

pub(crate) fn visible_jobs(scene: &Scene<'_>) -> Vec<Value> {
    let may_list = scene.standing.allows(all()[0].action(), Route::Direct);
    own_jobs(scene).iter().filter(|_| may_list).map(describe).collect()
}

fn own_jobs(scene: &Scene<'_>) -> Vec<Job> {
    scene.host.schedule.select(|job| job.id.workspace.as_deref() == scene.window.workspace.root())
}

fn failed(message: String) -> Failure {
    Failure::failed("error", message)
}

fn find(scene: &Scene<'_>, name: &str) -> Result<Job, Failure> {
    let jobs = own_jobs(scene);
    jobs.iter().find(|job| job.id.name == name.trim()).cloned().ok_or_else(|| {
        let hint = suggestion(name, jobs.iter().map(|job| job.id.name.as_str()));
        failed(format!("This workspace has no job {name}.{hint} cron_list shows its jobs."))
    })
}

/// Any persona may stop a job. Setting one going would lend it the job's tools.
fn check_persona(scene: &Scene<'_>, Job { id, persona, .. }: &Job) -> Result<(), Failure> {
    if *persona == scene.standing.persona().name {
        return Ok(());
    }
    let message = format!(
        "The job {} runs as {persona}, and only that persona may start it. Call persona_load first.",
        id.name
    );
    Err(Failure::refused("switch_to", message))
}

fn describe(job: &Job) -> Value {
    let mut described = json!({ "name": job.id.name, "persona": job.persona, "inputs": job.inputs, "enabled": job.enabled });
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

async fn add(scene: &Scene<'_>, add: Add) -> Result<Value, Failure> {
    let job = draft(scene, add).map_err(|message| Failure::failed("arguments", message))?;
    let mut described = describe(&job);
    if let Some(warning) = check_calls(scene, &job).await? {
        described["warning"] = warning.into();
    }
    let insert = move |jobs: &mut Vec<Job>| {
        if jobs.iter().any(|other| other.id == job.id) {
            return Err(format!(
                "This workspace has a job {} already. Choose another name, or cron_remove it first.",
                job.id.name
            ));
        }
        if jobs.iter().filter(|other| other.id.workspace == job.id.workspace).count() >= MAX_JOBS {
            return Err(format!("A workspace has at most {MAX_JOBS} jobs. Remove one."));
        }
        jobs.push(job);
        Ok(described)
    };
    scene.host.change_jobs(insert).await.map_err(failed)
}

fn draft(scene: &Scene<'_>, add: Add) -> Result<Job, String> {
    let given = |text: Option<String>| {
        text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let action = match (given(add.skill), given(add.tool)) {
        (Some(skill), None) => Action::Skill(skill),
        (None, Some(tool)) => Action::Tool(tool),
        _ => return Err("Give either skill or tool.".into()),
    };
    let timing = match (given(add.cron), given(add.poll_interval)) {
        (Some(cron), None) => {
            let own =
                || toolbay_os::time_zone(&scene.window.environment).iana_name().map(str::to_owned);
            let timezone = given(add.timezone)
                .or_else(own)
                .ok_or("This window's time zone has no name. Give timezone.")?;
            Timing::Cron { cron, timezone }
        }
        (None, Some(poll_interval)) => Timing::Interval { poll_interval },
        _ => return Err("Give either cron or poll_interval.".into()),
    };
    let poll = match (given(add.poll_tool), given(add.poll_condition)) {
        (Some(tool), condition) => Some(Poll {
            tool,
            args: add.poll_args,
            condition: Condition(condition.unwrap_or("any".into())),
        }),
        (None, None) if add.poll_args.is_empty() => None,
        (None, _) => {
            return Err("poll_args and poll_condition go with a poll_tool. Give one.".into());
        }
    };
    poll.iter().try_for_each(|poll| poll.condition.check())?;
    if json!([json!(add.inputs), json!(poll)]).to_string().len() > MAX_INPUT_BYTES {
        return Err(format!("A job's inputs take at most {} KiB.", MAX_INPUT_BYTES >> 10));
    }
    let (next, enabled) = (timing.next(Timestamp::now())?, add.enabled != Some(false));
    Ok(Job {
        id: JobId {
            workspace: scene.window.workspace.root().map(Path::to_owned),
            name: given(Some(add.name)).ok_or("The name is empty.")?,
        },
        persona: scene.standing.persona().name.clone(),
        project: scene.window.workspace.project(&scene.standing),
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

/// Fails on what every run would fail on. A skill's step may be one that never runs, so that is a warning.
async fn check_calls(scene: &Scene<'_>, job: &Job) -> Result<Option<String>, Failure> {
    let bad_arguments = |message| Failure::failed("arguments", message);
    let check = async |route, name: &str, arguments: &Map<String, Value>| {
        let window = scene.window.for_caller(Caller { route, ..scene.window.caller.clone() });
        let tool = scene
            .host
            .permitted_tool(&window, name)
            .await
            .map_err(|refusal| Failure { outcome: "arguments", ..refusal })?;
        tool.accept(arguments.clone()).map(drop).map_err(bad_arguments)
    };
    if let Some(poll) = &job.poll {
        check(Route::Reading, &poll.tool, &poll.args).await?;
    }
    match &job.action {
        Action::Tool(name) => check(Route::Indirect, name, &job.inputs).await.map(|()| None),
        Action::Skill(name) => {
            let workflows = scene.workflows().await;
            let workflow = workflows.iter().find(|workflow| workflow.prompt.name == *name).ok_or_else(|| {
                let hint = suggestion(name, workflows.iter().map(|workflow| workflow.prompt.name.as_str()));
                bad_arguments(format!("There is no skill {name} that can run here.{hint} skill_list shows the skills."))
            })?;
            let mut inputs = job.inputs.clone();
            inputs.extend(job.poll.as_ref().map(|_| ("triggered_items".into(), json!([]))));
            workflow.prompt.accept(inputs).map_err(bad_arguments)?;
            Ok(scene
                .check_workflow(workflow)
                .err()
                .map(|refusal| format!("A step would be refused. {}", refusal.message)))
        }
    }
}

async fn remove(scene: &Scene<'_>, Named { name }: Named) -> Result<Value, Failure> {
    let id = find(scene, &name)?.id;
    let remove = move |jobs: &mut Vec<Job>| {
        jobs.retain(|job| job.id != id);
        Ok(json!({ "removed": id.name }))
    };
    scene.host.change_jobs(remove).await.map_err(failed)
}

async fn enable(scene: &Scene<'_>, Enable { name, enabled }: Enable) -> Result<Value, Failure> {
    let (job, enabled) = (find(scene, &name)?, enabled != Some(false));
    if enabled {
        check_persona(scene, &job)?;
    }
    let switch = move |jobs: &mut Vec<Job>| {
        let job = jobs
            .iter_mut()
            .find(|other| other.id == job.id)
            .ok_or("The job has just been removed.")?;
        if job.enabled != enabled {
            job.next_run = enabled.then(|| job.timing.next(Timestamp::now())).transpose()?;
            job.enabled = enabled;
        }
        Ok(describe(job))
    };
    scene.host.change_jobs(switch).await.map_err(failed)
}

async fn run_now(scene: &Scene<'_>, Named { name }: Named) -> Result<Value, Failure> {
    let job = find(scene, &name)?;
    check_persona(scene, &job)?;
    // The job's calls would queue behind the one that waits for them.
    if scene.window.caller.depth > 0 {
        return Err(failed(
            "A skill cannot run a job. Have it call the job's skill or tool.".into(),
        ));
    }
    let run = scene.host.run_now(job).await;
    Ok(run.map_or(json!({ "status": "idle", "output": "The poll found nothing new." }), |run| {
        json!(run)
    }))
}

fn status(scene: &Scene<'_>, StatusOf { name }: StatusOf) -> Result<Value, Failure> {
    let (jobs, kept) = match name.filter(|name| !name.is_empty()) {
        Some(name) => (vec![find(scene, &name)?], usize::MAX),
        None => (own_jobs(scene), 3),
    };
    let with_runs = |mut job: Job| {
        job.history.truncate(kept);
        // It may quote what this persona may not see.
        if check_persona(scene, &job).is_err() {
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
