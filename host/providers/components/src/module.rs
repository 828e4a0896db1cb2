//! A plugin as the daemon holds it: listed as soon as its manifest is known, compiled meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use semver::Version;
use serde::{Deserialize, Serialize};
use tokio::sync::SetOnce;
use toolbay_policy::Needs;
use toolbay_sandbox::{Binary, Export, LoadError, Plugin, Sandbox};
use toolbay_store::Stamp;
use toolbay_types::{Manifest, ToolManifest};

use crate::{Tool, blocking};

/// A plugin that is embedded in the program.
#[derive(Debug, Clone, Copy)]
pub struct Shipped {
    /// Its module's name.
    pub module: &'static str,
    /// The component.
    pub component: &'static [u8],
    /// Its SHA-256.
    pub digest: &'static str,
    /// What the component's `manifest` export returns, so that listing need not compile it.
    pub manifest: &'static str,
}


pub(crate) struct Module {
    pub name: String,
    /// None for a shipped plugin.
    pub file: Option<(PathBuf, Stamp)>,
    /// The digest that the configuration demanded.
    pinned: Option<String>,
    /// What its file holds now, while that is compiling or broken.
    replacement: Mutex<Option<Arc<Module>>>,
    pub digest: Option<String>,
    api_version: Option<Version>,
    exports: Vec<Export>,
    described: SetOnce<Description>,
    pub plugin: SetOnce<Result<Arc<Plugin>, LoadError>>,
}

pub(crate) struct Description {
    /// The plugin's own, which its resources' URIs start with.
    pub name: String,
    /// Each with the tools whose work it does.
    pub prompts: Vec<(Arc<Tool>, Vec<String>)>,
    version: String,
    needs: Needs,
    tools: Vec<Arc<Tool>>,
}

/// The slow part of loading a module.
pub(crate) struct Compilation {
    module: Arc<Module>,
    binary: Binary,
}

impl Module {
    pub fn shipped(shipped: &Shipped) -> (Arc<Self>, Option<Compilation>) {
        let manifest = Manifest::parse(shipped.manifest).ok();
        Self::new(
            shipped.module,
            None,
            None,
            Binary::embedded(shipped.component, shipped.digest),
            manifest,
        )
    }

    /// The module that serves a file now, given the one that did. It compiles nothing. A plugin that works goes
    /// on serving until its replacement does.
    pub fn of_file(
        name: &str,
        path: &Path,
        pinned: Option<String>,
        serving: Option<&Arc<Self>>,
        sandbox: &Sandbox,
    ) -> (Arc<Self>, Option<Compilation>) {
        let serving = serving.filter(|module| {
            module.pinned == pinned && module.file.as_ref().is_some_and(|(own, _)| own == path)
        });
        let (latest, compilation) = match serving.filter(|module| !module.is_outdated()) {
            Some(module) => (module.replacement().unwrap_or_else(|| module.clone()), None),
            None => {
                let file = (path.to_owned(), Stamp::of(path));
                let binary =
                    Binary::read(path).and_then(|binary| binary.pinned_to(pinned.as_deref()));
                let manifest =
                    binary.as_ref().ok().and_then(|binary| sandbox.known_manifest(binary));
                Self::new(name, Some(file), pinned, binary, manifest)
            }
        };
        match serving.filter(|module| module.works() && !latest.works()) {
            Some(module) => {
                *module.replacement.lock() = Some(latest);
                (module.clone(), compilation)
            }
            None => (latest, compilation),
        }
    }

    fn new(
        name: &str,
        file: Option<(PathBuf, Stamp)>,
        pinned: Option<String>,
        binary: Result<Binary, LoadError>,
        manifest: Option<Manifest>,
    ) -> (Arc<Self>, Option<Compilation>) {
        let module = Arc::new(Self {
            name: name.to_owned(),
            file,
            pinned,
            replacement: Mutex::default(),
            digest: binary.as_ref().ok().map(|binary| binary.digest().to_owned()),
            api_version: binary.as_ref().ok().map(|binary| binary.api_version().clone()),
            exports: binary.as_ref().map(|binary| binary.exports().to_vec()).unwrap_or_default(),
            described: SetOnce::new_with(manifest.map(|manifest| Description::new(name, manifest))),
            plugin: SetOnce::new(),
        });
        let compilation = binary.map_err(|error| module.finish(Err(error))).ok();
        (module.clone(), compilation.map(|binary| Compilation { module, binary }))
    }

    fn finish(&self, plugin: Result<Arc<Plugin>, LoadError>) {
        // Each module has at most one compilation, so this is the only attempt.
        let _ = self.plugin.set(plugin);
    }

    /// None until the plugin has described itself, and if it is broken.
    pub fn tools(&self) -> Option<&[Arc<Tool>]> {
        self.description().map(|described| &described.tools[..])
    }

    /// Likewise.
    pub fn description(&self) -> Option<&Description> {
        self.described.get().filter(|_| self.problem().is_none())
    }

    /// Whether it works, and has an optional export.
    pub fn has(&self, export: Export) -> bool {
        self.exports.contains(&export) && self.description().is_some()
    }

    /// What its manifest declares for all that it does.
    pub fn needs(&self) -> Needs {
        self.described.get().map(|described| described.needs.clone()).unwrap_or_default()
    }

    /// Whether tools may yet appear.
    pub fn is_undescribed(&self) -> bool {
        !self.described.initialized() && !self.plugin.initialized()
    }

    fn works(&self) -> bool {
        matches!(self.plugin.get(), Some(Ok(_)))
    }

    pub fn replacement(&self) -> Option<Arc<Self>> {
        self.replacement.lock().clone()
    }

    /// Whether its file has changed since it was last read.
    pub fn is_outdated(&self) -> bool {
        let latest = self.replacement();
        latest
            .as_deref()
            .unwrap_or(self)
            .file
            .as_ref()
            .is_some_and(|(path, stamp)| Stamp::of(path) != *stamp)
    }

    /// Its own problem, or its replacement's.
    pub fn warning(&self) -> Option<String> {
        self.problem().or_else(|| {
            Some(self.replacement()?.problem()? + " The version before it is still in use.")
        })
    }

    pub fn problem(&self) -> Option<String> {
        let error = self.plugin.get()?.as_ref().err()?;
        let file = self
            .file
            .as_ref()
            .map(|(path, _)| format!(" ({})", path.display()))
            .unwrap_or_default();
        Some(format!("The plugin {}{file} is not loaded: {error}.", self.name))
    }

    pub fn status(&self) -> ModuleStatus {
        let state = match self.plugin.get() {
            None => "compiling",
            Some(Ok(_)) => "ready",
            Some(Err(_)) => "broken",
        };
        ModuleStatus {
            name: self.name.clone(),
            version: self.described.get().map(|described| described.version.clone()),
            api_version: self.api_version.clone(),
            digest: self.digest.clone(),
            state: state.into(),
        }
    }
}

impl Description {
    fn new(module: &str, manifest: Manifest) -> Self {
        let Manifest { name, version, needs, tools, prompts, .. } = manifest;
        let tools = tools.into_iter().map(|tool| Arc::new(Tool::new(module, &needs, tool)));
        let prompt = |prompt: ToolManifest| {
            (prompt.acts_as.clone(), Arc::new(Tool::new(module, &needs, prompt)))
        };
        let prompts = prompts.into_iter().map(prompt).map(|(acts_as, prompt)| (prompt, acts_as));
        Self { tools: tools.collect(), prompts: prompts.collect(), name, version, needs }
    }
}

impl Compilation {
    /// Whether the module's tools are known without it.
    pub fn is_described(&self) -> bool {
        self.module.described.initialized()
    }

    pub fn is_shipped(&self) -> bool {
        self.module.file.is_none()
    }

    pub async fn run(self, sandbox: Arc<Sandbox>) -> Arc<Module> {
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
