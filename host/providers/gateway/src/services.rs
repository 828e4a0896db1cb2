//! What all instances share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use toolbay_dispatch::Gate;
use toolbay_llm::Models;

use crate::catalog::Registry;
use crate::remote::SignIn;
use crate::secrets::Secrets;

pub(crate) struct Services {
    pub gate: Gate,
    /// It knows where the user has switched AI off.
    pub models: Arc<Models>,
    pub registry: Arc<Registry>,
    servers: Mutex<HashMap<String, Arc<ServerState>>>,
}

/// What the instances of one server share.
#[derive(Default)]
pub(crate) struct ServerState {
    pub secrets: Arc<Secrets>,
    pub sign_in: SignIn,
    /// It has failed at a request of 2026-07-28, and then worked with `initialize`.
    pub needs_initialize: AtomicBool,
}

impl Services {
    pub fn new(gate: Gate, models: Arc<Models>) -> Self {
        let registry = Registry::new(gate.places().clone()).into();
        Self { gate, models, registry, servers: Mutex::default() }
    }

    pub fn state_of(&self, server: &str) -> Arc<ServerState> {
        self.servers.lock().entry(server.into()).or_default().clone()
    }
}
