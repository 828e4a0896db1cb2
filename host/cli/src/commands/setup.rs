//! `setup`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use toolbay_policy::Places;
use toolbay_search::setup::{self, Origin};

use crate::output::{Format, fields};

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
        let origin = self.from.map_or_else(|| Origin::Network(hub()), Origin::Folder);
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
        let installed = json!({ "assets": places.assets, "model": model?, "runtime": setup::install_runtime(&places.assets, &origin)? });
        self.format.print(&installed, || fields(&installed))
    }
}
