//! Checking an installation. Each check uses a part as a window would, and reports that part's own advice.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolbay_dispatch::ModuleState;
use toolbay_os::Confiner;
use toolbay_policy::{Credential, Persona, Places, Policy, Source, cluster_check};
use toolbay_provider_gateway::{ServerAction, ServerReport};
use toolbay_sandbox::Kubeconfig;
use toolbay_search::Status as IndexStatus;
use toolbay_server::protocol::{Request, Status};
use toolbay_server::{Client, WorkspaceHints};

use crate::call::{call_as, plain};
pub use crate::finding::{Finding, Level};
use crate::ides::{Ide, check_entry, find_on_path};
use crate::plugin::check_settings;

#[derive(Default)]
struct Findings(Vec<Finding>);

/// Runs every check, for the workspace that the hints name. It starts the daemon if none runs.
pub fn examine(places: &Places, hints: &WorkspaceHints) -> Vec<Finding> {
    let mut found = Findings::default();
    let policy = Policy::load(places);
    match &policy {
        Ok(_) if places.config.exists() => {
            found.add("configuration", Level::Ok, format!("{} is valid.", places.config.display()))
        }
        Ok(_) => found.add(
            "configuration",
            Level::Ok,
            format!("There is no {}, so the defaults apply.", places.config.display()),
        ),
        Err(error) => found.add(
            "configuration",
            Level::Fault,
            format!("{error}\nCorrect the file; `toolbay schema` lets an editor check it."),
        ),
    }
    policy.iter().for_each(|policy| found.policies_and_credentials(policy));
    match find_on_path("git") {
        Some(git) => found.add("git", Level::Ok, git.display().to_string()),
        None => found.add(
            "git",
            Level::Warning,
            "git is not on the PATH, so only the tools that read work. Install it.".into(),
        ),
    }
    match Client::new(places.clone())
        .and_then(|client| Ok((status_once_compiled(&client)?, client)))
    {
        Ok((status, client)) => {
            found.daemon(&status, policy.as_ref().ok());
            if let Ok(policy) = &policy {
                let of_servers = found.servers(&client, hints, policy);
                found.session(&client, hints, policy, &status, &of_servers);
                found.index(&client, hints);
                found.model(&client, hints, policy);
                found.clusters(&client, hints, policy);
            }
        }
        Err(error) => found.add(
            "daemon",
            Level::Fault,
            format!("{error:#}\n`toolbay daemon run` shows why in this terminal."),
        ),
    }
    found.python(places);
    found.ides(hints.workspace().as_deref(), &places.config, policy.as_ref().ok());
    found.0
}

/// Starts the daemon if need be, and waits for the plugins: only compiling shows whether one is broken.
fn status_once_compiled(client: &Client) -> anyhow::Result<Status> {
    loop {
        let status: Status = client.ask(&Request::Status)?;
        if status.host.modules.iter().all(|module| module.state != ModuleState::Compiling) {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Findings {
    fn add(&mut self, check: &'static str, status: Level, message: String) {
        self.0.push(Finding { check, status, message });
    }

    fn policies_and_credentials(&mut self, policy: &Policy) {
        for file in policy.policy_files() {
            self.add("policy", Level::Ok, format!("{} applies.", file.display()));
        }
        for Credential { name, source, .. } in policy.credentials().map(Arc::as_ref) {
            let Source::File(file) = source else { continue };
            let problem = match std::fs::read_to_string(file) {
                Ok(secret) if secret.trim().is_empty() => "is empty".into(),
                Ok(_) => continue,
                Err(error) => format!("cannot be read: {error}"),
            };
            let fix = format!("Put the secret there, or correct [credentials.{name}].");
            let message =
                format!("The file {} of the credential {name} {problem}.", file.display());
            self.add("credentials", Level::Fault, format!("{message}\n{fix}"));
        }
    }

    fn daemon(&mut self, status: &Status, policy: Option<&Policy>) {
        self.add(
            "daemon",
            Level::Ok,
            format!(
                "toolbay {}, pid {}, with {} other client(s).",
                status.version, status.pid, status.clients
            ),
        );
        if policy.is_some_and(|policy| policy.daemon().http.is_some()) && status.http.is_none() {
            self.add("daemon", Level::Fault, "It does not serve HTTP. Run `toolbay daemon stop`; if that is not enough, the port is taken, and daemon.log says so.".into());
        }
        let ready: Vec<&str> = status
            .host
            .modules
            .iter()
            .filter(|module| module.state == ModuleState::Ready)
            .map(|module| module.name.as_str())
            .collect();
        self.add("plugins", Level::Ok, format!("Loaded: {}.", ready.join(", ")));
        for module in &status.host.modules {
            let (name, declared) = (&module.name, module.settings_schema.as_ref().zip(policy));
            if let Some(Err(mismatch)) =
                declared.map(|(schema, policy)| check_settings(name, schema, policy))
            {
                let fix = format!(
                    "Correct them under [plugins.{name}]; `toolbay plugin inspect {name}` shows which it takes."
                );
                self.add(
                    "plugins",
                    Level::Fault,
                    format!("The settings of {name} do not fit: {mismatch}.\n{fix}"),
                );
            }
        }
    }

    fn session(
        &mut self,
        client: &Client,
        hints: &WorkspaceHints,
        policy: &Policy,
        status: &Status,
        reported: &[String],
    ) {
        let info =
            call_as(client, hints.clone(), None, "session_info", json!({})).unwrap_or_default();
        let warnings = info["warnings"].as_array().into_iter().flatten().map(plain);
        for warning in warnings.filter(|warning| !reported.contains(warning)) {
            if status.host.audit_problems.contains(&warning) {
                self.add("audit log", Level::Fault, warning);
            } else if status.host.warnings.contains(&warning)
                && !policy.warnings().contains(&warning)
            {
                self.add(
                    "plugins",
                    Level::Fault,
                    format!(
                        "{warning}\nBuild or add it again, or run `toolbay plugin remove NAME`."
                    ),
                );
            } else {
                self.add(
                    "configuration",
                    Level::Warning,
                    format!("{warning}\nCorrect it in {}.", status.host.config.display()),
                );
            }
        }
    }

    /// Starts each server once. Returns the daemon's warnings that this has reported.
    fn servers(&mut self, client: &Client, hints: &WorkspaceHints, policy: &Policy) -> Vec<String> {
        let mut reported = Vec::new();
        for (name, _) in policy.servers() {
            let check = Request::Server {
                hints: hints.clone(),
                name: name.into(),
                action: ServerAction::Check,
            };
            let report: ServerReport = match client.ask(&check) {
                Ok(report) => report,
                Err(why) => {
                    self.add("servers", Level::Warning, format!("{why:#}."));
                    continue;
                }
            };
            reported.extend(report.problem.clone());
            let works = format!("{name} works, with {} tool(s)", report.tools.unwrap_or(0));
            let (status, message) = match (report.failure, report.problem, report.confined) {
                (Some(failure), ..) => (Level::Fault, failure),
                (None, Some(withheld), _) => (Level::Warning, withheld),
                (None, None, Some(false)) if Confiner::of_this_system().is_err() => (
                    Level::Warning,
                    format!(
                        "{works}, and with all of your own authority: this system cannot confine it."
                    ),
                ),
                (None, None, Some(false)) => (
                    Level::Warning,
                    format!(
                        "{works}, and with all of your own authority. To confine it, take confine = false out of [servers.{name}]."
                    ),
                ),
                (None, None, _) => (Level::Ok, format!("{works}.")),
            };
            self.add("servers", status, message);
        }
        reported
    }

    fn model(&mut self, client: &Client, hints: &WorkspaceHints, policy: &Policy) {
        match call_as(
            client,
            hints.clone(),
            None,
            "context_filter",
            json!({ "message": "is the model working?", "limit": 1 }),
        ) {
            Ok(ranked) if ranked["method"] == "hybrid" => {
                self.add("model", Level::Ok, "Search and the tool filter match by meaning.".into());
                self.add(
                    "device",
                    Level::Ok,
                    format!(
                        "It runs on the {}, with the {} provider.",
                        plain(&ranked["device"]),
                        plain(&ranked["provider"])
                    ),
                );
            }
            Ok(ranked) => self.add(
                "model",
                if policy.search().embeddings { Level::Warning } else { Level::Ok },
                plain(&ranked["note"]),
            ),
            Err(why) => self.add("device", Level::Fault, format!("{why:#}")),
        }
    }

    fn python(&mut self, places: &Places) {
        let (level, message) = match crate::interpreter::find(places) {
            Some(_) => (Level::Ok, "The interpreter for scripts and compute steps is installed."),
            None => (
                Level::Warning,
                "script_run and compute steps need the interpreter. `toolbay setup` builds it.",
            ),
        };
        self.add("python", level, message.into());
    }

    fn index(&mut self, client: &Client, hints: &WorkspaceHints) {
        match client.ask::<IndexStatus>(&Request::Index { hints: hints.clone(), awaited: false }) {
            Ok(index) if index.failed => self.add("index", Level::Fault, index.notes.join("\n")),
            Ok(index) if index.busy => self.add(
                "index",
                Level::Ok,
                "It is catching up; `toolbay index --wait` follows that.".into(),
            ),
            Ok(index) => self.add(
                "index",
                Level::Ok,
                [
                    vec![format!(
                        "{} files, {} chunks, {} embedded.",
                        index.files, index.chunks, index.embedded
                    )],
                    index.notes,
                ]
                .concat()
                .join("\n"),
            ),
            Err(why) => self.add("index", Level::Ok, format!("There is none here. {why}")),
        }
    }

    /// Through the gate, as a persona that the workspace may load.
    fn clusters(&mut self, client: &Client, hints: &WorkspaceHints, policy: &Policy) {
        let Some(check) = cluster_check() else { return };
        let call = |persona: Option<&str>, tool, arguments| {
            call_as(client, hints.clone(), persona, tool, arguments)
        };
        for cluster in policy.clusters() {
            let name = &cluster.name;
            if let Err(why) = Kubeconfig::read(&cluster.kubeconfig)
                .and_then(|kubeconfig| kubeconfig.check_context(&cluster.context))
            {
                self.add("clusters", Level::Fault, format!("{name}: {why}\nCorrect [clusters.{name}], or run `toolbay cluster remove {name}`."));
                continue;
            }
            let is_granted = |listed: Value| {
                listed["clusters"].as_array().into_iter().flatten().any(|granted| {
                    granted
                        .as_object()
                        .is_some_and(|fields| fields.values().any(|field| field == name))
                })
            };
            let mut personas = policy
                .personas()
                .filter(|persona| reaches_clusters(persona))
                .map(|persona| persona.name.as_str());
            let Some(persona) = personas.find(|persona| {
                call(Some(persona), &check.list_tool, json!({})).is_ok_and(is_granted)
            }) else {
                self.add("clusters", Level::Warning, format!("{name} was not tried: no persona that this workspace may load has it. Run this where one does."));
                continue;
            };
            let mut arguments = json!(check.probe_arguments);
            arguments[&check.cluster_parameter] = name.as_str().into();
            match call(Some(persona), &check.probe_tool, arguments) {
                Ok(_) => self.add(
                    "clusters",
                    Level::Ok,
                    format!("{name} answers, for the persona {persona}."),
                ),
                Err(why) => self.add("clusters", Level::Fault, format!("{why:#}")),
            }
        }
    }

    fn ides(&mut self, workspace: Option<&Path>, config: &Path, policy: Option<&Policy>) {
        let before = self.0.len();
        for ide in Ide::ALL {
            let (mut distrust, own) = (None, workspace.filter(|_| ide != Ide::ClaudeDesktop));
            for project in [None].into_iter().chain(own.map(Some)) {
                let Ok(file) = ide.file(project) else { continue };
                if let Some((status, message)) = check_entry(ide, &file, project, config, policy) {
                    self.add("ides", status, message);
                    distrust =
                        workspace.and_then(|folder| ide.trust_warning(folder, project.is_some()));
                }
            }
            if let Some(warning) = distrust {
                self.add("ides", Level::Warning, warning);
            }
        }
        if self.0.len() == before {
            self.add("ides", Level::Warning, "No IDE has toolbay. Run `toolbay install CLIENT`, with cursor, vscode, claude-code or another.".into());
        }
    }
}

/// Whether the persona has a module that it grants clusters.
fn reaches_clusters(persona: &Persona) -> bool {
    persona
        .grants
        .iter()
        .any(|(module, grant)| persona.has_module(module) && json!(grant).get("clusters").is_some())
}
