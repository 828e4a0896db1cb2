//! Personas: the shipped ones, as the configuration changes and adds to them.

use std::sync::{Arc, LazyLock};

use indexmap::{IndexMap, IndexSet};

use crate::config::{Mistake, PersonaTable, within};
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
        let modules = table.modules.unwrap_or(self.modules).into_iter().chain(table.add_modules);
        let modules: IndexSet<String> = modules.collect();
        self.modules =
            modules.into_iter().filter(|name| !table.remove_modules.contains(name)).collect();

        if !table.deny_paths.is_empty() {
            let patterns = table.deny_paths.iter().map(|pattern| pattern.get_ref().as_str());
            self.deny_paths = DenyPaths::new(patterns)
                .map_err(|(index, message)| Mistake::at(&table.deny_paths[index], message))?
                .into();
        }
        for (module, grant) in table.grants {
            let module = served_module(module.get_ref()).unwrap_or(module.get_ref()).to_owned();
            let slot = self.grants.entry(module).or_default();
            *slot = grant.over(std::mem::take(slot));
        }
        self.allow_tools = table.allow_tools.as_deref().map(ToolPatterns::new);
        self.deny_tools = ToolPatterns::new(&table.deny_tools);
        self.confirm_tools = ToolPatterns::new(&table.confirm_tools);
        if let Some(pinned) = table.pinned_tools {
            let distinct: IndexSet<String> = pinned.iter().map(|tool| listed_as(tool)).collect();
            self.pinned_tools = distinct.into_iter().collect();
        }
        self.description = table.description.unwrap_or(self.description);
        self.instructions = table.instructions.unwrap_or(self.instructions);
        self.max_listed_tools = table.max_listed_tools.unwrap_or(self.max_listed_tools);
        let max_result_bytes = within("max_result_bytes", table.max_result_bytes, 1000..=4 << 20)?;
        self.max_result_bytes = max_result_bytes.map(|bytes| bytes as usize);
        self.allow_indirect = table.allow_indirect.unwrap_or(self.allow_indirect);
        Ok(self)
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
