//! Every tool that exists, whoever may use it, and which module has each name.

use std::any::Any;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toolbay_policy::{Persona, ToolPatterns, suggestion};
use toolbay_store::Format;

use crate::module::Module;
use crate::tool::Tool;

/// Which third-party module had each tool name first. It is stored, so that a newcomer cannot
/// take a name by loading faster after a restart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owners {
    tools: BTreeMap<String, String>,
}

impl Format for Owners {
    const VERSION: u32 = 1;
}

/// The modules and tools of all providers.
#[derive(Default)]
pub struct Catalog {
    /// Each with the position of its provider.
    modules: Vec<(usize, Arc<dyn Module>)>,
    tools: IndexMap<String, Arc<Tool>>,
    problems: Vec<String>,
    is_complete: bool,
}

impl Catalog {
    /// Gives each tool name to one module, and notes new owners in `owners`.
    pub(crate) fn new(mut modules: Vec<(usize, Arc<dyn Module>)>, owners: &mut Owners) -> Self {
        let (mut names, mut problems) = (HashSet::new(), Vec::new());
        modules.retain(|(_, module)| {
            let (name, is_first) = (module.name(), names.insert(module.name().to_owned()));
            problems.extend((!is_first).then(|| {
                format!("A second module named {name} is not offered. Give it another name.")
            }));
            is_first
        });
        // Read first: a module that finishes loading meanwhile brings about another catalog.
        let is_complete = !modules.iter().any(|(_, module)| module.is_loading());
        // A module keeps its names while it is loading or broken.
        owners.tools.retain(|name, owner| {
            let owner = modules.iter().find(|(_, module)| module.name() == owner);
            owner.is_some_and(|(_, owner)| {
                owner.tools().is_none_or(|tools| tools.iter().any(|tool| tool.name == *name))
            })
        });

        let mut tools = IndexMap::<String, Arc<Tool>>::new();
        for (_, module) in &modules {
            problems.extend(module.warning());
            let name = module.name();
            for tool in module.tools().unwrap_or_default() {
                let owner: &str = match tools.get(&tool.name) {
                    Some(listed) => &listed.module,
                    None if module.is_shipped() => name,
                    None => owners.tools.entry(tool.name.clone()).or_insert_with(|| name.into()),
                };
                if owner == name {
                    tools.insert(tool.name.clone(), tool.clone());
                } else {
                    let tool = &tool.name;
                    problems.push(format!(
                        "The tool {tool} of the module {name} is not offered: \
                         the module {owner} had that name first."
                    ));
                }
            }
        }
        Self { modules, tools, problems, is_complete }
    }

    /// Finds a tool by either spelling: `workspace.x` is listed as `workspace_x`.
    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name).or_else(|| self.tools.get(&name.replace('.', "_")))
    }

    /// Every tool, in the order of the providers and their modules.
    pub fn tools(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.values()
    }

    /// Finds a module.
    pub fn module(&self, name: &str) -> Option<&Arc<dyn Module>> {
        self.modules().find(|module| module.name() == name)
    }

    /// Every module, in the order of the providers.
    pub fn modules(&self) -> impl Iterator<Item = &Arc<dyn Module>> {
        self.modules.iter().map(|(_, module)| module)
    }

    /// The modules of one type. This is how a provider finds its own.
    pub fn modules_of<T: Module>(&self) -> impl Iterator<Item = Arc<T>> {
        self.modules()
            .filter_map(|module| (module.clone() as Arc<dyn Any + Send + Sync>).downcast().ok())
    }

    /// Whether every module's tools are known.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Broken modules and contested names.
    pub(crate) fn problems(&self) -> &[String] {
        &self.problems
    }

    /// ` Did you mean x?` for a mistyped tool, or nothing.
    pub(crate) fn suggestion(&self, typed: &str) -> String {
        suggestion(typed, self.tools.keys().map(String::as_str))
    }

    /// A warning for each entry in a persona's lists of tools that matches none.
    pub(crate) fn unknown_names_in(&self, persona: &Persona) -> Vec<String> {
        if !self.is_complete {
            return Vec::new();
        }
        let names: Vec<&str> = self.tools.keys().map(String::as_str).collect();
        let lists: [(&str, Option<&ToolPatterns>); _] = [
            ("allow_tools", persona.allow_tools.as_ref()),
            ("deny_tools", Some(&persona.deny_tools)),
            ("confirm_tools", Some(&persona.confirm_tools)),
        ];
        let unmatched = lists.into_iter().flat_map(|(key, list)| {
            list.into_iter().flat_map(|list| list.unmatched(&names)).map(move |name| (key, name))
        });
        let unpinned = persona.pinned_tools.iter().filter(|name| self.tool(name).is_none());
        let describe = |(key, name): (&str, &String)| {
            let (persona, hint) = (&persona.name, self.suggestion(name));
            format!("{key} of the persona {persona} names {name}, which is no tool.{hint}")
        };
        unmatched.chain(unpinned.map(|name| ("pinned_tools", name))).map(describe).collect()
    }

    /// The position of the provider that runs a tool.
    pub(crate) fn provider_of(&self, tool: &Tool) -> Option<usize> {
        let found = self.modules.iter().find(|(_, module)| module.name() == tool.module);
        found.map(|(provider, _)| *provider)
    }
}
