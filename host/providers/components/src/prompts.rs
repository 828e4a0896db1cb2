//! Prompts: those that plugins export, and one for each workflow.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolbay_dispatch::services::{Workflow, Workflows};
use toolbay_dispatch::{
    Allowed, Failure, Message, Outcome, RequestContext, Resolved, ResultError, Tool, Window, Work,
    prompt_label,
};
use toolbay_policy::{Action, ActionKind, Route};
use toolbay_sandbox::{CallError, Messages, Slot};

use crate::exports::Purpose;
use crate::module::PluginModule;
use crate::runner::Runner;

const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
enum PromptError {
    #[error("The prompt is larger than {} MiB.", MAX_TEXT_BYTES >> 20)]
    TooLarge,
    #[error("The prompt is unusable: {0}.")]
    Unusable(ResultError),
}

/// A workflow's prompt runs nothing itself, so that the IDE's approval prompt sees the call.
struct WorkflowPrompt {
    workflow: Workflow,
    inputs: Map<String, Value>,
}

/// The plugins' own prompts, whether or not the persona permits them. Of two with one name, the
/// first module's.
pub(crate) fn exported(context: &RequestContext) -> Vec<Arc<Tool>> {
    let modules: Vec<_> = context.catalog().modules_of::<PluginModule>().collect();
    let prompts = modules
        .iter()
        .filter_map(|module| module.description())
        .flat_map(|described| &described.prompts);
    let mut names = HashSet::new();
    prompts.filter(|prompt| names.insert(&prompt.name)).cloned().collect()
}

pub(crate) async fn get(
    runner: &Runner,
    context: &RequestContext,
    name: &str,
    arguments: Map<String, Value>,
) -> Option<Result<Vec<Message>, Failure>> {
    if let Some(prompt) = exported(context).into_iter().find(|prompt| prompt.name == name) {
        return Some(get_exported(runner, &context.window, &prompt, arguments).await);
    }
    let work = WorkflowPrompt { workflow: runner.find(context, name).await?, inputs: arguments };
    Some(runner.gate.run_audited(&context.window, prompt_label(name), work).await)
}

async fn get_exported(
    runner: &Runner,
    window: &Window,
    prompt: &Tool,
    arguments: Map<String, Value>,
) -> Result<Vec<Message>, Failure> {
    let given = Value::Object(arguments.clone());
    let note = may_be_split(window, prompt, &arguments).then(|| {
        Message::text(format!(
            "This was made from the arguments {given}, one word each. If the user typed more after \
             the command, go by all of that."
        ))
    });
    let export = |slot: Slot, call| async move {
        let arguments =
            prompt.accept(arguments).map_err(|failure| CallError::Failed(failure.to_string()))?;
        slot.prompt(call, &prompt.name, &arguments.to_string()).await
    };
    let purpose = Purpose::Prompt(&prompt.name, &given);
    let messages = match runner.run_export(window, &prompt.module, purpose, export).await? {
        Messages::Text(text) if text.len() <= MAX_TEXT_BYTES => Ok(vec![Message::text(text)]),
        Messages::Text(_) => Err(PromptError::TooLarge),
        Messages::Content(json) => Message::parse_all(&json).map_err(PromptError::Unusable),
    };
    let mut messages = messages.map_err(|error| Failure::failed(Outcome::BadResult, error))?;
    messages.extend(note);
    Ok(messages)
}

/// Whether the arguments may be the first words of a longer text. Claude Code gives each argument
/// one word and drops the others, but shows its model all that was typed.
fn may_be_split(window: &Window, prompt: &Tool, given: &Map<String, Value>) -> bool {
    let parameters = prompt.input_schema.get("properties").and_then(Value::as_object);
    let is_one_word = |value: &Value| value.as_str().is_some_and(|text| !text.contains(' '));
    window.caller.client.is_some_and(|client| client.splits_prompt_arguments)
        && given.len() >= parameters.map_or(0, Map::len).clamp(1, 2)
        && given.values().all(is_one_word)
}

impl Work for WorkflowPrompt {
    type Target = Tool;
    type Reservation = ();
    type Output = Vec<Message>;

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<Tool>>, Failure> {
        let runner = context.tool(&self.workflow.runner)?;
        let action = Action { kind: ActionKind::Auxiliary, ..Action::clone(runner.action()) };
        Ok(Some(Resolved { target: runner.clone(), action: action.into(), route: Route::Direct }))
    }

    async fn wait(&mut self, _: &RequestContext, _: &Arc<Tool>) -> Result<(), Failure> {
        Ok(())
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<Vec<Message>, Failure> {
        let Self { workflow, mut inputs } = self;
        workflow.check(&allowed.context)?;
        // A form sends the fields that were left empty.
        inputs.retain(|_, input| input != "");
        let (description, runner) = (&workflow.prompt.description, &workflow.runner);
        let instruction = if may_be_split(&allowed.context.window, &workflow.prompt, &inputs) {
            let (arguments, schema) =
                (json!(workflow.arguments(json!({}))), json!(workflow.prompt.input_schema));
            format!(
                "Call the tool {runner} with {arguments}, and go on from its result. Fill in \
                 \"inputs\" from all that the user typed after the command. Keep a sentence whole, in \
                 the first input unless the user says otherwise. The inputs are: {schema}"
            )
        } else {
            let arguments = json!(workflow.arguments(workflow.prompt.accept(inputs)?));
            format!("Call the tool {runner} with {arguments}, and go on from its result.")
        };
        Ok(vec![Message::text(format!("{description}\n\n{instruction}"))])
    }
}
