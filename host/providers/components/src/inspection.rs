//! What a component is, before anything is granted to it.

use std::path::Path;

use semver::Version;
use serde::Serialize;
use toolbay_policy::{Needs, Places};
use toolbay_sandbox::{Binary, LoadError, Sandbox};
use toolbay_types::ToolManifest;

use crate::Tool;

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
    /// Its tools.
    pub tools: Vec<Tool>,
    /// Its prompts.
    pub prompts: Vec<Tool>,
}

impl Inspection {
    /// Loads a component as the daemon would, which then finds it compiled. The error completes a sentence.
    pub async fn of(file: &Path, places: &Places) -> Result<Self, String> {
        let sandbox = Sandbox::new(&places.cache).map_err(|error| error.to_string())?;
        Self::load(&sandbox, file).await.map_err(|error| error.to_string())
    }

    async fn load(sandbox: &std::sync::Arc<Sandbox>, file: &Path) -> Result<Self, LoadError> {
        let binary = Binary::read(file)?;
        let manifest = sandbox.compile(&binary)?.describe(&binary).await?;
        let all = manifest.tools.iter().chain(&manifest.prompts);
        let mut needs = all.fold(manifest.needs.clone(), |needs, tool| needs.union(&tool.needs));
        if binary.exports().contains(&toolbay_sandbox::Export::Advisor) {
            needs = needs.with(toolbay_policy::Need::Tools);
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
            needs,
        })
    }
}
