//! `plugin test`: declared cases, through the real gate and sandbox, in a home and a workspace of their own.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml_edit::{Array, value};
use toolbay_policy::{ConfigFile, Places};
use toolbay_workspace::{CannedReply, Host, Inspection, Window};

use super::asks::{self, HttpTerms};
use crate::commands::daemon::SHIPPED;
use crate::output::say;

const MODULE: &str = "tested";

#[derive(clap::Args)]
pub struct Test {
    /// The plugin's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Test this .wasm file, and build nothing
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    #[serde(default)]
    settings: toml::Table,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: Option<String>,
    tool: String,
    #[serde(default)]
    arguments: Map<String, Value>,
    /// The workspace's.
    #[serde(default)]
    files: BTreeMap<PathBuf, String>,
    #[serde(default)]
    http: Vec<CannedReply>,
    text: Option<String>,
    contains: Option<String>,
    result: Option<Value>,
    error: Option<String>,
}

impl Test {
    pub async fn run(self, places: &Places) -> anyhow::Result<()> {
        let file = self.folder.join("cases.toml");
        let text = std::fs::read_to_string(&file)
            .with_context(|| format!("cannot read {}", file.display()))?;
        let cases: Cases =
            toml::from_str(&text).with_context(|| format!("{} is invalid", file.display()))?;
        let component =
            self.component.map_or_else(|| super::build::build(&self.folder, places), Ok)?;
        let plugin = super::inspect(&component, places).await?;

        let home = tempfile::tempdir()?;
        let root = home.path().canonicalize()?;
        let own = Places::under(&root.join("home"));
        configure(&own, &std::path::absolute(component)?, &plugin, &cases)?;
        // Only the compiled plugins are shared with the user's home.
        let host = Host::start_with_compiled(
            own,
            if plugin.needs.tools { SHIPPED } else { &[] },
            &places.cache,
        )?;

        let mut failures = 0;
        for (number, case) in cases.case.iter().enumerate() {
            let name =
                case.name.clone().unwrap_or_else(|| format!("{} ({})", case.tool, number + 1));
            let outcome = case
                .run(&host, &root.join(format!("case-{}", number + 1)), plugin.needs.git.is_some())
                .await;
            failures += usize::from(outcome.is_err());
            say(outcome.map_or_else(
                |why| format!("FAILED  {name}: {why:#}"),
                |()| format!("ok      {name}"),
            ))?;
        }
        ensure!(failures == 0, "{failures} of {} cases failed", cases.case.len());
        ensure!(!cases.case.is_empty(), "{} has no case", file.display());
        say(format!("All {} cases passed.", cases.case.len()))
    }
}

/// Grants all that it asks for. No request leaves the machine, and no cluster is named.
fn configure(
    places: &Places,
    component: &Path,
    plugin: &Inspection,
    cases: &Cases,
) -> anyhow::Result<()> {
    let mut config = ConfigFile::open(places)?;
    let table = config.table(&["plugins", MODULE])?;
    table.insert("path", value(component.to_str().context("the plugin's path is not UTF-8")?));
    table.insert(
        "settings",
        value(toml::Value::from(cases.settings.clone()).to_string().parse::<toml_edit::Value>()?),
    );
    config
        .table(&["personas", "developer"])?
        .insert("add_modules", value(Array::from_iter([MODULE])));
    let terms = HttpTerms {
        methods: ["GET", "POST", "PUT", "PATCH", "DELETE"].map(String::from).into(),
        ..HttpTerms::default()
    };
    for ask in asks::of(&plugin.needs) {
        ask.grant(config.table(&["personas", "developer", "grants", MODULE])?, &terms)?;
    }
    Ok(config.save()?)
}

impl Case {
    async fn run(&self, host: &Arc<Host>, workspace: &Path, needs_git: bool) -> anyhow::Result<()> {
        ensure!(
            self.text.is_some()
                || self.contains.is_some()
                || self.result.is_some()
                || self.error.is_some(),
            "it expects nothing; give text, contains, result or error"
        );
        std::fs::create_dir(workspace)?;
        for (path, content) in &self.files {
            ensure!(
                path.components().all(|part| matches!(part, Component::Normal(_))),
                "the file {} is not inside the workspace",
                path.display()
            );
            super::new::write(&workspace.join(path), content)?;
        }
        let identity = ["AUTHOR", "COMMITTER"].into_iter().flat_map(|role| {
            [("NAME", "Case"), ("EMAIL", "case@example.com")]
                .map(|(key, text)| (format!("GIT_{role}_{key}").into(), text.into()))
        });
        let environment: Arc<[_]> =
            std::env::vars_os().filter(|(name, _)| name == "PATH").chain(identity).collect();
        for arguments in
            ["init --initial-branch=main", "add --all", "commit --allow-empty --message=Start"]
                .into_iter()
                .filter(|_| needs_git)
        {
            let git = Command::new("git")
                .current_dir(workspace)
                .env_clear()
                .envs(environment.iter().cloned())
                .args(arguments.split(' '))
                .output()?;
            ensure!(
                git.status.success(),
                "git {arguments} failed: {}",
                String::from_utf8_lossy(&git.stderr)
            );
        }

        let mut window = Window::new(
            host.open(Some(workspace.into())).await,
            environment,
            Vec::new(),
            Vec::new(),
        );
        window.canned = Some(self.http.as_slice().into());
        let reply = host.call(&window, &self.tool, self.arguments.clone()).await?;
        let is_error = reply.is_error;
        let (texts, structured) = reply.into_parts();
        let text = texts.join("\n");
        ensure!(
            is_error == self.error.is_some(),
            "it {}: {text:.1000}",
            if is_error { "failed" } else { "succeeded" }
        );
        for part in self.error.iter().chain(&self.contains) {
            ensure!(text.contains(part), "{part:?} is not in {:.1000}", json!(text).to_string());
        }
        if let Some(expected) = &self.text {
            ensure!(
                text == *expected,
                "expected {expected:?}, and got {:.1000}",
                json!(text).to_string()
            );
        }
        if let Some(expected) = &self.result {
            ensure!(
                structured.is_some_and(|found| has(&found, expected)),
                "expected {expected}, and got {text:.1000}"
            );
        }
        Ok(())
    }
}

/// An object may have further members.
fn has(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => expected
            .iter()
            .all(|(key, expected)| found.get(key).is_some_and(|found| has(found, expected))),
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(found, expected)| has(found, expected))
        }
        (Value::Number(found), Value::Number(expected)) => {
            found == expected
                || (found.is_f64() || expected.is_f64()) && found.as_f64() == expected.as_f64()
        }
        _ => found == expected,
    }
}
