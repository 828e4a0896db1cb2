//! The loop that decides, waits and runs, with a provider whose calls queue for one slot.
#![allow(clippy::unwrap_used, reason = "tests")]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use tokio::sync::{Notify, Semaphore};
use toolbay_dispatch::*;
use toolbay_policy::{Action, Needs, Places, Policy, Route};

const MODULE: &str = "queued";

struct Queued {
    module: Arc<NativeModule<RequestContext>>,
    slots: Arc<Semaphore>,
    is_waiting: Notify,
    waits: AtomicUsize,
}

impl Queued {
    async fn reserve(&self) -> Result<Reservation, Failure> {
        self.waits.fetch_add(1, Ordering::Relaxed);
        self.is_waiting.notify_one();
        Ok(Reservation::new(self.slots.clone().acquire_owned().await))
    }
}

#[async_trait]
impl Provider for Queued {
    fn list(&self, _: &Policy) -> Vec<Arc<dyn Module>> {
        vec![self.module.clone()]
    }

    async fn wait(&self, _: &RequestContext, _: &Tool) -> Result<Reservation, Failure> {
        self.reserve().await
    }

    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        self.module.run(call, |context, _| context).await
    }
}

/// Background work that queues for the same slot.
struct Chore(Arc<Queued>);

impl Work for Chore {
    type Target = Queued;
    type Reservation = Reservation;
    type Output = ();

    fn resolve(&self, _: &RequestContext) -> Result<Option<Resolved<Queued>>, Failure> {
        let action = Action::reading("A chore", MODULE, Needs::default()).into();
        Ok(Some(Resolved { target: self.0.clone(), action, route: Route::Direct }))
    }

    async fn wait(
        &mut self,
        _: &RequestContext,
        queued: &Arc<Queued>,
    ) -> Result<Reservation, Failure> {
        queued.reserve().await
    }

    async fn run(self, _: Allowed<Self>) -> Result<(), Failure> {
        Ok(())
    }
}

async fn persona(context: RequestContext, _: NoArguments) -> Result<Value, Failure> {
    Ok(json!({ "persona": context.persona().name }))
}

async fn crash(_: RequestContext, _: NoArguments) -> Result<Value, Failure> {
    panic!("on purpose")
}

async fn hang(_: RequestContext, _: NoArguments) -> Result<Value, Failure> {
    std::future::pending().await
}

struct Setup {
    home: tempfile::TempDir,
    queued: Arc<Queued>,
    dispatcher: Arc<Dispatcher>,
    window: Window,
}

impl Setup {
    /// The personas `first` and `second` have the module, and no slot is free.
    async fn new() -> Self {
        let mut module = NativeModule::new(MODULE, Needs::default());
        module.add(ToolSpec::new("persona", "Names its persona."), persona);
        module.add(ToolSpec::new("crash", "Panics."), crash);
        module.add(ToolSpec::new("hang", "Never answers."), hang);
        let queued = Arc::new(Queued {
            module: module.into(),
            slots: Semaphore::new(0).into(),
            is_waiting: Notify::new(),
            waits: AtomicUsize::new(0),
        });
        let (home, provider) = (tempfile::tempdir().unwrap(), queued.clone());
        let dispatcher = Dispatcher::start(Places::under(home.path()), |_| Ok(vec![provider as _]))
            .await
            .unwrap();
        let window = Window::for_background_work(dispatcher.gate().open_workspace(None).await);
        let setup = Self { home, queued, dispatcher, window };
        setup.pin_to("first");
        setup
    }

    fn pin_to(&self, persona: &str) {
        let personas = "[personas]\nfirst.modules = ['queued']\nsecond.modules = ['queued']";
        let config = format!("default_persona = '{persona}'\n{personas}");
        std::fs::write(self.home.path().join("config.toml"), config).unwrap();
    }

    async fn call(&self, tool: &str) -> Result<Reply, Failure> {
        self.dispatcher.gate().call(&self.window, tool, Map::new()).await
    }

    /// Changes the persona while `work` waits, and then frees a slot.
    async fn pinning_meanwhile<T>(&self, persona: &str, work: impl Future<Output = T>) -> T {
        let interfere = async {
            self.queued.is_waiting.notified().await;
            self.pin_to(persona);
            self.queued.slots.add_permits(1);
        };
        tokio::join!(work, interfere).0
    }
}

#[tokio::test]
async fn a_call_runs_under_the_persona_after_its_wait_and_keeps_its_place() {
    let setup = Setup::new().await;
    let reply = setup.pinning_meanwhile("second", setup.call("persona")).await.unwrap();
    assert_eq!(reply.structured(), Some(&json!({ "persona": "second" })));
    assert_eq!(setup.queued.waits.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn a_call_that_loses_its_module_while_it_waits_is_refused_and_frees_its_slot() {
    let setup = Setup::new().await;
    let failure = setup.pinning_meanwhile("reviewer", setup.call("persona")).await.unwrap_err();
    assert_eq!((failure.decision(), failure.outcome()), (Decision::Refused, Outcome::Module));
    assert_eq!(setup.queued.slots.available_permits(), 1);
}

#[tokio::test]
async fn background_work_is_decided_again_after_its_wait() {
    let setup = Setup::new().await;
    let chore = setup.dispatcher.gate().run(&setup.window, Chore(setup.queued.clone()));
    let failure = setup.pinning_meanwhile("reviewer", chore).await.unwrap_err();
    assert_eq!(failure.outcome(), Outcome::Module);
}

#[tokio::test]
async fn a_refused_call_does_not_queue() {
    let setup = Setup::new().await;
    setup.pin_to("reviewer");
    assert_eq!(setup.call("persona").await.unwrap_err().outcome(), Outcome::Module);
    assert_eq!(setup.queued.waits.load(Ordering::Relaxed), 0);
}

#[tokio::test]
async fn a_panic_becomes_a_failure_and_the_next_call_works() {
    let setup = Setup::new().await;
    setup.queued.slots.add_permits(1);
    assert_eq!(setup.call("crash").await.unwrap_err().outcome(), Outcome::Crash);
    assert!(setup.call("persona").await.is_ok());
}

#[tokio::test]
async fn of_two_modules_with_one_name_only_the_first_is_offered() {
    let setup = Setup::new().await;
    let providers: Providers = vec![setup.queued.clone(), setup.queued.clone()];
    let places = Places::under(setup.home.path());
    let status = Dispatcher::start(places, |_| Ok(providers)).await.unwrap().status().await;
    let warning = "A second module named queued is not offered. Give it another name.";
    assert!(status.warnings.contains(&warning.into()), "{status:?}");
}

#[tokio::test]
async fn a_call_with_unusable_arguments_does_not_queue() {
    let setup = Setup::new().await;
    let arguments = Map::from_iter([("unknown".into(), json!(1))]);
    let failure =
        setup.dispatcher.gate().call(&setup.window, "persona", arguments).await.unwrap_err();
    assert_eq!(failure.outcome(), Outcome::Arguments);
    assert_eq!(setup.queued.waits.load(Ordering::Relaxed), 0);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_never_starts_and_one_that_never_ends_each_meet_a_deadline() {
    let setup = Setup::new().await;
    for message in ["has not started, after 5 minutes", "gave no answer in 5 minutes"] {
        let failure = setup.call("hang").await.unwrap_err();
        assert_eq!(failure.outcome(), Outcome::Deadline);
        assert!(failure.to_string().contains(message), "{failure}");
        setup.queued.slots.add_permits(1);
    }
}
