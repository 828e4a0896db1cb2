//! The task that keeps one workspace's capsules fresh.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::watch::Receiver;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use toolbay_dispatch::{Changes, Workspace};
use toolbay_llm::Question;
use toolbay_os::blocking;
use toolbay_policy::ActivitySettings;

use crate::apps::app_folders;
use crate::capsules::activity;
use crate::capsules::deferred::hints_allow_ai;
use crate::capsules::entries::{AppEntries, AppEntry};
use crate::capsules::job::{CapsuleJob, Reason};
use crate::shared::{ProviderState, WorkspaceState};

/// The rest get their capsules when they are asked for.
const MAX_APPS: usize = 2000;
const KEPT_AFTER_ASKING: Duration = Duration::from_secs(1800);
const ACTIVITY_PERIOD: Duration = Duration::from_secs(300);

struct Queue {
    shared: Weak<ProviderState>,
    workspace: Weak<Workspace>,
    entries: Arc<AppEntries>,
    debounce: Duration,
    /// When activity was last scored, and how.
    scored: Option<(Instant, ActivitySettings)>,
    model_calls: JoinSet<()>,
}

/// Starts a workspace's queue, unless it has one. It runs until the workspace leaves memory.
pub(crate) fn start_queue(shared: &Arc<ProviderState>, workspace: &Arc<Workspace>) {
    if !workspace.is_project() {
        return;
    }
    let local = WorkspaceState::of(workspace);
    local.queue.get_or_init(|| {
        let queue = Queue {
            shared: Arc::downgrade(shared),
            workspace: Arc::downgrade(workspace),
            entries: local.capsules.clone(),
            debounce: Duration::ZERO,
            scored: None,
            model_calls: JoinSet::new(),
        };
        let running = queue.run(shared.gate.changes_of(workspace), workspace.window_changes());
        AbortOnDropHandle::new(tokio::spawn(workspace.threads().scope(running)))
    });
}

impl Queue {
    async fn run(mut self, mut changes: Changes, mut windows: Receiver<impl Send + Sync>) {
        loop {
            let next_pass = self.pass().await;
            loop {
                let bursts = self
                    .entries
                    .by_app
                    .lock()
                    .values()
                    .filter_map(|entry| entry.settles_at(self.debounce))
                    .min();
                let due = bursts.into_iter().chain(next_pass).min();
                if due.is_some_and(|due| due <= Instant::now()) {
                    break;
                }
                tokio::select! {
                    () = self.entries.pass_wanted.notified() => break,
                    () = changes.changed() => break,
                    Ok(()) = windows.changed() => break,
                    Some(_) = self.model_calls.join_next() => break,
                    () = self.entries.burst_began.notified() => {}
                    () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now).into()), if due.is_some() => {}
                }
            }
        }
    }

    /// Looks at every app. Returns when to do so again, even if nothing changes.
    async fn pass(&mut self) -> Option<Instant> {
        let (shared, workspace) = (self.shared.upgrade()?, self.workspace.upgrade()?);
        self.debounce = shared.gate.last_config().capsules().debounce();
        let has_settled = |(_, entry): &(&String, &Arc<AppEntry>)| {
            !entry.is_changing(self.debounce) && entry.burst.lock().take().is_some()
        };
        let settled: HashSet<String> = self
            .entries
            .by_app
            .lock()
            .iter()
            .filter(has_settled)
            .map(|(app, _)| app.clone())
            .collect();
        let job = &CapsuleJob::new(&shared, &workspace, None).await.ok()?;
        let next_scoring = self.score_activity(job).await;
        let apps = self.apps_in_order(job);
        self.forget_others(job, &apps).await;

        let (changes, mut reached) = (shared.gate.changes_of(&workspace), Vec::new());
        let bring_up_to_date = |app: String| {
            // What is left is for the next pass, which asks the gate again.
            let is_current = !changes.has_changed();
            reached.extend(is_current.then(|| app.clone()));
            let reason = if settled.contains(&app) { Reason::Debounced } else { Reason::Queue };
            async move {
                if is_current {
                    // A failure is kept in the capsule's place, for whoever asks.
                    let _ = job.capsule(&app, reason).await;
                }
            }
        };
        stream::iter(apps)
            .for_each_concurrent(job.settings().concurrency.get(), bring_up_to_date)
            .await;
        // An app whose build was interrupted has no question yet, and must not lose its turn.
        if !shared.gate.is_current(&job.context).await {
            return Some(Instant::now());
        }
        self.ask_models(job, reached).into_iter().chain(next_scoring).min()
    }

    /// Removes the capsules of folders that are no longer among `apps`.
    async fn forget_others(&self, job: &CapsuleJob, apps: &[String]) {
        let kept: HashSet<&String> = apps.iter().collect();
        let is_gone = |app: &String, entry: &mut Arc<AppEntry>| {
            !app.is_empty() && !kept.contains(app) && entry.built.try_lock().is_ok()
        };
        let files: Vec<PathBuf> =
            self.entries.by_app.lock().extract_if(is_gone).map(|(app, _)| job.file(&app)).collect();
        blocking(move || files.into_iter().for_each(|file| _ = std::fs::remove_file(file))).await;
    }

    /// Priority paths first, then the folders that are worked in, and last any others that a tool
    /// has asked for.
    fn apps_in_order(&self, job: &CapsuleJob) -> Vec<String> {
        let (priority, promoted) = (job.context.policy.priority_paths(), job.entries.promoted());
        let mut apps = app_folders(&job.listing, &job.context.policy);
        apps.extend(
            promoted.iter().filter(|folder| job.listing.app_of(folder) != *folder).cloned(),
        );
        apps.sort_by_cached_key(|app| {
            let place = priority.iter().position(|path| Path::new(app).starts_with(path));
            (place.unwrap_or(usize::MAX), !promoted.contains(app))
        });
        apps.truncate(MAX_APPS);
        let is_wanted = |(folder, entry): &(&String, &Arc<AppEntry>)| {
            entry.asked.lock().is_some_and(|when| when.elapsed() < KEPT_AFTER_ASKING)
                && !apps.contains(folder)
                && job.listing.files(folder).next().is_some()
        };
        let asked_for: Vec<String> = self
            .entries
            .by_app
            .lock()
            .iter()
            .filter(is_wanted)
            .map(|(folder, _)| folder.clone())
            .collect();
        apps.extend(asked_for);
        apps
    }

    async fn score_activity(&mut self, job: &CapsuleJob) -> Option<Instant> {
        let settings = job.settings().activity.clone();
        self.scored.take_if(|(when, with)| when.elapsed() >= ACTIVITY_PERIOD || *with != settings);
        if self.scored.is_none() {
            let job = job.clone();
            blocking(move || {
                let promoted = activity::hot_folders(&job);
                if promoted
                    != std::mem::replace(&mut *job.entries.promoted.lock(), promoted.clone())
                {
                    job.record("promoted", json!({ "folders": promoted }));
                }
            })
            .await;
        }
        let (when, settings) = self.scored.get_or_insert((Instant::now(), settings));
        settings.enable.then_some(*when + ACTIVITY_PERIOD)
    }

    /// Starts as many model calls as may start. Returns when the rate has room for another that
    /// waits.
    fn ask_models(&mut self, job: &CapsuleJob, apps: Vec<String>) -> Option<Instant> {
        let chain = job.chain.as_ref()?;
        for app in apps {
            let entry = job.entries.entry(&app);
            if entry.question.lock().is_none() || entry.is_changing(self.debounce) {
                continue;
            }
            if self.model_calls.len() >= job.settings().concurrency.get() {
                break;
            }
            if let Err(free) = job.shared.sources.models.count_call(&job.workspace().name(), chain)
            {
                return Some(free);
            }
            if let Some((question, input)) = entry.question.lock().take() {
                let asking = ask(job.clone(), app, question, input);
                self.model_calls.spawn(job.workspace().threads().scope(asking));
            }
        }
        None
    }
}

async fn ask(job: CapsuleJob, app: String, question: Arc<Question>, input: String) {
    let Some(chain) = &job.chain else { return };
    // The same input means the same files, persona, providers and switches.
    let may_send = || async {
        let (Ok(now), app) =
            (CapsuleJob::new(&job.shared, job.workspace(), None).await, app.clone())
        else {
            return false;
        };
        let (input, question) = (input.clone(), question.clone());
        blocking(move || {
            let subject = now.subject(app);
            subject.input_digest == input
                && question.paths().all(|path| hints_allow_ai(&subject.folder, path))
        })
        .await
    };
    // The answer or the failure is remembered, and the plugin finds it when it asks again.
    let _ =
        job.shared.sources.models.ask(&job.workspace().name(), chain, &question, may_send).await;
    while let Ok(now) = CapsuleJob::new(&job.shared, job.workspace(), None).await {
        // A change of the rules interrupts the build, and nothing else would bring the answer in.
        let is_built = now.capsule(&app, Reason::Model).await.is_ok();
        if is_built || job.shared.gate.is_current(&now.context).await {
            break;
        }
    }
}
