//! A provider that dispatch has never heard of is listed, refused, audited and filtered like any
//! other.
#![allow(clippy::unwrap_used, reason = "tests")]

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_dispatch::services::{Briefing, CodeSearch, Jobs, Workflow, Workflows};
use toolbay_dispatch::*;
use toolbay_policy::{Needs, Places, Policy};
use toolbay_provider_session::{Session, Sources};
use toolbay_search::Engine;
use toolbay_types::Occasion;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Forecast {
    /// Where.
    city: String,
}

async fn forecast((): (), Forecast { city }: Forecast) -> Result<Value, Failure> {
    Ok(json!({ "city": city, "sky": "clear" }))
}

async fn tides((): (), _: NoArguments) -> Result<Value, Failure> {
    Ok(json!({ "tide": "low" }))
}

struct Weather(Arc<NativeModule<()>>);

impl Weather {
    fn new() -> Self {
        let mut module = NativeModule::new("weather", Needs::default());
        module.add(ToolSpec::new("forecast", "Forecasts rain or sunshine.").read_only(), forecast);
        module.add(ToolSpec::new("tides", "Gives the sea level.").read_only(), tides);
        Self(module.into())
    }
}

#[async_trait]
impl Provider for Weather {
    fn list(&self, _: &Policy) -> Vec<Arc<dyn Module>> {
        vec![self.0.clone()]
    }

    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        self.0.run(call, |_, _| ()).await
    }
}

/// Stands for the providers that this test does not register.
struct Absent;

#[async_trait]
impl Briefing for Absent {
    async fn brief(&self, _: &RequestContext, _: Occasion, _: &mut Value) {}
}

#[async_trait]
impl Workflows for Absent {
    async fn all(&self, _: &RequestContext) -> Vec<Workflow> {
        Vec::new()
    }
}

#[async_trait]
impl CodeSearch for Absent {
    async fn relevant_code(&self, _: &Window, _: &str) -> Option<Vec<Value>> {
        None
    }
}

impl Jobs for Absent {
    fn visible_jobs(&self, _: &RequestContext) -> Vec<Value> {
        Vec::new()
    }
}

fn register(gate: &Gate) -> std::io::Result<Providers> {
    let (engine, absent) = (Engine::start(gate.places(), Arc::default())?, Arc::new(Absent));
    let sources = Sources {
        briefing: absent.clone(),
        workflows: absent.clone(),
        code: absent.clone(),
        jobs: absent,
    };
    Ok(vec![Arc::new(Session::new(gate, engine, sources)), Arc::new(Weather::new())])
}

#[tokio::test]
async fn a_new_provider_is_listed_refused_audited_and_filtered() {
    let home = tempfile::tempdir().unwrap();
    let places = Places::under(home.path());
    let config = "[personas.developer]\nadd_modules = ['weather']\n[filter]\nlimit = 1";
    std::fs::write(&places.config, config).unwrap();
    let dispatcher = Dispatcher::start(places.clone(), register).await.unwrap();
    let window = Window::for_background_work(dispatcher.gate().open_workspace(None).await);
    let call = async |tool: &str, arguments: Value| {
        let arguments = serde_json::from_value(arguments).unwrap();
        dispatcher.call(&window, tool, arguments).await.unwrap().into_parts().0.concat()
    };
    let listed = async || {
        let tools = dispatcher.list(&window).await.into_iter();
        tools.filter(|tool| tool.module == "weather").collect::<Vec<_>>()
    };
    let names = async || listed().await.iter().map(|tool| tool.name.clone()).collect::<Vec<_>>();

    assert_eq!(names().await, ["forecast", "tides"]);
    let city = &listed().await[0].input_schema["properties"]["city"];
    assert_eq!(*city, json!({ "description": "Where.", "type": "string" }));
    let oslo = json!({ "city": "Oslo" });
    assert_eq!(call("forecast", oslo.clone()).await, r#"{"city":"Oslo","sky":"clear"}"#);
    assert!(call("forecast", json!({ "town": "Oslo" })).await.contains("It takes: city."));

    call("apply_tool_filter", json!({ "message": "will there be rain or sunshine?" })).await;
    assert_eq!(names().await, ["forecast"]);
    assert_eq!(call("tool_exec", json!({ "tool_name": "tides" })).await, r#"{"tide":"low"}"#);

    call("persona_load", json!({ "persona_name": "reviewer" })).await;
    assert_eq!(names().await, [""; 0]);
    assert!(call("forecast", oslo).await.contains("Call persona_load with \"developer\""));

    dispatcher.flush().await;
    let records = audit::read(&places).unwrap().into_iter();
    let audited: Vec<String> = records
        .filter(|record| record.module.as_deref() == Some("weather"))
        .map(|record| {
            format!("{} {} {:?} {}", record.persona, record.tool, record.route, record.outcome)
        })
        .collect();
    let expected = [
        "developer forecast Direct ok",
        "developer forecast Direct arguments",
        "developer tides Indirect ok",
        "reviewer forecast Direct module",
    ];
    assert_eq!(audited, expected);
}
