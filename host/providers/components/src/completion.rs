//! Suggestions for the arguments of prompts and resource templates.

use std::sync::Arc;

use serde_json::Value;
use toolbay_sandbox::Export;
use toolbay_types::CompletionRequest;

use crate::{Host, Tool, Window};

const MAX_SUGGESTION_BYTES: usize = 1000;

impl Host {
    /// The plugin's suggestions, or else the choices that the argument's schema has.
    pub async fn complete(
        self: &Arc<Self>,
        window: &Window,
        question: &CompletionRequest,
    ) -> Result<Vec<String>, String> {
        let (scene, subject) = (self.scene(window).await, &question.subject);
        let prompt = scene.prompts().find(|(_, prompt, _)| prompt.name == *subject);
        let (module, choices) = match (prompt, scene.server_of(subject)) {
            (Some((module, prompt, acts_as)), _) => {
                scene.authorize_prompt(prompt, acts_as).map_err(|refusal| refusal.to_string())?;
                (module, choices(prompt, question))
            }
            (None, Some(module)) => (module, Vec::new()),
            (None, None) => {
                let workflow = scene
                    .offered_workflows()
                    .await
                    .into_iter()
                    .find(|workflow| workflow.prompt.name == *subject);
                return workflow
                    .map(|workflow| choices(&workflow.prompt, question))
                    .ok_or_else(|| format!("There is no prompt or template {subject:.100}."));
            }
        };
        if !module.has(Export::Completions) {
            return Ok(choices);
        }
        let mut values = self
            .consult(window, &module.name, async |plugin: toolbay_sandbox::Slot, call| {
                plugin.complete(call, question).await
            })
            .await?;
        values.retain(|value| value.len() <= MAX_SUGGESTION_BYTES);
        Ok(if values.is_empty() { choices } else { values })
    }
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
