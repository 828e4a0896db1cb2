//! Noticing what has changed since the last snapshot, even one of an earlier daemon.

use serde::{Deserialize, Serialize};
use toolbay_policy::{Places, Policy, Summary};
use toolbay_store::{Format, Store};

use crate::audit::changes::{Change, append};

const PROBLEM: &str = "configuration.problem";

/// The authority that the log of changes has told of so far.
pub(crate) struct Authority {
    store: Store<Stored>,
    known: Stored,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    summary: Summary,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

impl Authority {
    /// A new home starts from what is shipped. This blocks.
    pub fn open(places: &Places) -> Self {
        let (store, known) = Store::open(places.state.join("authority.json"));
        let shipped = || Policy::shipped(places).map(|policy| policy.summary()).unwrap_or_default();
        Self { store, known: known.unwrap_or_else(|| Stored { summary: shipped() }) }
    }

    /// Records what differs now. `components` are the digests of the added plugins. This blocks.
    pub fn note<'a>(
        &mut self,
        policy: &Policy,
        problem: Option<&str>,
        components: impl Iterator<Item = (&'a str, &'a str)>,
        places: &Places,
    ) {
        // With no valid configuration, its keys are unknown and not gone.
        let mut summary =
            if policy.grants_nothing() { self.known.summary.clone() } else { policy.summary() };
        summary.remove(PROBLEM);
        summary.extend(problem.map(|place| (PROBLEM.into(), place.into())));
        summary.extend(components.map(|(module, digest)| {
            (format!("plugins.{module}.loaded"), format!("sha256:{digest}").into())
        }));
        let changes = Change::between(&self.known.summary, &summary);
        if changes.is_empty() {
            return;
        }
        match append(places, &changes) {
            Ok(()) => {
                self.known = Stored { summary };
                self.store.save_or_log(&self.known);
            }
            // The next snapshot finds the same differences.
            Err(error) => tracing::error!("a change of authority cannot be recorded: {error}"),
        }
    }
}
