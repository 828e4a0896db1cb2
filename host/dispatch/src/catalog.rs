//! Every tool that exists, whoever may use it, and which module has each name.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toolbay_store::Format;

use crate::module::Module;
use crate::{Tool, core_tools, navigation, schedule};

/// Which third-party module had each tool name first. It is stored, so that a newcomer cannot
/// take a name by loading faster after a restart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owners {
    tools: BTreeMap<String, String>,
}

impl Format for Owners {
    const VERSION: u32 = 1;
}

pub(crate) struct Catalog {
    /// The shipped ones first.
    pub modules: Vec<Arc<Module>>,
    pub tools: IndexMap<String, Arc<Tool>>,
    pub owners: Owners,
    /// Broken plugins and contested names.
    pub problems: Vec<String>,
    /// Whether every module's tools are known.
    pub is_complete: bool,
}

impl Catalog {
    pub fn new(modules: Vec<Arc<Module>>, mut owners: Owners) -> Self {
        // Read first: a module that finishes meanwhile brings about another catalog.
        let is_complete = !modules.iter().any(|module| module.is_undescribed());
        // A module keeps its names while it is compiling or broken.
        owners.tools.retain(|name, owner| {
            let owner = modules.iter().find(|module| module.name == *owner);
            owner.is_some_and(|owner| {
                owner.tools().is_none_or(|tools| tools.iter().any(|tool| tool.name == *name))
            })
        });
        let mut tools: IndexMap<_, _> = core_tools::all()
            .iter()
            .chain(navigation::all())
            .chain(schedule::tools::all())
            .map(|tool| (tool.name.clone(), tool.clone()))
            .collect();
        let mut problems = Vec::new();
        for module in &modules {
            problems.extend(module.warning());
            for tool in module.tools().unwrap_or_default() {
                let owner = match tools.get(&tool.name) {
                    Some(listed) => &listed.module,
                    None if module.file.is_none() => &module.name,
                    None => &*owners
                        .tools
                        .entry(tool.name.clone())
                        .or_insert_with(|| module.name.clone()),
                };
                if *owner == module.name {
                    tools.insert(tool.name.clone(), tool.clone());
                } else {
                    problems.push(format!(
                        "The tool {} of the module {} is not offered: the module {owner} had that name first.",
                        tool.name, module.name
                    ));
                }
            }
        }
        Self { modules, tools, owners, problems, is_complete }
    }

    /// Finds a tool by either spelling: `workspace.x` is listed as `workspace_x`.
    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name).or_else(|| self.tools.get(&name.replace('.', "_")))
    }

    /// None for the tools that run in the host.
    pub fn module(&self, name: &str) -> Option<&Arc<Module>> {
        self.modules.iter().find(|module| module.name == name)
    }
}
