//! What a component is, before anything is granted to it.

use std::io;
use std::path::Path;

use semver::Version;
use serde::Serialize;
use serde_json::Value;
use toolbay_dispatch::Tool;
use toolbay_os::blocking;
use toolbay_policy::{Need, Needs, Places};
use toolbay_sandbox::{Binary, Export, LoadError, Sandbox};
use toolbay_types::ToolManifest;

/// A plugin as it describes itself.
#[derive(Debug, Serialize)]
pub struct Inspection {
    /// The name that its author gave it.
    pub name: String,
    /// Its own version.
    pub version: String,
    /// What it is for.
    pub description: String,
    /// The version of the plugin API that it is built for.
    pub api_version: Version,
    /// `sha256:` and the hash of its bytes.
    pub digest: String,
    /// All that its tools, prompts and exports ask for.
    pub needs: Needs,
    /// The JSON Schema of its settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings_schema: Option<Value>,
    /// Its tools.
    pub tools: Vec<Tool>,
    /// Its prompts.
    pub prompts: Vec<Tool>,
}

/// Why a component cannot be described. Each message completes a sentence.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum InspectionError {
    #[error(transparent)]
    Sandbox(#[from] io::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
}

impl Inspection {
    /// Loads a component as the daemon would, which then finds it compiled.
    pub async fn of(file: &Path, places: &Places) -> Result<Self, InspectionError> {
        let file = file.to_owned();
        Self::of_binary(blocking(move || Binary::read(&file)).await?, places).await
    }

    /// The same for one that has been read, and perhaps verified.
    pub async fn of_binary(binary: Binary, places: &Places) -> Result<Self, InspectionError> {
        let places = places.clone();
        let compile = move || -> Result<_, InspectionError> {
            Ok((Sandbox::new(&places.cache, &places.assets)?.compile(&binary)?, binary))
        };
        let (plugin, binary) = blocking(compile).await?;
        let manifest = plugin.describe(&binary).await?;
        let all = manifest.tools.iter().chain(&manifest.prompts);
        let mut needs = all.fold(manifest.needs.clone(), |needs, tool| needs.union(&tool.needs));
        if binary.exports().contains(&Export::Advisor)
            && Export::Advisor.is_among(manifest.exports.as_deref())
        {
            needs = needs.with(Need::Tools);
        }
        let tools = |tools: Vec<ToolManifest>| {
            tools.into_iter().map(|tool| Tool::new(&manifest.name, &manifest.needs, tool)).collect()
        };
        Ok(Self {
            tools: tools(manifest.tools),
            prompts: tools(manifest.prompts),
            api_version: binary.api_version().clone(),
            digest: format!("sha256:{}", binary.digest()),
            name: manifest.name,
            version: manifest.version,
            description: manifest.description,
            settings_schema: manifest.settings_schema,
            needs,
        })
    }
}
