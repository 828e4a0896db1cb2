//! The one loop that decides, waits and runs. Every permit is issued by it.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::timeout;
use toolbay_os::detect_wait;
use toolbay_policy::{Action, Confirmed, Permit, Rights, Route};
use toolbay_types::question::QuestionKind;

use crate::audit::record::Record;
use crate::context::RequestContext;
use crate::failure::Failure;
use crate::gate::confirm::confirm;
use crate::gate::state::{DEADLINE, Gate};
use crate::outcome::Outcome;
use crate::window::Window;

#[derive(Debug, thiserror::Error)]
#[error(
    "This call has not started, after {} minutes of waiting for a plugin or for this workspace's \
     earlier calls. Cancel those, or try again later.",
    DEADLINE.as_secs() / 60
)]
struct NotStarted;

async fn in_time<T>(wait: impl Future<Output = T>) -> Result<T, Failure> {
    timeout(DEADLINE, wait).await.map_err(|_| Failure::failed(Outcome::Deadline, NotStarted))
}

/// Anything that runs with a persona's authority: a tool call, an export, a prompt or a background
/// task.
pub trait Work: Send + Sync + Sized {
    /// What does the work, such as a tool or a plugin. A reservation holds for as long as this
    /// stays the same.
    type Target: ?Sized + Send + Sync;
    /// What is held between waiting and running.
    type Reservation: Send;
    /// The result.
    type Output;

    /// Says what would run under this context. `None` means that it cannot be told until the
    /// catalog changes.
    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<Self::Target>>, Failure>;

    /// The rights of the running call that it is part of. If the user has confirmed that call, they
    /// are not asked again. Only the gate makes rights, so no work can make up a yes.
    fn continues(&self) -> Option<&Rights> {
        None
    }

    /// The arguments that the user is shown, if the persona wants this confirmed. Work that has none
    /// is refused then.
    fn arguments(&mut self, _target: &Self::Target) -> Result<Option<&Value>, Failure> {
        Ok(None)
    }

    /// Waits until the work can start at once. It has no authority yet.
    fn wait(
        &mut self,
        context: &RequestContext,
        target: &Arc<Self::Target>,
    ) -> impl Future<Output = Result<Self::Reservation, Failure>> + Send;

    /// Does the work.
    fn run(
        self,
        allowed: Allowed<Self>,
    ) -> impl Future<Output = Result<Self::Output, Failure>> + Send;
}

/// What some work turns out to be.
pub struct Resolved<Target: ?Sized> {
    /// What does it.
    pub target: Arc<Target>,
    /// What the gate decides on.
    pub action: Arc<Action>,
    /// How it was reached.
    pub route: Route,
}

/// What some work starts with, once the gate has allowed it.
pub struct Allowed<W: Work> {
    /// What it was decided under.
    pub context: RequestContext,
    /// What [`Work::resolve`] found.
    pub target: Arc<W::Target>,
    /// What [`Work::wait`] returned.
    pub reservation: W::Reservation,
    /// The permit for its action, issued after the last wait.
    pub permit: Permit,
}

/// An action with nothing to wait for.
struct Immediate<'a> {
    action: &'a Arc<Action>,
    route: Route,
    continues: Option<&'a Rights>,
}

impl Work for Immediate<'_> {
    type Target = Action;
    type Reservation = ();
    type Output = (RequestContext, Permit);

    fn resolve(&self, _: &RequestContext) -> Result<Option<Resolved<Action>>, Failure> {
        Ok(Some(Resolved {
            target: self.action.clone(),
            action: self.action.clone(),
            route: self.route,
        }))
    }

    fn continues(&self) -> Option<&Rights> {
        self.continues
    }

    async fn wait(&mut self, _: &RequestContext, _: &Arc<Action>) -> Result<(), Failure> {
        Ok(())
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<Self::Output, Failure> {
        Ok((allowed.context, allowed.permit))
    }
}

fn earlier_confirmation(work: &impl Work) -> Confirmed {
    work.continues().map_or(Confirmed::No, Rights::confirmed)
}

impl Gate {
    /// Runs work that the audit log does not record, such as a briefing or a capsule.
    pub async fn run<W: Work>(&self, window: &Window, work: W) -> Result<W::Output, Failure> {
        let confirmed = earlier_confirmation(&work);
        self.decide_wait_run(window, work, confirmed, None).await
    }

    /// Runs work that a client has asked for, and records it in the audit log under `label`.
    pub async fn run_audited<W: Work>(
        &self,
        window: &Window,
        label: String,
        work: W,
    ) -> Result<W::Output, Failure> {
        let mut entry = self.0.audit.begin(window.workspace.name());
        let record = &mut entry.record;
        record.tool = label;
        let confirmed = earlier_confirmation(&work);
        let result = self.decide_wait_run(window, work, confirmed, Some(&mut *record)).await;
        record.conclude(result.as_ref().err());
        result
    }

    /// Decides on an action that has nothing to wait for.
    pub async fn permit(
        &self,
        window: &Window,
        action: &Arc<Action>,
        route: Route,
    ) -> Result<(RequestContext, Permit), Failure> {
        self.run(window, Immediate { action, route, continues: None }).await
    }

    /// Decides again on a running action, whose wait has just ended.
    pub async fn renew(
        &self,
        window: &Window,
        rights: &Rights,
    ) -> Result<(RequestContext, Permit), Failure> {
        let (action, route) = (rights.action(), rights.route());
        self.run(window, Immediate { action, route, continues: Some(rights) }).await
    }

    /// The user is asked only about work with a `record`, because every answer is audited.
    pub(crate) async fn decide_wait_run<W: Work>(
        &self,
        window: &Window,
        work: W,
        confirmed: Confirmed,
        record: Option<&mut Record>,
    ) -> Result<W::Output, Failure> {
        window
            .workspace
            .threads()
            .scope(self.decide_until_allowed(window, work, confirmed, record))
            .await
    }

    async fn decide_until_allowed<W: Work>(
        &self,
        window: &Window,
        mut work: W,
        mut confirmed: Confirmed,
        mut record: Option<&mut Record>,
    ) -> Result<W::Output, Failure> {
        let mut waited_for = None;
        loop {
            let context = self.context(window).await;
            let resolved = work.resolve(&context);
            if let Some(record) = &mut record {
                let found = resolved.as_ref().ok().and_then(Option::as_ref);
                record.note_decision(&context, found.map(|found| &*found.action));
            }
            let Some(Resolved { target, action, route }) = resolved? else {
                waited_for = None;
                in_time(self.wait_for_next_snapshot(&context)).await?;
                continue;
            };
            // Work that is refused does not queue.
            context.check(&action, route)?;
            if let Err(refusal) = context.policy.check_confirmation(&action, confirmed) {
                // Nothing is held while a person thinks.
                waited_for = None;
                let record = record.as_deref_mut().filter(|_| window.can_ask(QuestionKind::Form));
                let (arguments, record) = work.arguments(&target)?.zip(record).ok_or(refusal)?;
                confirm(&context, &action, route, arguments, record).await?;
                confirmed = Confirmed::Yes;
                continue;
            }

            let held = waited_for.take().filter(|(earlier, _)| Arc::ptr_eq(earlier, &target));
            let reservation = match held {
                Some((_, reservation)) => reservation,
                None => match detect_wait(in_time(work.wait(&context, &target))).await {
                    (reservation, false) => reservation.flatten(),
                    // The persona or the configuration may have changed meanwhile.
                    (reservation, true) => {
                        waited_for = Some((target, reservation.flatten()));
                        continue;
                    }
                },
            }?;
            #[expect(clippy::disallowed_methods, reason = "this is the gate")]
            let permit = context.policy.authorize(&action, route, confirmed)?;
            return work.run(Allowed { context, target, reservation, permit }).await;
        }
    }

    async fn wait_for_next_snapshot(&self, context: &RequestContext) {
        let mut snapshots = self.0.current.subscribe();
        let _ = snapshots.wait_for(|snapshot| snapshot.generation != context.generation()).await;
    }
}
