//! What plugins offer besides tools: prompts and resources. They meet the same gate, and are audited.

use std::sync::Arc;

use serde_json::{Map, Value};
use toolbay_policy::{Action, Refusal, Rights, Route};
use toolbay_sandbox::{Call, CallError, Export, Messages};

use crate::dispatch::{Failure, Scene, UNKNOWN_TOOL};
use crate::module::Module;
use crate::{Embedded, Host, Message, Tool, Window};

pub use toolbay_types::ResourceInfo as Resource;

const MAX_RESOURCES: usize = 1000;
const MAX_BYTES: usize = 1 << 20;

/// What a window has. It changes when a client's lists do.
#[derive(Default, PartialEq)]
pub struct Offers {
    /// Each is described as a tool is.
    pub prompts: Vec<Arc<Tool>>,
    /// The modules whose resources it may read.
    pub resources_of: Vec<String>,
}

impl Host {
    /// This never waits for a plugin to compile.
    pub async fn offers(self: &Arc<Self>, window: &Window) -> Offers {
        let scene = self.scene(window).await;
        let prompts = scene
            .prompts()
            .filter(|(_, prompt, acts_as)| scene.authorize_prompt(prompt, acts_as).is_ok());
        Offers {
            prompts: prompts.map(|(_, prompt, _)| prompt.clone()).collect(),
            resources_of: scene
                .exporting(Export::Resources)
                .map(|module| module.name.clone())
                .collect(),
        }
    }

    /// The plugins' own prompts, and then their workflows, for which it may wait.
    pub async fn prompts(self: &Arc<Self>, window: &Window) -> Vec<Arc<Tool>> {
        let mut prompts = self.offers(window).await.prompts;
        for workflow in self.workflow_prompts(window).await {
            if prompts.iter().all(|prompt| prompt.name != workflow.name) {
                prompts.push(workflow);
            }
        }
        prompts
    }

    /// The workflows alone.
    pub async fn workflow_prompts(self: &Arc<Self>, window: &Window) -> Vec<Arc<Tool>> {
        let workflows = self.scene(window).await.offered_workflows().await;
        workflows.into_iter().map(|workflow| workflow.prompt).collect()
    }

    /// A prompt's messages.
    pub async fn prompt(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Vec<Message>, String> {
        let scene = self.scene(window).await;
        if scene.prompts().all(|(_, prompt, _)| prompt.name != name)
            && let Some(workflow) = scene.workflow(name).await
        {
            return scene
                .workflow_prompt(&workflow, arguments)
                .map(|text| vec![Message::text(text)]);
        }
        let choose = |scene: &Scene<'_>| {
            let (module, prompt, acts_as) =
                scene.prompts().find(|(_, prompt, _)| prompt.name == name)?;
            Some((
                module.clone(),
                scene.authorize_prompt(prompt, acts_as),
                prompt.accept(arguments.clone()),
            ))
        };
        let ask = async |plugin: toolbay_sandbox::Slot, call, arguments: Result<Value, String>| {
            plugin.prompt(call, name, &arguments.map_err(CallError::Failed)?.to_string()).await
        };
        match self.use_offer(window, Some("prompt"), name, choose, ask).await? {
            Messages::Text(text) if text.len() <= MAX_BYTES => Ok(vec![Message::text(text)]),
            Messages::Text(_) => Err(format!("The prompt is larger than {} MiB.", MAX_BYTES >> 20)),
            Messages::Content(json) => Message::parse_all(&json)
                .map_err(|problem| format!("The prompt is unusable: {problem}.")),
        }
    }

    /// The resources, and the templates, whose URIs have braces. A module that fails has none.
    pub async fn resources(self: &Arc<Self>, window: &Window) -> Vec<Resource> {
        let mut all = Vec::new();
        for name in self.offers(window).await.resources_of {
            let choose = |scene: &Scene<'_>| {
                let module = scene.snapshot.catalog.module(&name)?;
                Some((
                    module.clone(),
                    scene.authorize_reading(module),
                    format!("{}://", module.description()?.name),
                ))
            };
            let ask = async |plugin: toolbay_sandbox::Slot, call, scheme: String| {
                Ok(plugin
                    .resources(call)
                    .await?
                    .into_iter()
                    .filter(|resource| resource.uri.starts_with(&scheme))
                    .take(MAX_RESOURCES)
                    .collect::<Vec<_>>())
            };
            all.extend(
                self.use_offer(window, None, &name, choose, ask)
                    .await
                    .inspect_err(|why| tracing::warn!("{why}"))
                    .unwrap_or_default(),
            );
        }
        all
    }

    /// A resource's content.
    pub async fn read_resource(
        self: &Arc<Self>,
        window: &Window,
        uri: &str,
    ) -> Result<Embedded, String> {
        let scheme = uri.split_once("://").map_or("", |(scheme, _)| scheme);
        let choose = |scene: &Scene<'_>| {
            let module = scene.server_of(uri)?;
            Some((module.clone(), scene.authorize_reading(module), ()))
        };
        let ask =
            async |plugin: toolbay_sandbox::Slot, call, ()| plugin.read_resource(call, uri).await;
        Embedded::new(uri, self.use_offer(window, Some("resource"), scheme, choose, ask).await?)
    }

    /// Runs an export that counts as reading, and is not audited.
    pub(crate) async fn consult<T>(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
        ask: impl AsyncFnOnce(toolbay_sandbox::Slot, Call) -> Result<T, CallError>,
    ) -> Result<T, String> {
        let choose = |scene: &Scene<'_>| {
            let module = scene
                .snapshot
                .catalog
                .module(name)
                .filter(|module| module.description().is_some())?;
            Some((module.clone(), scene.authorize_reading(module), ()))
        };
        self.use_offer(
            window,
            None,
            name,
            choose,
            async |plugin: toolbay_sandbox::Slot, call, ()| ask(plugin, call).await,
        )
        .await
    }

    /// Decides on an export and runs it. After waiting for the plugin, it decides afresh. With a kind, it is audited.
    pub(crate) async fn use_offer<Extra, T>(
        self: &Arc<Self>,
        window: &Window,
        kind: Option<&str>,
        name: &str,
        choose: impl Fn(&Scene<'_>) -> Option<(Arc<Module>, Result<Rights, Refusal>, Extra)>,
        ask: impl AsyncFnOnce(toolbay_sandbox::Slot, Call, Extra) -> Result<T, CallError>,
    ) -> Result<T, String> {
        let mut entry = kind.map(|_| self.audit.begin(window.workspace.name()));
        let (kind, name) = (kind.unwrap_or("module"), &name[..name.floor_char_boundary(64)]);
        let result = loop {
            let scene = self.scene(window).await;
            let chosen = choose(&scene);
            if let Some(record) = entry.as_mut().map(|entry| &mut entry.record) {
                (record.persona, record.tool) =
                    (scene.standing.persona().name.clone(), format!("{kind}:{name}"));
                (record.module, record.digest) = chosen
                    .as_ref()
                    .map(|(module, ..)| (Some(module.name.clone()), module.digest.clone()))
                    .unwrap_or_default();
            }
            let (module, permit, extra) = match chosen {
                Some((module, Ok(permit), extra)) => (module, permit, extra),
                Some((_, Err(refusal), _)) => break Err(scene.refused(&refusal)),
                None => {
                    break Err(Failure::refused(
                        UNKNOWN_TOOL,
                        format!("There is no such {kind}: {name}."),
                    ));
                }
            };
            match (module.plugin.get(), scene.prepare(&module, permit)) {
                (_, Err(failure)) => break Err(failure),
                (Some(Ok(plugin)), Ok(call)) => {
                    let slot = scene.reserve(plugin, call.toolbox.is_some()).await;
                    break ask(slot, call, extra)
                        .await
                        .map_err(|error| scene.failure(name, &module.name, &error));
                }
                // A broken one offers nothing the next time round.
                _ => _ = module.plugin.wait().await,
            }
        };
        if let Some(record) = entry.as_mut().map(|entry| &mut entry.record) {
            record.conclude(result.as_ref().err());
        }
        let notice = self.current.borrow().config.notice.clone();
        result.map_err(|failure| {
            [failure.message].into_iter().chain(notice).collect::<Vec<_>>().join("\n")
        })
    }
}

impl Scene<'_> {
    /// Of two with one name, the first module's.
    pub fn prompts(&self) -> impl Iterator<Item = (&Arc<Module>, &Arc<Tool>, &[String])> {
        let mut names = std::collections::HashSet::new();
        let modules = self
            .snapshot
            .catalog
            .modules
            .iter()
            .filter_map(|module| Some((module, module.description()?)));
        let all = modules.flat_map(|(module, described)| {
            described.prompts.iter().map(move |(prompt, acts_as)| (module, prompt, &acts_as[..]))
        });
        all.filter(move |(_, prompt, _)| names.insert(&prompt.name))
    }

    /// The module whose resource or template a URI is.
    pub fn server_of(&self, uri: &str) -> Option<&Arc<Module>> {
        let (scheme, _) = uri.split_once("://")?;
        let serves = |module: &&Arc<Module>| {
            module.has(Export::Resources)
                && module.description().is_some_and(|described| described.name == scheme)
        };
        self.snapshot.catalog.modules.iter().find(serves)
    }

    pub fn authorize_prompt(&self, prompt: &Tool, acts_as: &[String]) -> Result<Rights, Refusal> {
        for name in acts_as {
            self.standing
                .authorize(
                    &Action { name: name.clone(), ..Action::clone(prompt.action()) }.into(),
                    Route::Direct,
                )
                .map(toolbay_policy::Permit::redeem)?;
        }
        self.standing.authorize(prompt.action(), Route::Direct).map(toolbay_policy::Permit::redeem)
    }

    /// The modules that have an export, and that the persona lets read.
    pub fn exporting(&self, export: Export) -> impl Iterator<Item = &Arc<Module>> {
        self.snapshot
            .catalog
            .modules
            .iter()
            .filter(move |module| module.has(export) && self.authorize_reading(module).is_ok())
    }

    /// For a module's resources and events, and for its watcher.
    pub fn authorize_reading(&self, module: &Module) -> Result<Rights, Refusal> {
        self.standing
            .authorize(
                &Action::reading("This resource", &module.name, module.needs()).into(),
                Route::Direct,
            )
            .map(toolbay_policy::Permit::redeem)
    }
}
