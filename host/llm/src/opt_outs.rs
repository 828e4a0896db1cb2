//! The windows that have switched AI off. They are stored, because a new daemon must know of them
//! before they have connected again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_os::{Environment, is_running, variable};
use toolbay_policy::Places;
use toolbay_store::{Format, Store};
use toolbay_types::OpenWindows;

pub(crate) struct OptOuts(Mutex<(Store<Stored>, Stored)>);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    /// By workspace, the processes of those windows.
    windows: BTreeMap<String, BTreeSet<u32>>,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

impl OptOuts {
    pub fn open(places: &Places) -> Self {
        let (store, stored) = Store::open(places.state.join("ai-opt-outs.json"));
        Self(Mutex::new((store, stored.unwrap_or_default())))
    }

    /// Takes note of an IDE's window, which runs in this process. This blocks.
    pub fn note(&self, workspace: String, environment: &Environment, process: u32) {
        let (store, stored) = &mut *self.0.lock();
        let before = stored.clone();
        let processes = stored.windows.entry(workspace).or_default();
        processes.retain(|other| is_running(*other));
        processes.extend(is_disabled_by(environment).then_some(process));
        stored.windows.retain(|_, processes| !processes.is_empty());
        if *stored != before {
            store.save_or_log(stored);
        }
    }

    /// Whether a window on it, or on a folder above or below it, has AI off. Where no IDE is open,
    /// the last IDE's choice still applies, so that a command from a plain shell sends nothing.
    pub fn applies_to(&self, windows: &OpenWindows) -> bool {
        let (name, is_open) = (&windows.workspace, windows.is_open_in_an_ide);
        let applies = |(other, processes): (&String, &BTreeSet<u32>)| {
            let overlaps = Path::new(other).starts_with(name) || Path::new(name).starts_with(other);
            other == name && !is_open || overlaps && processes.iter().copied().any(is_running)
        };
        windows.environments.iter().any(is_disabled_by)
            || self.0.lock().1.windows.iter().any(applies)
    }
}

pub(crate) fn is_disabled_by(environment: &Environment) -> bool {
    let value = |name| variable(environment, name).map(str::to_lowercase);
    let is_no = |value: &str| matches!(value, "0" | "false" | "no" | "off");
    value("WORKSPACE_MCP_AI").is_some_and(|value| value.starts_with("disable") || is_no(&value))
        || value("WORKSPACE_MCP_AI_DISABLE").is_some_and(|value| !is_no(&value))
}
