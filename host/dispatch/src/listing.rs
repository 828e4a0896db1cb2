//! Which of the permitted tools a client is shown. Being left out protects nothing: the gate does.

use std::sync::Arc;

use toolbay_policy::{CORE_MODULE, Route};

use crate::context::RequestContext;
use crate::tool::Tool;

impl RequestContext {
    /// The persona's baseline, as far as the gate allows it.
    pub fn pinned(&self) -> impl Iterator<Item = &Arc<Tool>> {
        let pinned =
            self.policy.persona().pinned_tools.iter().filter_map(|name| self.catalog().tool(name));
        pinned.filter(|tool| self.policy.allows(tool.action(), Route::Direct))
    }

    /// Whether a tool stays listed whatever the filter chooses.
    pub fn is_always_listed(&self, tool: &Tool) -> bool {
        tool.module == CORE_MODULE && tool.everyday
            || self.policy.persona().pinned_tools.contains(&tool.name)
    }

    /// Whether a filter has narrowed this persona's list.
    pub(crate) fn is_narrowed(&self) -> bool {
        self.workspace().tool_filters.lock().contains_key(&self.persona().name)
    }

    /// The core and pinned tools, and then: under a filter, its choice; else all, if they are few
    /// enough; else the destructive ones, which cannot run through `tool_exec`, and the everyday
    /// ones that fit.
    pub fn listed(&self) -> Vec<Arc<Tool>> {
        let persona = self.policy.persona();
        let is_fixed = |tool: &Tool| self.is_always_listed(tool);
        let mut tools: Vec<Arc<Tool>> = self.permitted().cloned().collect();
        if let Some(filter) = self.workspace().tool_filters.lock().get(&persona.name) {
            let room = persona
                .max_listed_tools
                .saturating_sub(tools.iter().filter(|tool| is_fixed(tool)).count());
            let chosen = &filter.tools[..room.max(1).min(filter.tools.len())];
            tools.retain(|tool| is_fixed(tool) || chosen.contains(&tool.name));
        } else if tools.len() > persona.max_listed_tools {
            // These go first, so that a tool or two too many does not halve the list.
            tools.retain(|tool| is_fixed(tool) || tool.module != CORE_MODULE);
            if tools.len() > persona.max_listed_tools {
                let must_stay = |tool: &Tool| is_fixed(tool) || tool.destructive;
                // Most of a server's tools count as destructive, so one server would push out git_status.
                let is_of_server = |tool: &Tool| self.config().server(&tool.module).is_some();
                tools = fit_to_limit(tools, persona.max_listed_tools, must_stay, is_of_server);
            }
        }
        tools
    }
}

/// What room the everyday tools leave goes to modules that mark none, each whole or not at all. A
/// small plugin that the user has added would otherwise never be seen. A tool that `is_on_top`
/// takes no room from the everyday ones.
fn fit_to_limit(
    mut tools: Vec<Arc<Tool>>,
    most: usize,
    must_stay: impl Fn(&Tool) -> bool,
    is_on_top: impl Fn(&Tool) -> bool,
) -> Vec<Arc<Tool>> {
    let (staying, others): (Vec<_>, Vec<_>) =
        tools.iter().cloned().partition(|tool| must_stay(tool));
    let ahead = staying.iter().filter(|tool| !is_on_top(tool)).count();
    let mut chosen: Vec<&Arc<Tool>> =
        others.iter().filter(|tool| tool.everyday).take(most.saturating_sub(ahead)).collect();
    let room = most.saturating_sub(staying.len());
    for of_module in others.chunk_by(|a, b| a.module == b.module) {
        let marks_none =
            || !tools.iter().any(|tool| tool.everyday && tool.module == of_module[0].module);
        if chosen.len() + of_module.len() <= room && marks_none() {
            chosen.extend(of_module);
        }
    }
    tools.retain(|tool| must_stay(tool) || chosen.iter().any(|chosen| Arc::ptr_eq(chosen, tool)));
    tools
}
