//! `plugin test`.

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_dispatch::{Dispatcher, Reply, Window};
use toolbay_manage::plugin::{self, CaseCall, TestSuite, ToolCaller};
use toolbay_policy::{Capability, Places};
use toolbay_provider_components::Inspection;

use crate::output::{announce_install, say};
use crate::providers::{SHIPPED, register};

#[derive(clap::Args)]
pub struct Test {
    /// The plugin's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Test this .wasm file, and build nothing
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
}

impl Test {
    pub async fn run(self, places: &Places) -> anyhow::Result<()> {
        let suite = TestSuite::read(&self.folder)?;
        let component = match self.component {
            Some(file) => file,
            None => plugin::build(&self.folder, places, &announce_install).await?.0,
        };
        let start_host = async |home, plugin: &Inspection| {
            let shipped = if plugin.needs.has(Capability::Tools) { SHIPPED } else { &[] };
            // Only the compiled plugins and the assets are shared with the user's home.
            let (home, cache) =
                (Places { assets: places.assets.clone(), ..home }, places.cache.clone());
            Ok(TestHost(
                Dispatcher::start(home, move |gate| register(gate, shipped, &cache)).await?,
            ))
        };
        let report = |name: &str, outcome: anyhow::Result<()>| match outcome {
            Ok(()) => say(format!("ok      {name}")),
            Err(why) => say(format!("FAILED  {name}: {why:#}")),
        };
        let passed = suite.run(&component, places, start_host, report).await?;
        say(format!("All {passed} cases passed."))
    }
}

struct TestHost(Arc<Dispatcher>);

impl ToolCaller for TestHost {
    async fn call(&self, call: CaseCall<'_>) -> anyhow::Result<Reply> {
        let workspace = self.0.gate().open_workspace(Some(call.workspace.into())).await;
        let mut window = Window::new(workspace, call.environment, Vec::new(), Vec::new());
        window.canned = Some(call.http.into());
        Ok(self.0.call(&window, call.tool, call.arguments).await?)
    }
}
