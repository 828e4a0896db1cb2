//! Calling a tool. The gate decides, and nothing else.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};
use toolbay_policy::{Cause, Policy, Refusal, Route, WorkspacePolicy, suggestion};

use crate::audit::{Decision, Record};
use crate::core_tools::{self, Next};
use crate::host::Snapshot;
use crate::{Host, Reply, Tool, Window, native, navigation, schedule};

/// How much of a name that no tool has is repeated in an error and in the audit log.
const MAX_NAME_BYTES: usize = 64;

/// No module has a tool of that name.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownTool(String);

/// A call that gave no result.
pub(crate) struct Failure {
    pub decision: Decision,
    /// A stable word for the audit log.
    pub outcome: &'static str,
    pub message: String,
}

impl Failure {
    pub fn refused(outcome: &'static str, message: String) -> Self {
        Self { decision: Decision::Refused, outcome, message }
    }

    pub fn failed(outcome: &'static str, message: String) -> Self {
        Self { decision: Decision::Allowed, outcome, message }
    }
}

pub(crate) const UNKNOWN_TOOL: &str = "unknown_tool";

/// One workspace's view of one snapshot.
pub(crate) struct Scene<'a> {
    pub host: &'a Arc<Host>,
    pub window: &'a Window,
    pub snapshot: Arc<Snapshot>,
    pub standing: WorkspacePolicy,
}

impl Host {
    /// Calls a tool. Dropping the future cancels the call.
    pub async fn call(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Reply, UnknownTool> {
        let result = self.call_for_result(window, name, arguments).await;
        let notice = self.current.borrow().config.notice.clone();
        match result {
            Ok(reply) => Ok(reply.with_notice(notice)),
            Err(Failure { outcome: UNKNOWN_TOOL, message, .. })
                if name.replace('.', "_") != "tool_exec" =>
            {
                Err(UnknownTool([message].into_iter().chain(notice).collect::<Vec<_>>().join("\n")))
            }
            Err(failure) => Ok(Reply::error(failure.message).with_notice(notice)),
        }
    }

    /// The same for tools and jobs. Boxed, because a call may lead to another.
    pub(crate) fn call_for_result<'a>(
        self: &'a Arc<Self>,
        window: &'a Window,
        name: &'a str,
        arguments: Map<String, Value>,
    ) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(async move {
            let mut entry = self.audit.begin(window.workspace.name());
            let record = &mut entry.record;
            record.route = window.caller.route;
            let mut step = self.step(window, name, arguments, record).await;
            let result = loop {
                match step {
                    Ok(Next::Call(name, arguments)) => {
                        record.route = Route::Indirect;
                        step = self.step(window, &name, arguments, record).await;
                    }
                    Ok(Next::Done(reply)) => break Ok(reply),
                    Err(failure) => break Err(failure),
                }
            };
            record.conclude(result.as_ref().err());
            match result {
                Err(failure) => Err(self.with_advice(window, &record.tool, failure).await),
                reply => reply,
            }
        })
    }

    /// A tool that the window's caller may run, or why it may not.
    pub(crate) async fn permitted_tool(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
    ) -> Result<Arc<Tool>, Failure> {
        if self.snapshot().await.catalog.tool(name).is_none() {
            self.described().await;
        }
        let scene = self.scene(window).await;
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        let tool = scene.snapshot.catalog.tool(name).ok_or_else(|| scene.unknown(name))?;
        let permit = scene
            .standing
            .authorize(tool.action(), window.caller.route)
            .map(toolbay_policy::Permit::redeem);
        permit.map(|_| tool.clone()).map_err(|refusal| scene.refused(&refusal))
    }

    /// Everything that is wrong for a window.
    pub async fn warnings(self: &Arc<Self>, window: &Window) -> Vec<String> {
        let scene = self.scene(window).await;
        scene.snapshot.config.notice.iter().cloned().chain(core_tools::warnings(&scene)).collect()
    }

    /// A persona in full: the named one, or the workspace's.
    pub async fn persona(
        self: &Arc<Self>,
        window: &Window,
        name: Option<&str>,
    ) -> Result<Value, String> {
        let standing = self.scene(window).await.standing;
        let name = name.unwrap_or(&standing.persona().name);
        let personas = || standing.policy().personas();
        let persona = personas().find(|persona| persona.name == name).ok_or_else(|| {
            format!(
                "There is no persona {name}.{}",
                suggestion(name, personas().map(|persona| persona.name.as_str()))
            )
        })?;
        Ok(serde_json::json!(persona))
    }

    pub(crate) async fn scene<'a>(self: &'a Arc<Self>, window: &'a Window) -> Scene<'a> {
        let snapshot = self.snapshot().await;
        let standing =
            window.workspace.standing_as(&snapshot.config.policy, window.caller.persona.as_deref());
        // A job whose persona is taken away while it runs is left with nothing.
        let standing = standing.unwrap_or_else(|_| {
            window.workspace.standing(&Policy::granting_nothing(&self.places).into())
        });
        Scene { host: self, window, snapshot, standing }
    }

    /// Decides on one tool and runs it. After any wait it decides afresh.
    async fn step(
        self: &Arc<Self>,
        window: &Window,
        name: &str,
        arguments: Map<String, Value>,
        record: &mut Record,
    ) -> Result<Next, Failure> {
        loop {
            let scene = self.scene(window).await;
            let catalog = &scene.snapshot.catalog;
            let tool = catalog.tool(name);
            let module = tool.and_then(|tool| catalog.module(&tool.module));
            record.persona.clone_from(&scene.standing.persona().name);
            record.tool = tool
                .map_or(&name[..name.floor_char_boundary(MAX_NAME_BYTES)], |tool| &tool.name)
                .to_owned();
            record.module = tool.map(|tool| tool.module.clone());
            record.digest = module.and_then(|module| module.digest.clone());

            let tool = match tool {
                Some(tool) => tool,
                None if catalog.is_complete => return Err(scene.unknown(&record.tool)),
                None => {
                    let mut changes = self.current.subscribe();
                    let _ = changes
                        .wait_for(|now| now.catalog.is_complete || now.catalog.tool(name).is_some())
                        .await;
                    continue;
                }
            };
            let permit = scene
                .standing
                .authorize(tool.action(), record.route)
                .map(toolbay_policy::Permit::redeem);
            let permit = permit.map_err(|refusal| scene.refused(&refusal))?;
            let accept = |arguments| {
                tool.accept(arguments).map_err(|message| Failure::failed("arguments", message))
            };
            if module.is_none() && tool.module == navigation::MODULE {
                // Boxed, so that every other call need not carry its large future.
                let running: BoxFuture<'_, _> =
                    Box::pin(navigation::run(&scene, &tool.name, permit, accept(arguments)?));
                let result = running.await?;
                return native::reply(result).map(Next::Done);
            }
            if module.is_none() && tool.module == schedule::MODULE {
                let running: BoxFuture<'_, _> =
                    Box::pin(schedule::tools::run(&scene, &tool.name, accept(arguments)?));
                return native::reply(running.await?).map(Next::Done);
            }
            let Some(module) = module else {
                let running: BoxFuture<'_, _> =
                    Box::pin(core_tools::run(&scene, &tool.name, accept(arguments)?));
                return running.await;
            };
            match module.plugin.get() {
                Some(Ok(plugin)) => {
                    let slot = scene.reserve(plugin, permit.tools().is_some()).await;
                    return scene
                        .run(module, slot, tool, permit, &accept(arguments)?)
                        .await
                        .map(Next::Done);
                }
                Some(Err(_)) => {
                    return Err(Failure::failed(
                        "broken_plugin",
                        module.problem().unwrap_or_default(),
                    ));
                }
                None => _ = module.plugin.wait().await,
            }
        }
    }
}

impl Scene<'_> {
    pub fn refused(&self, refusal: &Refusal) -> Failure {
        let is_filtered_out =
            refusal.cause == Cause::Indirect && self.window.workspace.narrowing.lock().is_some();
        let advice = if is_filtered_out {
            "\nIf it is not in your list, call apply_tool_filter with an empty message."
        } else {
            ""
        };
        Failure::refused(
            match refusal.cause {
                Cause::Module => "module",
                Cause::Denied => "deny_tools",
                Cause::NoFolder => "no_folder",
                Cause::NoCluster | Cause::Grant(_) => "grant",
                Cause::NotReadOnly => "read_only",
                Cause::Indirect => "indirect",
            },
            format!("{refusal}{advice}"),
        )
    }

    pub fn unknown(&self, name: &str) -> Failure {
        let hint = suggestion(name, self.permitted().map(|tool| tool.name.as_str()));
        let modules = self
            .snapshot
            .catalog
            .modules
            .iter()
            .filter(|module| self.standing.persona().has_module(&module.name));
        let first =
            format!("There is no tool {name}.{hint} tool_list shows the tools of this workspace.");
        let lines: Vec<String> =
            [first].into_iter().chain(modules.filter_map(|module| module.problem())).collect();
        Failure::refused(UNKNOWN_TOOL, lines.join("\n"))
    }
}
