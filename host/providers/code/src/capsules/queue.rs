//! The task that keeps one workspace's capsules fresh.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use toolbay_policy::ActivitySettings;

use super::deferred::hints_allow_ai;
use super::{Job, Reason, Shared, Slot, activity};
use crate::model::Question;
use crate::{Host, Workspace, blocking, navigation};

/// The rest get their capsules when they are asked for.
const MAX_APPS: usize = 2000;
const KEPT_AFTER_ASKING: Duration = Duration::from_secs(1800);
const ACTIVITY_PERIOD: Duration = Duration::from_secs(300);

struct Queue {
    host: Weak<Host>,
    workspace: Weak<Workspace>,
    shared: Arc<Shared>,
    debounce: Duration,
    /// When activity was last scored, and how.
    scored: Option<(Instant, ActivitySettings)>,
    model_calls: JoinSet<()>,
}

/// It runs until the workspace leaves memory.
pub(crate) fn start_queue(host: &Arc<Host>, workspace: &Arc<Workspace>) {
    if !workspace.is_project() {
        return;
    }
    let queue = Queue {
        host: Arc::downgrade(host),
        workspace: Arc::downgrade(workspace),
        shared: workspace.capsules.shared.clone(),
        debounce: Duration::ZERO,
        scored: None,
        model_calls: JoinSet::new(),
    };
    let changes = host.changes();
    workspace
        .capsules
        .queue
        .get_or_init(|| AbortOnDropHandle::new(tokio::spawn(queue.run(changes))));
}

impl Queue {
    async fn run(mut self, mut changes: tokio::sync::watch::Receiver<impl Send + Sync>) {
        loop {
            let next_pass = self.pass().await;
            loop {
                let bursts = self
                    .shared
                    .slots
                    .lock()
                    .values()
                    .filter_map(|slot| slot.settles_at(self.debounce))
                    .min();
                let due = bursts.into_iter().chain(next_pass).min();
                if due.is_some_and(|due| due <= Instant::now()) {
                    break;
                }
                tokio::select! {
                    () = self.shared.woken.notified() => break,
                    Ok(()) = changes.changed() => break,
                    Some(_) = self.model_calls.join_next() => break,
                    () = self.shared.touched.notified() => {}
                    () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now).into()), if due.is_some() => {}
                }
            }
        }
    }

    /// Looks at every app. Returns when to do so again, even if nothing changes.
    async fn pass(&mut self) -> Option<Instant> {
        let (host, workspace) = (self.host.upgrade()?, self.workspace.upgrade()?);
        self.debounce = host.snapshot().await.config.policy.capsules().debounce();
        let has_settled = |(_, slot): &(&String, &Arc<Slot>)| {
            !slot.is_changing(self.debounce) && slot.burst.lock().take().is_some()
        };
        let settled: HashSet<String> = self
            .shared
            .slots
            .lock()
            .iter()
            .filter(has_settled)
            .map(|(app, _)| app.clone())
            .collect();
        let job = Job::new(&host, &workspace).await.ok()?;
        let next_scoring = self.score_activity(&job).await;
        let apps = self.apps_in_order(&job);
        let kept: HashSet<&String> = apps.iter().collect();
        for (app, _) in self.shared.slots.lock().extract_if(|app, slot| {
            !app.is_empty() && !kept.contains(app) && slot.built.try_lock().is_ok()
        }) {
            let _ = std::fs::remove_file(job.file(&app));
        }

        let (job, current) = (&job, host.current.subscribe());
        let bring_up_to_date = |app: String| {
            // What is left is for the next pass, which asks the gate again.
            let is_permitted = !current.has_changed().unwrap_or(true);
            let reason = if settled.contains(&app) { Reason::Settled } else { Reason::Queue };
            async move {
                if is_permitted {
                    // A failure is kept in the capsule's place, for whoever asks.
                    let _ = job.capsule(&app, reason).await;
                }
            }
        };
        stream::iter(apps.clone())
            .for_each_concurrent(job.settings().concurrency.get(), bring_up_to_date)
            .await;
        self.ask_models(job, apps).into_iter().chain(next_scoring).min()
    }

    /// Priority paths first, then the folders that are worked in, and last any others that a tool has asked for.
    fn apps_in_order(&self, job: &Job) -> Vec<String> {
        let (priority, promoted) =
            (job.standing.priority_paths(), job.workspace.capsules.promoted());
        let mut apps = navigation::app_folders(&job.listing, &job.standing);
        apps.extend(
            promoted.iter().filter(|folder| job.listing.app_of(folder) != *folder).cloned(),
        );
        apps.sort_by_cached_key(|app| {
            let place = priority.iter().position(|path| Path::new(app).starts_with(path));
            (place.unwrap_or(usize::MAX), !promoted.contains(app))
        });
        apps.truncate(MAX_APPS);
        let is_wanted = |(folder, slot): &(&String, &Arc<Slot>)| {
            slot.asked.lock().is_some_and(|when| when.elapsed() < KEPT_AFTER_ASKING)
                && !apps.contains(folder)
                && job.listing.files(folder).next().is_some()
        };
        let asked_for: Vec<String> = self
            .shared
            .slots
            .lock()
            .iter()
            .filter(is_wanted)
            .map(|(folder, _)| folder.clone())
            .collect();
        apps.extend(asked_for);
        apps
    }

    async fn score_activity(&mut self, job: &Job) -> Option<Instant> {
        let settings = job.settings().activity.clone();
        self.scored.take_if(|(when, with)| when.elapsed() >= ACTIVITY_PERIOD || *with != settings);
        if self.scored.is_none() {
            let scoring = job.clone();
            let promoted = blocking(move || activity::hot_folders(&scoring)).await;
            let before = std::mem::replace(&mut *self.shared.promoted.lock(), promoted.clone());
            if promoted != before {
                job.host.telemetry.record(
                    "promoted",
                    &job.workspace.name(),
                    json!({ "folders": promoted }),
                );
            }
        }
        let (when, settings) = self.scored.get_or_insert((Instant::now(), settings));
        settings.enable.then_some(*when + ACTIVITY_PERIOD)
    }

    /// Starts as many model calls as may start. Returns when the rate has room for another that waits.
    fn ask_models(&mut self, job: &Job, apps: Vec<String>) -> Option<Instant> {
        let chain = job.chain.as_ref()?;
        for app in apps {
            let slot = job.workspace.capsules.slot(&app);
            if slot.question.lock().is_none() || slot.is_changing(self.debounce) {
                continue;
            }
            if self.model_calls.len() >= job.settings().concurrency.get() {
                break;
            }
            if let Err(free) = job.host.models.rate.take(chain.calls_per_minute) {
                return Some(free);
            }
            if let Some((question, input)) = slot.question.lock().take() {
                self.model_calls.spawn(ask(job.clone(), app, question, input));
            }
        }
        None
    }
}

async fn ask(job: Job, app: String, question: Arc<Question>, input: String) {
    let Some(chain) = &job.chain else { return };
    // The same input means the same files, persona, providers and switches.
    let may_send = || async {
        let (Ok(now), app) = (Job::new(&job.host, &job.workspace).await, app.clone()) else {
            return false;
        };
        let subject = blocking(move || now.subject(app)).await;
        subject.input == input && question.paths().all(|path| hints_allow_ai(&subject.folder, path))
    };
    // The answer or the failure is remembered, and the plugin finds it when it asks again.
    let _ = job.host.ask_model(&job.workspace, chain, &question, may_send).await;
    if let Ok(now) = Job::new(&job.host, &job.workspace).await {
        let _ = now.capsule(&app, Reason::Model).await;
    }
}
