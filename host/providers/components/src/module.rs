//! A plugin as the daemon holds it: listed as soon as its manifest is known, compiled meanwhile.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use semver::Version;
use serde_json::Value;
use tokio::sync::SetOnce;
use toolbay_dispatch::{Failure, Module, ModuleState, ModuleStatus, Outcome, RequestContext, Tool};
use toolbay_os::blocking;
use toolbay_policy::{Action, Needs, PluginSettings, Route};
use toolbay_sandbox::{Binary, Export, LoadError, Plugin, Queue, Sandbox, Slot};
use toolbay_types::Manifest;

use crate::origin::Origin;
use crate::shipped::Shipped;

pub(crate) struct PluginModule {
    pub name: String,
    /// None for a shipped plugin.
    origin: Option<Origin>,
    /// What its file holds now, while that is compiling or broken.
    replacement: Mutex<Option<Arc<PluginModule>>>,
    digest: Option<String>,
    api_version: Option<Version>,
    exports: Vec<Export>,
    described: SetOnce<Description>,
    /// Set once something waits for the plugin.
    awaited: SetOnce<()>,
    plugin: SetOnce<Result<Arc<Plugin>, Arc<LoadError>>>,
}

pub(crate) struct Description {
    /// The plugin's own name, which need not be its module's.
    name: String,
    pub prompts: Vec<Arc<Tool>>,
    /// What the gate decides on for its resources, its events and its other exports.
    pub reading: Arc<Action>,
    version: String,
    settings_schema: Option<Value>,
    tools: Vec<Arc<Tool>>,
    exports: Option<Vec<String>>,
}

#[derive(Debug, thiserror::Error)]
#[error("The plugin {name}{file} is not loaded: {cause}.")]
struct BrokenPlugin {
    name: String,
    file: String,
    cause: Arc<LoadError>,
}

/// The slow part of loading a module.
pub(crate) struct Compilation {
    module: Arc<PluginModule>,
    binary: Binary,
}

impl PluginModule {
    /// The plugin that has this module name now.
    pub fn find(context: &RequestContext, name: &str) -> Option<Arc<Self>> {
        context.catalog().modules_of::<Self>().find(|module| module.name == name)
    }

    /// The plugins that have an export, and that the persona lets read.
    pub fn exporting(context: &RequestContext, export: Export) -> Vec<Arc<Self>> {
        let may_read = |module: &Self| {
            module
                .description()
                .is_some_and(|described| context.policy.allows(&described.reading, Route::Direct))
        };
        context
            .catalog()
            .modules_of::<Self>()
            .filter(|module| module.has(export) && may_read(module))
            .collect()
    }

    pub fn shipped(shipped: &Shipped) -> (Arc<Self>, Option<Compilation>) {
        let manifest = Manifest::parse(shipped.manifest).ok();
        Self::new(shipped.module, None, shipped.binary(), manifest)
    }

    /// The module that serves a file now, given the one that did. It compiles nothing. A plugin
    /// that works goes on serving until its replacement does.
    pub fn of_file(
        name: &str,
        path: &Path,
        plugin: &PluginSettings,
        serving: Option<&Arc<Self>>,
        sandbox: &Sandbox,
    ) -> (Arc<Self>, Option<Compilation>) {
        let origin = Origin::of(path, plugin);
        let serving = serving
            .filter(|module| module.origin.as_ref().is_some_and(|own| own.has_same_terms(&origin)));
        let (latest, compilation) = match serving.filter(|module| !module.is_outdated()) {
            Some(module) => (module.replacement().unwrap_or_else(|| module.clone()), None),
            None => {
                let binary = Binary::of_plugin(path, plugin);
                let manifest =
                    binary.as_ref().ok().and_then(|binary| sandbox.known_manifest(binary));
                Self::new(name, Some(origin), binary, manifest)
            }
        };
        let Some(serving) = serving else { return (latest, compilation) };
        let keeps_serving = serving.works() && !latest.works();
        // A call may hold a retired module for long, and must not hold all later ones through it.
        *serving.replacement.lock() = keeps_serving.then(|| latest.clone());
        (if keeps_serving { serving.clone() } else { latest }, compilation)
    }

    fn new(
        name: &str,
        origin: Option<Origin>,
        binary: Result<Binary, LoadError>,
        manifest: Option<Manifest>,
    ) -> (Arc<Self>, Option<Compilation>) {
        let module = Arc::new(Self {
            name: name.to_owned(),
            origin,
            replacement: Mutex::default(),
            digest: binary.as_ref().ok().map(|binary| binary.digest().to_owned()),
            api_version: binary.as_ref().ok().map(|binary| binary.api_version().clone()),
            exports: binary.as_ref().map(|binary| binary.exports().to_vec()).unwrap_or_default(),
            described: SetOnce::new_with(manifest.map(|manifest| Description::new(name, manifest))),
            awaited: SetOnce::new(),
            plugin: SetOnce::new(),
        });
        let compilation = binary.map_err(|error| module.finish(Err(error))).ok();
        (module.clone(), compilation.map(|binary| Compilation { module, binary }))
    }

    fn finish(&self, plugin: Result<Arc<Plugin>, LoadError>) {
        // Each module has at most one compilation, so this is the only attempt.
        let _ = self.plugin.set(plugin.map_err(Arc::new));
    }

    /// None until the plugin has described itself, and if it is broken.
    pub fn description(&self) -> Option<&Description> {
        self.described.get().filter(|_| !matches!(self.plugin.get(), Some(Err(_))))
    }

    /// Whether it works, and has an optional export.
    pub fn has(&self, export: Export) -> bool {
        self.exports.contains(&export)
            && self
                .description()
                .is_some_and(|described| export.is_among(described.exports.as_deref()))
    }

    /// Waits until the plugin is compiled.
    pub async fn loaded(&self) -> Result<&Arc<Plugin>, Failure> {
        // It fails only if it is set already.
        let _ = self.awaited.set(());
        self.plugin
            .wait()
            .await
            .as_ref()
            .map_err(|error| Failure::failed(Outcome::BrokenPlugin, self.broken(error)))
    }

    /// Waits until the plugin is compiled, and the workspace has room for an instance.
    pub async fn reserve(&self, context: &RequestContext, queue: Queue) -> Result<Slot, Failure> {
        Ok(self.loaded().await?.reserve(context.workspace().local(), queue).await)
    }

    fn broken(&self, cause: &Arc<LoadError>) -> BrokenPlugin {
        let file = self.origin.as_ref().map(|origin| format!(" ({})", origin.file.display()));
        BrokenPlugin {
            name: self.name.clone(),
            file: file.unwrap_or_default(),
            cause: cause.clone(),
        }
    }

    pub fn works(&self) -> bool {
        matches!(self.plugin.get(), Some(Ok(_)))
    }

    pub fn replacement(&self) -> Option<Arc<Self>> {
        self.replacement.lock().clone()
    }

    /// Whether its file has changed since it was last read. This blocks.
    pub fn is_outdated(&self) -> bool {
        let latest = self.replacement();
        latest.as_deref().unwrap_or(self).origin.as_ref().is_some_and(Origin::is_outdated)
    }
}

impl Module for PluginModule {
    fn name(&self) -> &str {
        &self.name
    }

    fn tools(&self) -> Option<&[Arc<Tool>]> {
        self.description().map(|described| &described.tools[..])
    }

    fn needs(&self) -> Needs {
        self.described.get().map(|described| described.reading.needs.clone()).unwrap_or_default()
    }

    fn is_loading(&self) -> bool {
        !self.described.initialized() && !self.plugin.initialized()
    }

    fn is_shipped(&self) -> bool {
        self.origin.is_none()
    }

    fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    fn problem(&self) -> Option<String> {
        Some(self.broken(self.plugin.get()?.as_ref().err()?).to_string())
    }

    fn warning(&self) -> Option<String> {
        self.problem().or_else(|| {
            Some(self.replacement()?.problem()? + " The version before it is still in use.")
        })
    }

    fn status(&self) -> Option<ModuleStatus> {
        Some(ModuleStatus {
            name: self.name.clone(),
            version: self.described.get().map(|described| described.version.clone()),
            api_version: self.api_version.clone(),
            digest: self.digest.clone(),
            settings_schema: self
                .described
                .get()
                .and_then(|described| described.settings_schema.clone()),
            state: match self.plugin.get() {
                None => ModuleState::Compiling,
                Some(Ok(_)) => ModuleState::Ready,
                Some(Err(_)) => ModuleState::Broken,
            },
        })
    }
}

impl Description {
    fn new(module: &str, manifest: Manifest) -> Self {
        let Manifest { name, version, needs, settings_schema, tools, prompts, exports, .. } =
            manifest;
        Self {
            tools: tools.into_iter().map(|tool| Tool::new(module, &needs, tool).into()).collect(),
            prompts: prompts
                .into_iter()
                .map(|prompt| Tool::prompt(module, &needs, prompt).into())
                .collect(),
            reading: Action::reading("This resource", module, needs).into(),
            name,
            version,
            settings_schema,
            exports,
        }
    }

    /// What its resources' URIs start with.
    pub fn scheme(&self) -> String {
        format!("{}://", self.name)
    }
}

impl Compilation {
    /// Whether the module's tools are known without it.
    pub fn is_described(&self) -> bool {
        self.module.described.initialized()
    }

    pub fn is_shipped(&self) -> bool {
        self.module.origin.is_none()
    }

    pub fn size(&self) -> usize {
        self.binary.size()
    }

    /// Whether it has only to be loaded from a cache. This blocks.
    pub fn is_cached(&self, sandbox: &Sandbox) -> bool {
        sandbox.is_compiled(&self.binary)
    }

    /// Resolves once something waits for the plugin.
    pub async fn awaited(&self) {
        self.module.awaited.wait().await;
    }

    pub async fn run(self, sandbox: Arc<Sandbox>) -> Arc<PluginModule> {
        let Self { module, binary } = self;
        let (compiled, binary) = blocking(move || (sandbox.compile(&binary), binary)).await;
        let described = async {
            let plugin = compiled?;
            if !module.described.initialized() {
                let _ = module
                    .described
                    .set(Description::new(&module.name, plugin.describe(&binary).await?));
            }
            Ok(plugin)
        };
        module.finish(described.await);
        module
    }
}
