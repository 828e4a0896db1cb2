//! Personas: the shipped ones, as the configuration changes and adds to them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use indexmap::{IndexMap, IndexSet};

use crate::config::{Mistake, Name, PersonaTable, check_range};
use crate::narrowing::RejectedKeys;
use crate::tool_patterns::listed_as;
use crate::{DenyPaths, Grant, ToolPatterns, served_module, shipped};

/// The module of the session and persona tools, which every persona has.
pub const CORE_MODULE: &str = "core";

/// Which tools exist in a workspace, and what they may touch.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Persona {
    /// What `persona_load` calls it.
    pub name: String,
    /// One line on what it is for.
    pub description: String,
    /// Advice that the model gets when it loads the persona.
    pub instructions: String,
    /// The modules whose tools it may use.
    pub modules: Vec<String>,
    /// If given, the only tools of those modules that it may use.
    pub allow_tools: Option<ToolPatterns>,
    /// Tools of those modules that it may not use.
    pub deny_tools: ToolPatterns,
    /// Tools whose every call the user must confirm.
    pub confirm_tools: ToolPatterns,
    /// Tools that stay in its list and in the filter's choice, whatever the message.
    pub pinned_tools: Vec<String>,
    /// Files that none of its tools may see.
    pub deny_paths: Arc<DenyPaths>,
    /// Above this many tools, only the everyday and destructive ones are listed.
    pub max_listed_tools: usize,
    /// Where an MCP client's results are cut. None leaves that to which client it is.
    pub max_result_bytes: Option<usize>,
    /// Whether destructive tools may run where the IDE's approval prompt does not see them.
    pub allow_indirect: bool,
    /// What each module may touch.
    pub grants: IndexMap<String, Grant>,
    /// The policies that limit it, the system's first.
    #[serde(rename = "policies", skip_serializing_if = "Vec::is_empty")]
    pub(crate) limits: Vec<Limit>,
}

/// A persona as a policy has left it.
#[derive(Debug, Clone, serde::Serialize)]
#[serde(transparent)]
pub(crate) struct Limit {
    pub file: PathBuf,
    #[serde(skip)]
    pub persona: Arc<Persona>,
}

impl Persona {
    /// A persona with only the core tools.
    pub(crate) fn bare(name: &str) -> Self {
        let grants = shipped::MODULES
            .iter()
            .filter_map(|(name, module)| Some((name.clone(), module.grant.clone()?)));
        Self {
            name: name.to_owned(),
            description: String::new(),
            instructions: String::new(),
            modules: Vec::new(),
            allow_tools: None,
            deny_tools: ToolPatterns::default(),
            confirm_tools: ToolPatterns::default(),
            pinned_tools: Vec::new(),
            deny_paths: DenyPaths::defaults(),
            max_listed_tools: 40,
            max_result_bytes: None,
            allow_indirect: false,
            grants: grants.collect(),
            limits: Vec::new(),
        }
    }

    pub(crate) fn shipped() -> IndexMap<String, Self> {
        #[derive(serde::Deserialize)]
        struct File {
            personas: IndexMap<String, PersonaTable>,
        }
        let file: File = toml::from_str(shipped::TOML).expect("personas.toml is tested");
        let personas = file.personas.into_iter().map(|(name, table)| {
            let persona = Self::bare(&name).changed_by(table).expect("personas.toml is tested");
            (name, persona)
        });
        personas.collect()
    }

    /// This persona with the keys of a `[personas.<name>]` table applied.
    pub(crate) fn changed_by(mut self, table: PersonaTable) -> Result<Self, Mistake> {
        self.take_preferences(&table)?;
        self.set_modules(table.modules, table.add_modules, &table.remove_modules);
        self.deny_also(&table.deny_paths)?;
        for (module, grant) in table.grants {
            let slot = self.grant_mut(&module);
            *slot = grant.over(std::mem::take(slot));
        }
        self.allow_tools = table.allow_tools.as_deref().map(ToolPatterns::new);
        self.deny_tools = ToolPatterns::new(&table.deny_tools);
        self.confirm_tools = ToolPatterns::new(&table.confirm_tools);
        self.instructions = table.instructions.unwrap_or(self.instructions);
        self.allow_indirect = table.allow_indirect.unwrap_or(self.allow_indirect);
        Ok(self)
    }

    /// The same for a persona that a policy limits.
    pub(crate) fn narrowed_by(
        mut self,
        table: PersonaTable,
        rejected: &mut RejectedKeys,
    ) -> Result<Self, Mistake> {
        self.take_preferences(&table)?;
        let has = |module: &String| self.has_module(module);
        let modules = rejected.keep_covered("modules", table.modules, has, String::clone);
        let added =
            rejected.keep_covered("add_modules", Some(table.add_modules), has, String::clone);
        self.set_modules(modules, added.unwrap_or_default(), &table.remove_modules);

        let denies = |pattern: &Name| !pattern.get_ref().trim_start().starts_with('!');
        let denied =
            rejected.keep_covered("deny_paths", Some(table.deny_paths), denies, Name::to_string);
        self.deny_also(&denied.unwrap_or_default())?;
        for (module, grant) in table.grants {
            let mut inner = RejectedKeys::default();
            self.grant_mut(&module).narrow(grant, &mut inner);
            rejected.add_below(&format!("grants.{module}"), inner);
        }
        let is_allowed = |tool: &String| self.allow_tools.as_ref().is_none_or(|it| it.covers(tool));
        let allowed =
            rejected.keep_covered("allow_tools", table.allow_tools, is_allowed, String::clone);
        self.allow_tools = allowed.as_deref().map(ToolPatterns::new).or(self.allow_tools);
        self.deny_tools.extend(&table.deny_tools);
        self.confirm_tools.extend(&table.confirm_tools);
        if let Some(more) = table.instructions {
            self.instructions = format!("{}\n\n{more}", self.instructions).trim().into();
        }
        rejected.lower_or_reject("allow_indirect", &mut self.allow_indirect, table.allow_indirect);
        Ok(self)
    }

    /// Makes it, as it is now, the most that later files can have.
    pub(crate) fn limit_by(&mut self, policy: &Path) {
        self.limits.push(Limit { file: policy.to_owned(), persona: self.clone().into() });
    }

    /// The last policy that limits it, if any does.
    pub fn limited_by(&self) -> Option<&Path> {
        self.limits.last().map(|limit| limit.file.as_path())
    }

    /// Whether the user's file can give it a module.
    pub fn may_have(&self, module: &str) -> bool {
        self.limits.iter().all(|limit| limit.persona.has_module(module))
    }

    /// Applies the keys that grant nothing.
    fn take_preferences(&mut self, table: &PersonaTable) -> Result<(), Mistake> {
        if let Some(pinned) = &table.pinned_tools {
            let distinct: IndexSet<String> = pinned.iter().map(|tool| listed_as(tool)).collect();
            self.pinned_tools = distinct.into_iter().collect();
        }
        if let Some(description) = &table.description {
            self.description.clone_from(description);
        }
        self.max_listed_tools = table.max_listed_tools.unwrap_or(self.max_listed_tools);
        let bytes =
            check_range("max_result_bytes", table.max_result_bytes.clone(), 1000..=4 << 20)?;
        self.max_result_bytes = bytes.map(|bytes| bytes as usize).or(self.max_result_bytes);
        Ok(())
    }

    fn set_modules(&mut self, all: Option<Vec<String>>, added: Vec<String>, removed: &[String]) {
        let all = all.unwrap_or_else(|| std::mem::take(&mut self.modules));
        let distinct: IndexSet<String> = all.into_iter().chain(added).collect();
        self.modules = distinct.into_iter().filter(|name| !removed.contains(name)).collect();
    }

    fn deny_also(&mut self, patterns: &[Name]) -> Result<(), Mistake> {
        if let Some(last) = patterns.last() {
            let earlier = self.deny_paths.added();
            let all = earlier.iter().chain(patterns.iter().map(Name::get_ref));
            let at_fault = |(index, message): (usize, _)| {
                let pattern = patterns.get(index.saturating_sub(earlier.len()));
                Mistake::at(pattern.unwrap_or(last), message)
            };
            self.deny_paths = DenyPaths::new(all.map(String::as_str)).map_err(at_fault)?.into();
        }
        Ok(())
    }

    fn grant_mut(&mut self, module: &Name) -> &mut Grant {
        let module = module.get_ref();
        self.grants.entry(served_module(module).unwrap_or(module).to_owned()).or_default()
    }

    /// What it grants a module, which may be nothing.
    pub fn grant(&self, module: &str) -> &Grant {
        static NOTHING: LazyLock<Grant> = LazyLock::new(Grant::default);
        self.grants.get(module).unwrap_or(&NOTHING)
    }

    /// Whether it may use the tools of a module.
    pub fn has_module(&self, module: &str) -> bool {
        module == CORE_MODULE || self.modules.iter().any(|name| name == module)
    }
}
