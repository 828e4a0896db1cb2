//! The one gate. Listing a tool and every way of calling it ask [`WorkspacePolicy::authorize`].

mod permit;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::permit::{DataFolders, Folders, Permit};
use crate::cluster::{self, EVERY_CLUSTER};
use crate::{Access, GitAccess, Grant, Needs, Persona, WorkspacePolicy, http, paths};

/// What the gate needs to know about a tool.
#[derive(Debug, Clone, Copy)]
pub struct ToolFacts<'a> {
    /// The name that it is listed under.
    pub name: &'a str,
    /// The module that offers it.
    pub module: &'a str,
    /// What its manifest declares.
    pub needs: &'a Needs,
    /// It claims to change nothing, and is held to that.
    pub read_only: bool,
    /// It may lose data.
    pub destructive: bool,
}

/// How a call reaches a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// By its own name, which the IDE's approval prompt shows.
    Direct,
    /// Through another tool, or a job.
    Indirect,
    /// The same, for one that may itself change nothing.
    Reading,
}

/// Why the gate said no.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The persona lacks the tool's module.
    Module,
    /// The persona's `deny_tools` names it.
    Denied,
    /// It needs a folder, and the workspace has none.
    NoFolder,
    /// It needs file access that is not granted.
    Files(Access),
    /// It needs git access that is not granted.
    Git(GitAccess),
    /// It needs access to its data that is not granted.
    Data(Access),
    /// None of the hosts that it needs is granted.
    Http,
    /// No cluster is granted with the access that it needs.
    Cluster(Access),
    /// It needs the search engine, which is not granted.
    Search,
    /// It needs a model, which is not granted.
    Model,
    /// It needs to call other tools, which is not granted.
    Tools,
    /// It may change something, and was called for something that may not.
    NotReadOnly,
    /// It is destructive, and was called through another tool.
    Indirect,
}

/// A refusal, with a message that names the cause and the way out.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// Why.
    pub cause: Cause,
    message: String,
}

impl WorkspacePolicy {
    /// Decides whether a tool may run in this workspace now, and with what.
    pub fn authorize(&self, tool: ToolFacts<'_>, route: Route) -> Result<Permit, Refusal> {
        self.decide(self.persona(), tool, route)
            .map_err(|cause| Refusal { cause, message: self.explain(tool, cause) })
    }

    /// Why a tool is allowed: what it needs, beside what its module is granted.
    pub fn justify(&self, tool: ToolFacts<'_>) -> (Needs, Option<&Grant>) {
        (
            if tool.read_only { tool.needs.reading() } else { tool.needs.clone() },
            self.persona().grants.get(tool.module),
        )
    }

    /// The same decision for listing, without the cost of explaining a refusal.
    pub fn allows(&self, tool: ToolFacts<'_>, route: Route) -> bool {
        self.decide(self.persona(), tool, route).is_ok()
    }

    fn decide(
        &self,
        persona: &Persona,
        tool: ToolFacts<'_>,
        route: Route,
    ) -> Result<Permit, Cause> {
        if !persona.has_module(tool.module) {
            return Err(Cause::Module);
        }
        if persona.deny_tools.iter().any(|name| name == tool.name) {
            return Err(Cause::Denied);
        }
        let needs = if tool.read_only { &tool.needs.reading() } else { tool.needs };
        let grant = persona.grants.get(tool.module);
        let folders = match needs.files {
            Some(access) => self.folders_for(grant, access)?,
            None => Folders::default(),
        };
        if needs.git.is_some() && self.root.is_none() {
            return Err(Cause::NoFolder);
        }
        if let Some(access) = needs.git.filter(|_| grant.and_then(|grant| grant.git) < needs.git) {
            return Err(Cause::Git(access));
        }
        let granted_data = grant.and_then(|grant| grant.data);
        if let Some(access) = needs.data.filter(|_| granted_data < needs.data) {
            return Err(Cause::Data(access));
        }
        if needs.search && grant.and_then(|grant| grant.search) != Some(true) {
            return Err(Cause::Search);
        }
        if needs.model && grant.and_then(|grant| grant.model) != Some(true) {
            return Err(Cause::Model);
        }
        if needs.tools && grant.and_then(|grant| grant.tools) != Some(true) {
            return Err(Cause::Tools);
        }
        let http = self.http_for(grant, needs)?;
        let clusters = needs.cluster.map(|access| self.clusters_for(grant, access)).transpose()?;
        if !tool.read_only && route == Route::Reading {
            return Err(Cause::NotReadOnly);
        }
        if tool.destructive && route != Route::Direct && !persona.allow_indirect {
            return Err(Cause::Indirect);
        }
        Ok(Permit {
            persona: persona.name.clone(),
            workspace: self.root.clone(),
            folders,
            git: needs.git,
            // A read-only tool may keep its own records up to date, where the persona allows that.
            data: tool.needs.data.min(granted_data),
            data_folders: None,
            http,
            clusters: clusters.unwrap_or_default(),
            search: needs.search,
            model: needs.model,
            tools: needs.tools.then_some(if tool.read_only {
                Route::Reading
            } else {
                Route::Indirect
            }),
            capsule_file: grant.and_then(|grant| grant.capsule_file) == Some(true),
            deny_paths: persona.deny_paths.clone(),
            own_files: self.policy.own_files.clone(),
        })
    }

    fn http_for(&self, grant: Option<&Grant>, needs: &Needs) -> Result<http::Rules, Cause> {
        let entries = grant.into_iter().flat_map(|grant| grant.http.iter().flatten());
        let entries =
            entries.filter(|entry| needs.http.iter().any(|host| host.overlaps(&entry.host)));
        let credential = |name: &String| self.policy.credentials[name].clone();
        let granted: Vec<_> = entries
            .map(|entry| (entry.clone(), entry.credential.as_ref().map(credential)))
            .collect();
        if granted.is_empty() && !needs.http.is_empty() {
            return Err(Cause::Http);
        }
        Ok(http::Rules { declared: needs.http.clone(), granted })
    }

    fn clusters_for(
        &self,
        grant: Option<&Grant>,
        access: Access,
    ) -> Result<Vec<cluster::Rules>, Cause> {
        let granted =
            grant.and_then(|grant| grant.clusters.as_ref()).ok_or(Cause::Cluster(access))?;
        let rules = self.policy.clusters.iter().filter_map(|cluster| {
            granted.get(&cluster.name).or(granted.get(EVERY_CLUSTER))?.rules(cluster, access)
        });
        let rules: Vec<_> = rules.collect();
        if rules.iter().any(|rules| rules.access == access) {
            Ok(rules)
        } else {
            Err(Cause::Cluster(access))
        }
    }

    fn folders_for(&self, grant: Option<&Grant>, access: Access) -> Result<Folders, Cause> {
        let grant = grant.ok_or(Cause::Files(access))?;
        let locate = |granted: &Option<Vec<PathBuf>>| -> Vec<PathBuf> {
            granted.iter().flatten().filter_map(|folder| self.locate(folder)).collect()
        };
        let mut write = locate(&grant.write);
        let read = [locate(&grant.read), write.clone()].concat();
        if access == Access::Read {
            write.clear();
        }
        let needed = if access == Access::Read { &read } else { &write };
        match (needed.is_empty(), &self.root) {
            (false, _) => Ok(Folders { read, write }),
            (true, None) => Err(Cause::NoFolder),
            (true, Some(_)) => Err(Cause::Files(access)),
        }
    }

    /// Where a granted folder is. Inside the workspace no link is followed: a repository could
    /// ship `notes` as a link to anywhere, and nothing in a workspace may widen a grant.
    pub fn locate(&self, granted: &Path) -> Option<PathBuf> {
        let Some(root) = &self.root else {
            let stands_alone = granted.is_absolute() || granted.starts_with("~");
            return stands_alone.then(|| paths::resolve(&paths::expand(granted, Path::new("/"))));
        };
        let mut spellings = paths::spellings(&paths::expand(granted, root));
        spellings.find(|path| path.starts_with(root) || !path.ancestors().any(Path::is_symlink))
    }

    /// The folders granted to a module that lead nowhere.
    pub fn missing_folders(&self, module: &str) -> Vec<String> {
        let grant = self.persona().grants.get(module).into_iter();
        let granted = grant.flat_map(|grant| grant.read.iter().chain(&grant.write).flatten());
        let warn = |folder: PathBuf| {
            let problem = match folder.canonicalize() {
                Ok(real) if real == folder => return None,
                Ok(_) => "is a link, which grants nothing; grant its target instead",
                Err(_) => "does not exist",
            };
            Some(format!("The folder {}, granted to {module}, {problem}.", folder.display()))
        };
        granted.filter_map(|folder| self.locate(folder)).filter_map(warn).collect()
    }

    fn explain(&self, tool: ToolFacts<'_>, cause: Cause) -> String {
        let ToolFacts { name, module, .. } = tool;
        if self.policy.grants_nothing() {
            return format!("{name} is not available until the configuration is valid.");
        }
        let persona = &self.persona().name;
        let (why, edit) = match cause {
            Cause::Module => (
                format!(
                    "{name} belongs to the module {module}, which the persona {persona} does not have."
                ),
                format!("add \"{module}\" to add_modules under [personas.{persona}]"),
            ),
            Cause::Denied => (
                format!("{name} is denied to the persona {persona}."),
                format!("remove it from deny_tools under [personas.{persona}]"),
            ),
            Cause::Files(access) => (
                format!(
                    "{name} needs to {access} files, which the persona {persona} does not grant to {module}."
                ),
                format!("set {access} = [\"<folder>\"] under [personas.{persona}.grants.{module}]"),
            ),
            Cause::Git(access) => (
                format!(
                    "{name} needs git \"{access}\" access, which the persona {persona} does not grant."
                ),
                format!("set git = \"{access}\" under [personas.{persona}.grants.{module}]"),
            ),
            Cause::Data(access) => (
                format!(
                    "{name} needs to {access} its data, which the persona {persona} does not grant to {module}."
                ),
                format!("set data = \"{access}\" under [personas.{persona}.grants.{module}]"),
            ),
            Cause::Http => {
                let hosts: Vec<String> = tool.needs.http.iter().map(ToString::to_string).collect();
                let example =
                    hosts.iter().find(|host| *host != "*").map_or("<host>", String::as_str);
                (
                    format!(
                        "{name} needs to reach {}, which the persona {persona} does not grant to {module}.",
                        hosts.join(", ")
                    ),
                    format!(
                        "set http = [{{ host = \"{example}\" }}] under [personas.{persona}.grants.{module}]"
                    ),
                )
            }
            Cause::Cluster(_) if self.policy.clusters.is_empty() => {
                return format!(
                    "{name} needs a cluster, and none is named in the configuration.\n\
                     The user can name one with: toolbay cluster add NAME --context CONTEXT"
                );
            }
            Cause::Cluster(access) => (
                format!(
                    "{name} needs to {access} a cluster, which the persona {persona} does not grant to {module}."
                ),
                format!(
                    "set access = \"{access}\" under [personas.{persona}.grants.{module}.clusters.<name>]"
                ),
            ),
            Cause::Search => (
                format!("{name} needs search, which the persona {persona} does not grant."),
                format!("set search = true under [personas.{persona}.grants.{module}]"),
            ),
            Cause::Model => (
                format!(
                    "{name} needs a language model, which the persona {persona} does not grant."
                ),
                format!("set model = true under [personas.{persona}.grants.{module}]"),
            ),
            Cause::Tools => (
                format!(
                    "{name} needs to call other tools, which the persona {persona} does not grant to {module}."
                ),
                format!("set tools = true under [personas.{persona}.grants.{module}]"),
            ),
            Cause::NotReadOnly => {
                return format!(
                    "{name} is not read-only, and only read-only tools can be called from here."
                );
            }
            Cause::NoFolder => {
                return format!(
                    "{name} needs a folder, and this window has none (the workspace default).\n\
                     Open a folder, or start toolbay with --workspace DIR."
                );
            }
            Cause::Indirect => {
                return format!(
                    "{name} is destructive, so it does not run through another tool, where the IDE cannot ask for approval.\n\
                     Call {name} directly. The user can lift this with allow_indirect = true under [personas.{persona}]."
                );
            }
        };
        match self.loadable().find(|other| self.decide(other, tool, Route::Direct).is_ok()) {
            Some(other) => format!(
                "{why}\nCall persona_load with \"{}\" to use it in this workspace.",
                other.name
            ),
            None => format!(
                "{why}\nNo persona that this workspace may load has it. In {}, the user can give this \
                 workspace another persona or switch_to, or, for every workspace of this persona, {edit}.",
                self.policy.file.display()
            ),
        }
    }
}

impl Cause {
    /// A stable word for the audit log.
    pub fn code(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Denied => "deny_tools",
            Self::NoFolder => "no_folder",
            Self::Files(_)
            | Self::Git(_)
            | Self::Data(_)
            | Self::Http
            | Self::Cluster(_)
            | Self::Search
            | Self::Model
            | Self::Tools => "grant",
            Self::NotReadOnly => "read_only",
            Self::Indirect => "indirect",
        }
    }
}
