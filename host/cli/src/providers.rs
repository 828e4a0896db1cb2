//! The one place that makes the providers, and connects those that need each other.

use std::io;
use std::path::Path;
use std::sync::Arc;

use toolbay_dispatch::{Gate, Providers};
use toolbay_llm::Models;
use toolbay_provider_code::{self as code, Code};
use toolbay_provider_components::{Components, Shipped};
use toolbay_provider_gateway::Gateway;
use toolbay_provider_schedule::Schedule;
use toolbay_provider_session::{self as session, Session};
use toolbay_search::Engine;
use toolbay_store::Telemetry;

/// The plugins that are embedded in this program.
pub static SHIPPED: &[Shipped] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// The providers, in the order that their tools are listed. Compiled plugins are kept under `plugin_cache`.
pub fn register(
    gate: &Gate,
    shipped: &'static [Shipped],
    plugin_cache: &Path,
) -> io::Result<Providers> {
    let places = gate.places();
    let engine = Engine::start(places, gate.last_config().search())?;
    let telemetry = Arc::new(Telemetry::new(places));
    let models = Models::open(places, telemetry.clone());

    let components = Components::new(
        gate,
        shipped,
        toolbay_manage::interpreter::find,
        plugin_cache,
        engine.clone(),
        models.clone(),
    )?;
    let gateway = Arc::new(Gateway::new(gate, models.clone()));
    let plugins = components.runner();
    let schedule = Arc::new(Schedule::open(gate, plugins.clone()));
    let sources = code::Sources {
        engine: engine.clone(),
        models,
        telemetry,
        capsule_writer: plugins.clone(),
    };
    let code = Arc::new(Code::new(gate, sources));
    let sources = session::Sources {
        briefing: plugins.clone(),
        workflows: plugins,
        code: code.clone(),
        jobs: schedule.clone(),
    };
    let session = Arc::new(Session::new(gate, engine, sources));

    Ok(vec![session, code, schedule, Arc::new(components), gateway])
}
