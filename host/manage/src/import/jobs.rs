//! The schedules of ai-workflow. Each job is added as `cron_add` would, and so meets the same checks.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use toolbay_server::{Client, WorkspaceHints};

use super::ai_workflow::Known;
use super::importer::Importer;
use crate::call::call_as;

const JOB_KEYS: [&str; 8] =
    ["name", "skill", "inputs", "enabled", "cron", "trigger", "poll_interval", "condition"];

impl Importer<'_> {
    pub(super) fn jobs(&mut self, schedules: &Value, known: &Known, fallback: Option<&Path>) {
        for job in schedules["jobs"].as_array().into_iter().flatten() {
            let what = format!("the job {}", job["name"].as_str().unwrap_or("?"));
            match self.job(job, schedules, known, fallback) {
                Ok(Some(how)) => self.report.imported.push(format!("{what}, {how}")),
                Ok(None) => self.report.unchanged.push(what.clone()),
                Err(why) => self.skip(&what, format!("{why:#}")),
            }
            self.skip_others(&format!("{what}, its "), job, &JOB_KEYS);
        }
        self.skip_others("schedules.", schedules, &["enabled", "timezone", "jobs", "poll_sources"]);
    }

    /// None if the workspace has a job of that name.
    fn job(
        &self,
        job: &Value,
        schedules: &Value,
        known: &Known,
        fallback: Option<&Path>,
    ) -> anyhow::Result<Option<String>> {
        if [job, schedules]
            .iter()
            .any(|part| !part["enabled"].is_boolean() && !part["enabled"].is_null())
        {
            bail!("enabled is neither true nor false.");
        }
        let mut arguments = json!({
            "name": job["name"], "skill": job["skill"], "inputs": job["inputs"], "cron": job["cron"], "poll_interval": job["poll_interval"],
            "timezone": schedules["timezone"], "enabled": job["enabled"] != false && schedules["enabled"] != false,
        });
        if let Some(name) = job["condition"].as_str() {
            let source = schedules["poll_sources"]
                .get(name)
                .with_context(|| format!("there is no poll source {name}."))?;
            (arguments["poll_tool"], arguments["poll_args"], arguments["poll_condition"]) =
                (source["type"].clone(), source["args"].clone(), source["condition"].clone());
        }
        let named = ["repo", "project"]
            .iter()
            .find_map(|key| known.repositories.get(job["inputs"][key].as_str()?));
        let only = known
            .repositories
            .values()
            .next()
            .filter(|_| known.repositories.len() == 1 && job["inputs"]["repo"].is_null());
        let folder = named
            .map(|folder| folder.as_path())
            .or(fallback)
            .or(only.map(|folder| folder.as_path()));
        let folder = folder.context("a job belongs to a workspace, and this one names none of the repositories. Import again with --workspace DIR.")?;
        ensure!(
            folder.is_dir(),
            "its workspace {} does not exist. Import again once it does.",
            folder.display()
        );
        if self.report.dry_run {
            return Ok(Some(format!("in {}, if its skill and tools are there", folder.display())));
        }

        let client = Client::new(self.places.clone())?;
        let call = |persona: &str, tool, arguments| {
            call_as(
                &client,
                WorkspaceHints::of_this_process(Some(folder.into())),
                Some(persona),
                tool,
                arguments,
            )
        };
        let naming_it = known.personas.iter().filter(|(_, skills)| {
            skills.as_array().is_some_and(|skills| skills.contains(&job["skill"]))
        });
        let mut personas = naming_it.map(|(name, _)| name.as_str()).chain(["devops"]);
        let (persona, listed) = personas
            .find_map(|persona| Some((persona, call(persona, "cron_list", json!({})).ok()?)))
            .context("its workspace may load neither devops nor an imported persona that names its skill.")?;
        if let Some(other) = listed["jobs"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|other| other["name"] == job["name"])
        {
            let is_same =
                ["skill", "cron", "poll_interval"].iter().all(|key| other[key] == job[key]);
            ensure!(is_same, "its workspace has another job of that name, which stays.");
            return Ok(None);
        }
        let added = call(persona, "cron_add", arguments)?;
        Ok(Some(
            format!(
                "in {} as {persona}. {}",
                folder.display(),
                added["warning"].as_str().unwrap_or_default()
            )
            .trim_end()
            .into(),
        ))
    }
}
