//! Suggestions for the arguments of prompts and resource templates.

use serde_json::Value;
use toolbay_dispatch::services::Workflows;
use toolbay_dispatch::{Failure, RequestContext, Tool};
use toolbay_policy::Route;
use toolbay_sandbox::{Export, Slot};
use toolbay_types::CompletionRequest;

use crate::module::PluginModule;
use crate::runner::Runner;
use crate::{prompts, resources};

const MAX_SUGGESTION_BYTES: usize = 1000;

/// The plugin's suggestions, or else the choices that the argument's schema has.
pub(crate) async fn complete(
    runner: &Runner,
    context: &RequestContext,
    request: &CompletionRequest,
) -> Option<Result<Vec<String>, Failure>> {
    let subject = &request.subject;
    if let Some(prompt) =
        prompts::exported(context).into_iter().find(|prompt| prompt.name == *subject)
    {
        if let Err(refusal) = context.check(prompt.action(), Route::Direct) {
            return Some(Err(refusal));
        }
        let module = PluginModule::find(context, &prompt.module)?;
        let suggested = suggest(runner, context, &module, request).await;
        return Some(
            suggested
                .map(|values| if values.is_empty() { choices(&prompt, request) } else { values }),
        );
    }
    if let Some(module) = resources::owner_of(context, subject) {
        return Some(suggest(runner, context, &module, request).await);
    }
    let workflows = runner.permitted(context).await;
    let workflow = workflows.iter().find(|workflow| workflow.prompt.name == *subject)?;
    Some(Ok(choices(&workflow.prompt, request)))
}

async fn suggest(
    runner: &Runner,
    context: &RequestContext,
    module: &PluginModule,
    request: &CompletionRequest,
) -> Result<Vec<String>, Failure> {
    if !module.has(Export::Completions) {
        return Ok(Vec::new());
    }
    let export = |slot: Slot, call| slot.complete(call, request);
    let mut values = runner.run_read_only_export(&context.window, &module.name, export).await?;
    values.retain(|value| value.len() <= MAX_SUGGESTION_BYTES);
    Ok(values)
}

fn choices(
    prompt: &Tool,
    CompletionRequest { argument, value, .. }: &CompletionRequest,
) -> Vec<String> {
    let schema = prompt
        .input_schema
        .get("properties")
        .map_or(&Value::Null, |properties| &properties[argument]);
    let choices = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|choice| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned));
    choices.filter(|choice| choice.to_lowercase().starts_with(&value.to_lowercase())).collect()
}
