//! What a plugin says about itself.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use toolbay_policy::Needs;

const MAX_TOOLS: usize = 4096;
/// A client puts up to 16 characters before a name, and models take 64.
const MAX_NAME_BYTES: usize = 48;

/// A plugin's description of itself. Nothing in it grants anything.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The name that its author gave it. The configuration names the module.
    pub name: String,
    /// Its own version.
    pub version: String,
    /// What it is for.
    #[serde(default)]
    pub description: String,
    /// What every one of its tools needs.
    #[serde(default)]
    pub needs: Needs,
    /// The JSON Schema of its `settings` table.
    #[serde(default)]
    pub settings_schema: Option<Value>,
    /// Its tools.
    pub tools: Vec<ToolManifest>,
    /// Its prompts, which are described as tools are.
    #[serde(default)]
    pub prompts: Vec<ToolManifest>,
    /// The optional interfaces that it implements. None stands for all that the component exports.
    #[serde(default)]
    pub exports: Option<Vec<String>>,
}

/// One tool of a [`Manifest`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolManifest {
    /// At most 48 of `a-z`, `0-9` and `_`.
    pub name: String,
    /// Tells the model when to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// The JSON Schema of its structured results.
    pub output_schema: Option<Value>,
    /// It changes nothing.
    pub read_only: bool,
    /// It may lose data.
    pub destructive: bool,
    /// A call may lose data if it gives one of these arguments, other than as false.
    pub destructive_with: Vec<String>,
    /// It stays listed when there are too many tools to list.
    pub everyday: bool,
    /// Requests that it serves, in a user's words.
    pub examples: Vec<String>,
    /// For a prompt, the tools whose work it does.
    pub acts_as: Vec<String>,
    /// What it needs besides the plugin's needs.
    pub needs: Needs,
}

/// Why a manifest cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ManifestError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it has more than {MAX_TOOLS} tools")]
    TooManyTools,
    #[error("the tool name {0:?} is not 1 to {MAX_NAME_BYTES} of a-z, 0-9 and _")]
    Name(String),
    #[error("it has two tools named {0}")]
    Duplicate(String),
    #[error("the schemas of {0} must have the type \"object\"")]
    Schema(String),
}

impl Manifest {
    /// Parses and checks the text that a plugin's `manifest` export returns.
    pub fn parse(json: &str) -> Result<Self, ManifestError> {
        let manifest: Self = serde_json::from_str(json)?;
        Self::check_list(&manifest.tools)?;
        Self::check_list(&manifest.prompts)?;
        Ok(manifest)
    }

    fn check_list(tools: &[ToolManifest]) -> Result<(), ManifestError> {
        if tools.len() > MAX_TOOLS {
            return Err(ManifestError::TooManyTools);
        }
        let mut names = HashSet::new();
        for ToolManifest { name, input_schema, output_schema, .. } in tools {
            let portable = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
            if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(portable) {
                return Err(ManifestError::Name(name.clone()));
            }
            if !names.insert(name) {
                return Err(ManifestError::Duplicate(name.clone()));
            }
            if output_schema.iter().chain([input_schema]).any(|schema| schema["type"] != "object") {
                return Err(ManifestError::Schema(name.clone()));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unusable_manifests_are_refused_with_the_reason() {
        let tool = r#"{"name": "a", "inputSchema": {"type": "object"}}"#;
        for (rest, expected) in [
            (format!(r#""tools": [{tool}, {tool}]"#), "two tools named a"),
            (r#""tools": [{"name": "A.b"}]"#.into(), "\"A.b\" is not"),
            (r#""tools": [{"name": "a"}]"#.into(), "type \"object\""),
            (r#""tools": [], "needs": {"shell": true}"#.into(), "`shell`"),
        ] {
            let error = Manifest::parse(&format!(r#"{{"name": "p", "version": "1", {rest}}}"#));
            assert!(error.as_ref().unwrap_err().to_string().contains(expected), "{error:?}");
        }
    }
}
