//! The running instances: one of each server for each workspace, from its first call until it is idle.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::{RequestContext, Window};
use toolbay_os::variable;
use toolbay_policy::{Rights, ServerSettings, Source, WorkspacePolicy};

use crate::error::{Cause, ServerError};
use crate::instance::Instance;
use crate::services::Services;

/// After the second failure in a row. It doubles with each further one.
const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
const MAX_BACK_OFF: Duration = Duration::from_secs(60);
/// A call waits out a back-off up to this long, and otherwise fails at once.
const MAX_WAIT: Duration = Duration::from_secs(2);
/// How often a server that keeps announcing changes is asked for its lists, if no call needs them.
const REFETCH_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Pool {
    services: Arc<Services>,
    slots: Mutex<Vec<Arc<Slot>>>,
}

/// One instance, from before its start until a while after its end.
struct Slot {
    conditions: StartConditions,
    state: watch::Sender<State>,
    usage: Mutex<Usage>,
    stop: CancellationToken,
}

#[derive(Clone)]
enum State {
    Starting,
    Running(Arc<Instance>),
    /// It was idle, or no longer allowed.
    Stopped,
    Failed {
        error: ServerError,
        retry_at: Instant,
    },
}

struct Usage {
    leases: usize,
    last_used: Instant,
    /// In a row, with no result between them.
    failures: u32,
}

/// What an instance was started with. It serves only calls that would start it alike.
struct StartConditions {
    server: String,
    workspace: String,
    policy: WorkspacePolicy,
    policy_terms: Option<String>,
    /// The window's variables that its credentials are read from.
    variables: Vec<(String, Option<String>)>,
}

/// Keeps an instance from counting as idle.
pub(crate) struct Lease {
    slot: Arc<Slot>,
    instance: Arc<Instance>,
}

impl StartConditions {
    fn of(context: &RequestContext, server: &str, settings: &ServerSettings) -> Self {
        let credentials = settings.credentials().into_iter();
        let variables =
            credentials.filter_map(|name| match &context.config().credential(name)?.source {
                Source::Variable(name) => Some((
                    name.clone(),
                    variable(&context.window.environment, name).map(str::to_owned),
                )),
                Source::File(_) | Source::Keychain(_) => None,
            });
        Self {
            server: server.into(),
            workspace: context.workspace().name(),
            policy: context.policy.clone(),
            policy_terms: context.policy.server_terms(server),
            variables: variables.collect(),
        }
    }

    fn matches(&self, context: &RequestContext) -> bool {
        let environment = &context.window.environment;
        (self.policy.has_same_rules(&context.policy)
            || self.policy_terms == context.policy.server_terms(&self.server))
            && self
                .variables
                .iter()
                .all(|(name, value)| variable(environment, name) == value.as_deref())
    }
}

impl Pool {
    pub fn new(services: Arc<Services>) -> Self {
        Self { services, slots: Mutex::default() }
    }

    /// The instance for a call, if it is running.
    pub fn running(&self, context: &RequestContext, server: &str) -> Option<Lease> {
        let slot = find(&self.slots.lock(), context, server)?;
        // An idle instance stops under this lock.
        let mut usage = slot.usage.lock();
        let State::Running(instance) = slot.state.borrow().clone() else { return None };
        if instance.connection.inbound.closed.is_cancelled() || slot.stop.is_cancelled() {
            return None;
        }
        usage.leases += 1;
        drop(usage);
        Some(Lease { slot, instance })
    }

    /// Waits until the instance for a call has started, and starts it if need be. The call must
    /// then be decided again.
    pub async fn start(
        &self,
        context: &RequestContext,
        rights: &Rights,
    ) -> Result<(), ServerError> {
        let server = &rights.action().module;
        let Some(settings) = context.config().server(server) else { return Ok(()) };
        let slot = {
            let mut slots = self.slots.lock();
            let found = find(&slots, context, server);
            let state = found.as_ref().map(|slot| slot.state.borrow().clone());
            match (found, state) {
                (Some(slot), Some(State::Starting | State::Running(_))) => slot,
                (found, state) => {
                    let not_before = match state {
                        Some(State::Failed { error, retry_at }) => after_back_off(error, retry_at)?,
                        _ => Instant::now(),
                    };
                    let failures = found.as_ref().map_or(0, |slot| slot.usage.lock().failures);
                    slots.retain(|slot| {
                        !slot.is_over() && found.as_ref().is_none_or(|old| !Arc::ptr_eq(old, slot))
                    });
                    let slot = Arc::new(Slot::new(
                        StartConditions::of(context, server, settings),
                        failures,
                    ));
                    let task = InstanceTask {
                        slot: slot.clone(),
                        services: self.services.clone(),
                        window: context.window.detached_from_request(),
                    };
                    tokio::spawn(task.run(
                        settings.clone(),
                        rights.of_server_process(),
                        not_before,
                    ));
                    slots.push(slot.clone());
                    slot
                }
            }
        };
        let mut states = slot.state.subscribe();
        let was_running = matches!(*states.borrow(), State::Running(_));
        // One that runs but gives no lease is about to end.
        let is_settled = |state: &State| match state {
            State::Starting => false,
            State::Running(instance) => {
                !instance.connection.inbound.closed.is_cancelled() && !slot.stop.is_cancelled()
            }
            State::Stopped | State::Failed { .. } => true,
        };
        match states.wait_for(is_settled).await.as_deref() {
            Ok(State::Failed { error, .. }) if !was_running => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Stops a server in every workspace, and forgets its failures.
    pub fn stop_all(&self, server: &str) {
        let mut slots = self.slots.lock();
        slots
            .extract_if(.., |slot| slot.conditions.server == server)
            .for_each(|slot| slot.stop.cancel());
    }

    /// The workspaces in which a server runs.
    pub fn workspaces_of(&self, server: &str) -> Vec<String> {
        let is_running = |slot: &&Arc<Slot>| {
            slot.conditions.server == server && matches!(*slot.state.borrow(), State::Running(_))
        };
        self.slots
            .lock()
            .iter()
            .filter(is_running)
            .map(|slot| slot.conditions.workspace.clone())
            .collect()
    }

    /// The same as [`running`](Self::running), for a look that does not count as use.
    pub fn peek(&self, context: &RequestContext, server: &str) -> Option<Arc<Instance>> {
        match &*find(&self.slots.lock(), context, server)?.state.borrow() {
            State::Running(instance) => Some(instance.clone()),
            _ => None,
        }
    }
}

fn find(slots: &[Arc<Slot>], context: &RequestContext, server: &str) -> Option<Arc<Slot>> {
    let workspace = context.workspace().name();
    let fits = |StartConditions { server: of, workspace: at, .. }: &StartConditions| {
        of == server && *at == workspace
    };
    slots.iter().find(|slot| fits(&slot.conditions) && slot.conditions.matches(context)).cloned()
}

fn after_back_off(error: ServerError, retry_at: Instant) -> Result<Instant, ServerError> {
    match retry_at.saturating_duration_since(Instant::now()) {
        left if left > MAX_WAIT => Err(ServerError {
            cause: Cause::BackingOff(left.as_secs() + 1, error.cause.into()),
            ..error
        }),
        _ => Ok(retry_at),
    }
}

impl Slot {
    fn new(conditions: StartConditions, failures: u32) -> Self {
        let usage = Usage { leases: 0, last_used: Instant::now(), failures }.into();
        Self {
            conditions,
            state: watch::Sender::new(State::Starting),
            usage,
            stop: CancellationToken::new(),
        }
    }

    fn is_over(&self) -> bool {
        match &*self.state.borrow() {
            State::Starting | State::Running(_) => false,
            State::Stopped => true,
            State::Failed { retry_at, .. } => retry_at.elapsed() > MAX_BACK_OFF,
        }
    }

    fn fail(&self, error: ServerError) {
        let mut usage = self.usage.lock();
        usage.failures += 1;
        let doublings = usage.failures.checked_sub(2).map(|doublings| doublings.min(16));
        let back_off =
            doublings.map_or(Duration::ZERO, |doublings| FIRST_BACK_OFF * (1 << doublings));
        self.state.send_replace(State::Failed {
            error,
            retry_at: Instant::now() + back_off.min(MAX_BACK_OFF),
        });
    }

    /// Returns once it has had no lease for so long, and can get none any more.
    async fn stop_when_idle(&self, idle: Duration) {
        loop {
            let idle_at = {
                let usage = self.usage.lock();
                let idle_at =
                    if usage.leases > 0 { Instant::now() } else { usage.last_used } + idle;
                if idle_at <= Instant::now() {
                    self.state.send_replace(State::Stopped);
                    return;
                }
                idle_at
            };
            sleep_until(idle_at).await;
        }
    }
}

/// The task that starts an instance, and decides when it ends.
struct InstanceTask {
    slot: Arc<Slot>,
    services: Arc<Services>,
    window: Window,
}

impl InstanceTask {
    async fn run(self, settings: Arc<ServerSettings>, rights: Rights, not_before: Instant) {
        let mut started = None;
        let serving = async {
            if not_before > Instant::now() {
                sleep_until(not_before).await;
            }
            let instance =
                Instance::start(&self.services, self.window.clone(), settings, rights).await?;
            self.serve(started.insert(Arc::new(instance))).await
        };
        let result = tokio::select! {
            biased;
            () = self.slot.stop.cancelled() => Ok(()),
            () = self.until_conditions_change() => Ok(()),
            result = serving => result,
        };
        started.inspect(|instance| instance.stop());
        match result {
            Ok(()) => drop(self.slot.state.send_replace(State::Stopped)),
            Err(error) => self.slot.fail(error),
        }
    }

    async fn serve(&self, instance: &Arc<Instance>) -> Result<(), ServerError> {
        self.slot.usage.lock().last_used = Instant::now();
        self.slot.state.send_replace(State::Running(instance.clone()));
        let inbound = &instance.connection.inbound;
        let follow_lists = async {
            loop {
                inbound.outdated.notified().await;
                // The next call tries again, and reports the error.
                let _ = instance.current_offer(&self.services).await;
                sleep(REFETCH_PAUSE).await;
            }
        };
        tokio::select! {
            () = self.slot.stop_when_idle(instance.settings.idle) => Ok(()),
            () = inbound.closed.cancelled() => Err(instance.error(Cause::Ended).await),
            () = follow_lists => Ok(()),
        }
    }

    async fn until_conditions_change(&self) {
        let gate = &self.services.gate;
        let mut changes = gate.changes_of(&self.window.workspace);
        while self.slot.conditions.matches(&gate.context(&self.window).await) {
            changes.changed().await;
        }
    }
}

impl Lease {
    /// It works, so its next failure counts as the first.
    pub fn note_result(&self) {
        self.slot.usage.lock().failures = 0;
    }
}

impl Deref for Lease {
    type Target = Instance;

    fn deref(&self) -> &Instance {
        &self.instance
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut usage = self.slot.usage.lock();
        (usage.leases, usage.last_used) = (usage.leases - 1, Instant::now());
    }
}
