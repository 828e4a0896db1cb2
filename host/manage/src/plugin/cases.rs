//! Testing a plugin: its `cases.toml` runs through the real gate and sandbox, in a temporary home,
//! with a workspace for each case.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml_edit::{Array, value};
use toolbay_dispatch::Reply;
use toolbay_os::{canonical, own_variables};
use toolbay_policy::{Capability, ConfigFile, HttpTerms, PermissionRequest, Places};
use toolbay_provider_components::Inspection;
use toolbay_types::CannedReply;

const MODULE: &str = "tested";

/// The cases of one plugin.
pub struct TestSuite {
    file: PathBuf,
    cases: Cases,
}

/// The tool call that a case makes.
pub struct CaseCall<'a> {
    /// The case's workspace folder.
    pub workspace: &'a Path,
    /// The environment variables of the calling window.
    pub environment: Arc<[(OsString, OsString)]>,
    /// The replies that the plugin's HTTP requests get, in place of the network's.
    pub http: &'a [CannedReply],
    /// The tool's name.
    pub tool: &'a str,
    /// The tool's arguments.
    pub arguments: Map<String, Value>,
}

/// A host that serves the temporary home of a test.
pub trait ToolCaller {
    /// Calls a tool through the gate, from a new window.
    fn call(&self, call: CaseCall<'_>) -> impl Future<Output = anyhow::Result<Reply>>;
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
    /// The files of the case's workspace.
    #[serde(default)]
    files: BTreeMap<PathBuf, String>,
    #[serde(default)]
    http: Vec<CannedReply>,
    text: Option<String>,
    contains: Option<String>,
    result: Option<Value>,
    error: Option<String>,
}

impl TestSuite {
    /// Reads the `cases.toml` in a plugin's folder.
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let file = folder.join("cases.toml");
        let text = std::fs::read_to_string(&file)
            .with_context(|| format!("cannot read {}", file.display()))?;
        let cases =
            toml::from_str(&text).with_context(|| format!("{} is invalid", file.display()))?;
        Ok(Self { file, cases })
    }

    /// Runs every case against a component, and returns how many there are. It fails if any case does.
    ///
    /// `start_host` gets the temporary home and the plugin. `report` gets each case's name and outcome.
    pub async fn run<Caller: ToolCaller>(
        &self,
        component: &Path,
        places: &Places,
        start_host: impl AsyncFnOnce(Places, &Inspection) -> anyhow::Result<Caller>,
        mut report: impl FnMut(&str, anyhow::Result<()>) -> anyhow::Result<()>,
    ) -> anyhow::Result<usize> {
        let Self { file, cases } = self;
        let plugin = super::inspect(component, places).await?;

        let home = tempfile::tempdir()?;
        let root = canonical(&home)?;
        let own = Places::under(&root.join("home"));
        configure(&own, &std::path::absolute(component)?, &plugin, cases)?;
        let caller = start_host(own, &plugin).await?;

        let mut failures = 0;
        for (number, case) in cases.case.iter().enumerate() {
            let name =
                case.name.clone().unwrap_or_else(|| format!("{} ({})", case.tool, number + 1));
            let outcome = case
                .run(
                    &caller,
                    &root.join(format!("case-{}", number + 1)),
                    plugin.needs.has(Capability::Git),
                )
                .await;
            failures += usize::from(outcome.is_err());
            report(&name, outcome)?;
        }
        ensure!(failures == 0, "{failures} of {} cases failed", cases.case.len());
        ensure!(!cases.case.is_empty(), "{} has no case", file.display());
        Ok(cases.case.len())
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
    for request in PermissionRequest::all_of(&plugin.needs) {
        request.grant(config.table(&["personas", "developer", "grants", MODULE])?, &terms)?;
    }
    Ok(config.save()?)
}

impl Case {
    async fn run(
        &self,
        caller: &impl ToolCaller,
        workspace: &Path,
        needs_git: bool,
    ) -> anyhow::Result<()> {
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
            crate::embedded::write(&workspace.join(path), content)?;
        }
        let identity = ["AUTHOR", "COMMITTER"].into_iter().flat_map(|role| {
            [("NAME", "Case"), ("EMAIL", "case@example.com")]
                .map(|(key, text)| (format!("GIT_{role}_{key}").into(), text.into()))
        });
        let environment: Arc<[_]> = own_variables(&["PATH"]).chain(identity).collect();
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

        let call = CaseCall {
            workspace,
            environment,
            http: &self.http,
            tool: &self.tool,
            arguments: self.arguments.clone(),
        };
        let reply = caller.call(call).await?;
        let is_error = reply.is_error;
        let (texts, structured) = reply.into_parts();
        let text = texts.join("\n");
        ensure!(
            is_error == self.error.is_some(),
            "it {}: {text:.8000}",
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
