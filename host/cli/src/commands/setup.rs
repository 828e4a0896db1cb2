//! `setup`.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use toolbay_manage::interpreter;
use toolbay_policy::Places;
use toolbay_provider_components::Shipped;
use toolbay_search::setup::{self, Origin};

use crate::output::{Format, announce_install, fields};
use crate::providers::SHIPPED;

#[derive(clap::Args)]
pub struct Setup {
    /// Install from copies in this folder, with no network
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Also install the unquantized model (90 MB), which an NPU or a GPU needs
    #[arg(long)]
    accelerator: bool,
    #[command(flatten)]
    format: Format,
}

impl Setup {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let hub =
            || std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        let origin = self.from.clone().map_or_else(|| Origin::Network(hub()), Origin::Folder);
        let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(
            "{msg} {wide_bar} {bytes}/{total_bytes} {eta}",
        )?);
        let model = setup::install_model(
            &places.assets,
            &origin,
            self.accelerator,
            &mut |name, done, total| {
                bar.set_message(name.to_owned());
                bar.set_length(total.unwrap_or(done));
                bar.set_position(done);
            },
        );
        bar.finish_and_clear();
        // pip shows a bar of its own.
        let runtime = setup::install_runtime(&places.assets, &origin);
        // No part needs another, so each is tried before a failure ends the command.
        let python = interpreter::install(places, self.from.as_deref(), &announce_install);
        let python = tokio::runtime::Runtime::new()?.block_on(python).inspect_err(|why| {
            eprintln!(
                "warning: the Python interpreter is not installed: {why:#}.\n\
                 Only script_run and the compute steps of skills need it."
            );
        });
        let bar = ProgressBar::new_spinner().with_message("Compiling the shipped plugins");
        bar.enable_steady_tick(Duration::from_millis(100));
        let compiled = Shipped::install(SHIPPED, places);
        bar.finish_and_clear();
        if let Err(why) = compiled {
            eprintln!(
                "warning: the plugins are not compiled into {}: {why}.\n\
                 The daemon will compile each when it is first needed.",
                places.assets.display()
            );
        }
        let installed = json!({
            "assets": places.assets, "model": model?, "runtime": runtime?, "python": python.ok(),
        });
        self.format.print(&installed, || fields(&installed))
    }
}
