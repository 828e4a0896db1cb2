//! Why a tool is or is not available in a workspace, in the gate's own words.

use serde::{Deserialize, Serialize};
use toolbay_policy::{CORE_MODULE, Cause, Confirmed, Needs, Persona, Route, suggestion};

use crate::context::RequestContext;
use crate::dispatcher::tools::Dispatcher;
use crate::tool::Tool;
use crate::window::Window;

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
    /// Whether the user is asked before each call.
    #[serde(default)]
    pub confirm: bool,
    /// The steps of the decision, as sentences.
    pub reasons: Vec<String>,
}

/// A name that there is nothing to say about.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum UnknownName {
    #[error("No module has a tool {name:.64}.{hint}{}", on_new_lines(problems))]
    Tool { name: String, hint: String, problems: Vec<String> },
    #[error("There is no persona {name}.{hint}")]
    Persona { name: String, hint: String },
}

fn on_new_lines(sentences: &[String]) -> String {
    sentences.iter().flat_map(|sentence| ["\n", sentence]).collect()
}

impl Dispatcher {
    /// A persona in full: the named one, or the workspace's.
    pub async fn persona(
        &self,
        window: &Window,
        name: Option<&str>,
    ) -> Result<Persona, UnknownName> {
        let context = self.gate.context(window).await;
        let name = name.unwrap_or(&context.persona().name);
        let personas = || context.policy.policy().personas();
        personas().find(|persona| persona.name == name).cloned().ok_or_else(|| {
            UnknownName::Persona {
                name: name.into(),
                hint: suggestion(name, personas().map(|persona| persona.name.as_str())),
            }
        })
    }

    /// Explains the decision on a tool.
    pub async fn explain(&self, window: &Window, name: &str) -> Result<Explanation, UnknownName> {
        self.gate.wait_for_modules().await;
        let context = self.gate.context(window).await;
        let (catalog, policy) = (context.catalog(), &context.policy);
        let tool = catalog.tool(name).ok_or_else(|| UnknownName::Tool {
            name: name.into(),
            hint: catalog.suggestion(name),
            problems: catalog.problems().to_vec(),
        })?;
        let persona = context.persona().name.clone();
        let listed = context.listed().iter().any(|other| other.name == tool.name);
        let refusals =
            [Route::Direct, Route::Indirect].map(|route| policy.check(tool.action(), route).err());
        let [available, indirect] = refusals.each_ref().map(Option::is_none);
        let confirm = available && policy.check_confirmation(tool.action(), Confirmed::No).is_err();

        let pinned = if policy.is_pinned() { " The workspace is pinned to it." } else { "" };
        let mut reasons = Vec::from_iter(context.notice());
        reasons.push(format!("The persona is {persona}, because {}.{pinned}", policy.origin()));
        if let Some(file) = context.persona().limited_by() {
            reasons.push(format!("The policy {} limits this persona.", file.display()));
        }
        if available {
            reasons.extend(why_allowed(&context, tool));
            reasons.extend((!listed).then(|| why_unlisted(&context)));
            reasons.extend(confirm.then(|| why_confirmed(&context, tool)));
        }
        reasons.extend(refusals.iter().flatten().next().map(ToString::to_string));
        if refusals[0].as_ref().is_some_and(|refusal| matches!(refusal.cause, Cause::Grant(_))) {
            let shortfall = context.snapshot.shortfall(context.persona(), &tool.module);
            reasons.extend(shortfall.map(|it| format!("Of the module {}, {it}", tool.module)));
        }
        Ok(Explanation {
            tool: tool.name.clone(),
            module: tool.module.clone(),
            persona,
            available,
            listed,
            indirect,
            confirm,
            reasons,
        })
    }
}

fn why_allowed(context: &RequestContext, tool: &Tool) -> Vec<String> {
    let module = &tool.module;
    let mut reasons = vec![if module == CORE_MODULE {
        "Every persona has it.".into()
    } else {
        format!("It has the module {module}, and does not deny the tool.")
    }];
    let needs: Needs = tool.action().effective_needs().collect();
    if needs != Needs::default() {
        let [needs, grant] =
            [needs.lines(), context.persona().grant(module).lines()].map(|keys| keys.join(", "));
        reasons.push(format!(
            "The tool needs {{ {needs} }}, and the module is granted {{ {grant} }}."
        ));
    }
    reasons
}

fn why_confirmed(context: &RequestContext, tool: &Tool) -> String {
    let policy = context.policy.policy_that(|persona| persona.confirm_tools.contains(&tool.name));
    let file = policy.unwrap_or(context.config().file()).display();
    format!("confirm_tools names it in {file}, so the user is asked before each call.")
}

fn why_unlisted(context: &RequestContext) -> String {
    if context.is_narrowed() {
        return "It is not listed, because apply_tool_filter has narrowed the list.".into();
    }
    format!(
        "It is not listed, because the persona permits more than {} tools. \
         pinned_tools or max_listed_tools changes that.",
        context.persona().max_listed_tools
    )
}
