//! Capsules, their queue and model providers, and the navigation tools.

mod hints;
mod local;
mod navigation;
mod privacy;
mod providers;
mod queue;
mod server;

use std::path::Path;

use crate::support::*;

const README: &str = "# Press\n\nPresses apples into cider.\n";

impl Client {
    /// A capsule that has caught up with its files.
    #[track_caller]
    fn capsule(&mut self, app: &str) -> Value {
        self.capsule_when(app, |_| true)
    }

    #[track_caller]
    fn capsule_when(&mut self, app: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let mut capsule = Value::Null;
        eventually(&format!("the capsule of {app} is as expected"), || {
            capsule = self.data("workspace_bootstrap", json!({"app": app}));
            capsule["stale"].is_null() && condition(&capsule)
        });
        capsule
    }

    /// One that waits for no model.
    #[track_caller]
    fn final_capsule(&mut self, app: &str) -> Value {
        self.capsule_when(app, |capsule| !capsule["notes"].to_string().contains("will follow"))
    }
}

impl Home {
    fn window_with(&self, workspace: &Path, variables: &[(&str, &str)]) -> Client {
        let mut command = self.serve(workspace);
        command.envs(variables.iter().copied());
        let mut window = Client::start(command).initialize();
        window.info();
        window
    }

    /// A folder with one app in it, which has a README.
    fn press(&self, name: &str) -> std::path::PathBuf {
        plant(
            &self.folder(name),
            &[
                ("README.md", &README.replace("Press\n", &format!("{name}\n"))),
                ("main.py", "print()"),
            ],
        );
        self.folder(name)
    }

    /// One key of each event of a kind in the telemetry log.
    fn telemetry(&self, event: &str, key: &str) -> Vec<String> {
        let log =
            std::fs::read_to_string(self.toolbay.join("cache/telemetry.log")).unwrap_or_default();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        column(&events.filter(|line| line["event"] == event).collect(), key)
    }
}

/// Long enough for a debounce and a rebuild that should not happen.
fn linger() {
    std::thread::sleep(std::time::Duration::from_millis(1500));
}
