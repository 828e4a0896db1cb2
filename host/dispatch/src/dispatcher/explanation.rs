//! Why a tool is or is not available in a workspace, in the gate's own words.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolbay_policy::{CORE_MODULE, Needs, Route, suggestion};

use crate::{Host, Window};

/// The answer of `persona explain`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Explanation {
    /// As it is listed.
    pub tool: String,
    /// The one that offers it.
    pub module: String,
    /// The one in force.
    pub persona: String,
    /// Whether it can be called by its name.
    pub available: bool,
    /// Whether a client is shown it.
    pub listed: bool,
    /// Whether `tool_exec`, a skill or a job can call it.
    pub indirect: bool,
    /// The steps of the decision, as sentences.
    pub reasons: Vec<String>,
}

impl Host {
    /// Fails if no module has such a tool.
    pub async fn explain(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
    ) -> Result<Explanation, String> {
        self.described().await;
        let scene = self.scene(window).await;
        let (catalog, standing) = (&scene.snapshot.catalog, &scene.standing);
        let tool = catalog.tool(name).ok_or_else(|| {
            let unknown = format!(
                "No module has a tool {name:.64}.{}",
                suggestion(name, catalog.tools.keys().map(String::as_str))
            );
            [&[unknown], &catalog.problems[..]].concat().join("\n")
        })?;
        let (persona, module) = (&standing.persona().name, &tool.module);
        let pinned = if standing.is_pinned() { " The workspace is pinned to it." } else { "" };
        let mut reasons = Vec::from_iter(scene.snapshot.config.notice.clone());
        reasons.push(format!("The persona is {persona}, because {}.{pinned}", standing.origin()));

        let listed = scene.listed().iter().any(|other| other.name == tool.name);
        let refusals = [Route::Direct, Route::Indirect].map(|route| {
            standing.authorize(tool.action(), route).map(toolbay_policy::Permit::redeem).err()
        });
        if refusals[0].is_none() {
            reasons.push(if module == CORE_MODULE {
                "Every persona has it.".into()
            } else {
                format!("It has the module {module}, and does not deny the tool.")
            });
            let (needs, grant) = (
                tool.action().effective_needs().collect::<Needs>(),
                standing.persona().grants.get(module),
            );
            reasons.extend((needs != Needs::default()).then(|| {
                format!(
                    "The tool needs {}, and the module is granted {}.",
                    json!(needs),
                    json!(grant)
                )
            }));
            reasons.extend((!listed).then(|| match *window.workspace.narrowing.lock() {
                Some(_) => "It is not listed, because apply_tool_filter has narrowed the list.".into(),
                None => format!("It is not listed, because the persona permits more than {} tools. pinned_tools or max_listed_tools changes that.", standing.persona().max_listed_tools),
            }));
        }
        reasons.extend(refusals.iter().flatten().next().map(ToString::to_string));
        let [available, indirect] = refusals.map(|refusal| refusal.is_none());
        Ok(Explanation {
            tool: tool.name.clone(),
            module: module.clone(),
            persona: persona.clone(),
            available,
            listed,
            indirect,
            reasons,
        })
    }
}
