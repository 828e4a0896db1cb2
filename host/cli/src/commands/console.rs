//! `console`.

use std::process::Stdio;

use serde_json::json;
use toolbay_os::durable;
use toolbay_policy::Places;
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use super::Workspace;
use crate::output::Format;

#[derive(clap::Args)]
pub struct Console {
    /// Only print its address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

impl Console {
    pub fn run(self, places: Places) -> anyhow::Result<()> {
        let forwarder = places.run.join("console.html");
        let url: String = Client::new(places)?.ask(&Request::Console(self.workspace.hints()?))?;
        if !self.no_open && !self.format.is_json() {
            // Through a private file, because every user can read a program's arguments.
            durable::replace(
                &forwarder,
                format!(
                    r#"<meta http-equiv="refresh" content="0; url={}">"#,
                    url.replace('&', "&amp;")
                ),
            )?;
            // With no browser, the address is all that is needed.
            let _ = toolbay_os::opener()
                .arg(forwarder)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
        }
        self.format.print(&json!({ "url": url }), || url.clone())
    }
}
