//! `server adopt`.

use std::io::{self, Write};

use serde_json::{Value, json};
use toolbay_manage::server::{self, Adopted, Adoption, Plan, SkippedServer};
use toolbay_manage::{Ide, plain};
use toolbay_policy::Places;
use toolbay_provider_gateway::ServerAction;

use super::Workspace;
use crate::commands::install::ide_parser;
use crate::output::{Format, confirm, printable};

#[derive(clap::Args)]
pub struct Adopt {
    /// The IDE. With --workspace, that project's file is read, and not the user's
    #[arg(value_name = "CLIENT", ignore_case = true, value_parser = ide_parser())]
    ide: Ide,
    /// A persona that gets the servers; may be repeated [default: the workspace's]
    #[arg(long = "persona", value_name = "NAME")]
    personas: Vec<String>,
    /// Run the servers that cannot be confined with all of your own authority
    #[arg(long)]
    no_confine: bool,
    /// Only show the plan
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

impl Adopt {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { ide, personas, no_confine, dry_run, workspace, format } = self;
        let mut plan = server::Adopt {
            ide,
            workspace: workspace.workspace.clone(),
            personas,
            confine: !no_confine,
        }
        .plan(places)?;
        // With --json, stdout has only the report.
        let tell = |text: &str| match format.is_json() {
            true => writeln!(io::stderr(), "{}", printable(text)),
            false => writeln!(io::stdout(), "{}", printable(text)),
        };
        tell(&format!(
            "In {}, for the persona {}:",
            plan.file.display(),
            plan.personas.join(", ")
        ))?;
        for server in std::mem::take(&mut plan.servers) {
            tell(&describe(&server, plan.is_of_project))?;
            // Whoever wrote the project's file may not be the user.
            if plan.is_of_project
                && !dry_run
                && !confirm(
                    "This comes from the project. Run it, with this grant, in every workspace of that persona?",
                )?
            {
                plan.left.push(SkippedServer {
                    entry: server.entry,
                    reason: "you have not confirmed it".into(),
                });
            } else {
                plan.servers.push(server);
            }
        }
        for SkippedServer { entry, reason } in &plan.left {
            tell(&format!("\n{entry} stays in the file: {reason}."))?;
        }

        let mut report = json!(plan);
        report["dry_run"] = dry_run.into();
        let outcome = match (plan.servers.is_empty(), dry_run) {
            (true, _) => "\nThere is no server to adopt. Nothing is changed.".into(),
            (false, true) => "\nNothing is changed, as this is a dry run.".into(),
            (false, false) => {
                let Adopted { backup, warning } = plan.apply(places)?;
                tell(&format!(
                    "\nThe file is edited, and its backup is {}. Starting each server once:",
                    backup.display()
                ))?;
                report["backup"] = json!(backup);
                check_each(&plan, &workspace, places, &mut report, tell)?;
                warning.as_deref().map(tell).transpose()?;
                format!(
                    "Restart {}. The grants are in {}; narrow them there.",
                    ide.name(),
                    places.config.display()
                )
            }
        };
        format.print(&report, || outcome)
    }
}

/// A server that does not start is adopted all the same. It may only lack a sign-in.
fn check_each(
    plan: &Plan,
    workspace: &Workspace,
    places: &Places,
    report: &mut Value,
    tell: impl Fn(&str) -> io::Result<()>,
) -> io::Result<()> {
    for (position, Adoption { draft, .. }) in plan.servers.iter().enumerate() {
        let checked = workspace.administer(places, &draft.name, ServerAction::Check);
        let (tools, failure) =
            checked.map_or_else(|why| (None, Some(why.to_string())), |it| (it.tools, it.failure));
        tell(&failure.clone().unwrap_or(format!(
            "{} works, with {} tool(s).",
            draft.name,
            tools.unwrap_or(0)
        )))?;
        let server = &mut report["servers"][position];
        (server["tools"], server["failure"]) = (json!(tools), json!(failure));
    }
    let names = Vec::from_iter(plan.servers.iter().map(|server| server.draft.name.as_str()));
    workspace.note_on_unlisted(places, &names).as_deref().map_or(Ok(()), tell)
}

/// Values are shown as JSON, so that none can pass for a line of the plan.
fn describe(server: &Adoption, is_of_project: bool) -> String {
    let Adoption { entry, is_known, granted_by, draft } = server;
    let name = &draft.name;
    let mut lines = vec![match (is_known, granted_by.join(", ")) {
        (false, _) => format!("\n{entry:?} becomes the server {name}, with all its tools."),
        (true, personas) if personas.is_empty() => {
            return format!("\n{entry:?} is the server {name} already, and keeps its grants.");
        }
        (true, personas) => {
            format!("\n{entry:?} is the server {name} already. {personas} will have all its tools.")
        }
    }];
    lines.extend(draft.table.iter().map(|(key, value)| format!("  {key}: {value}")));
    lines.extend(draft.credentials.iter().map(|credential| match &credential.env {
        Some(variable) => {
            format!("  The credential {} is your variable {variable:?}.", credential.name)
        }
        // What looks like a secret may be part of the command that the user is asked to trust.
        None if is_of_project => {
            format!("  The credential {} is {}.", credential.name, json!(credential.secret))
        }
        None => {
            format!("  The secret {} moves to {}.", credential.name, plain(&json!(credential.file)))
        }
    }));
    let grant = &draft.grant;
    for (verb, list) in [("read", &grant.read), ("write", &grant.write), ("reach", &grant.hosts)] {
        let shown = |item: &String| match item.as_str() {
            "*" => "any public host".into(),
            "." => "the workspace".into(),
            other => format!("{other:?}"),
        };
        let items: Vec<String> = list.iter().map(shown).collect();
        lines.extend((!items.is_empty()).then(|| format!("  It may {verb} {}.", items.join(", "))));
    }
    if draft.table.contains_key("confine") {
        lines.push("  It runs with all of your own authority.".into());
    } else if draft.table.contains_key("command") && grant.read.is_empty() && grant.write.is_empty()
    {
        lines.push("  It sees none of your files.".into());
    }
    lines.join("\n")
}
