//! Bringing one capsule up to date, under the persona and configuration of the moment.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use toolbay_git::Checkout;
use toolbay_policy::{
    Access, Action, Budget, Capability, CapsuleSettings, Need, Rights, Route, WorkspacePolicy,
    digest,
};
use toolbay_sandbox::Call;
use toolbay_search::{Hints, Index, Listing, Rules};
use toolbay_store::Store;
use toolbay_types::capsule::App;

use super::capsule::Stored;
use super::deferred::{Deferred, Outcome, hints_allow_ai};
use super::{Capsule, Slot, capsule_file};
use crate::model::Chain;
use crate::module::Module;
use crate::{Host, Workspace, blocking, indexing, navigation};

const PLUGIN: &str = "capsule";
const MAX_LISTED_FILES: usize = 20_000;
/// What a plugin gets beyond its budget's time, to finish.
const GRACE: Duration = Duration::from_secs(2);

/// Why a capsule is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The queue looks at every app.
    Queue,
    /// Its files have been left alone, or have been changing for too long.
    Settled,
    /// A model has answered, or has failed to.
    Model,
    Query,
    /// A query that wants it built anew.
    Force,
}

impl Reason {
    fn is_query(self) -> bool {
        matches!(self, Self::Query | Self::Force)
    }
}

/// What the gate allows the capsule plugin now.
#[derive(Clone)]
pub(crate) struct Job {
    pub(super) host: Arc<Host>,
    pub(super) workspace: Arc<Workspace>,
    pub(super) standing: WorkspacePolicy,
    pub(super) listing: Arc<Listing>,
    /// If the persona grants the model and AI is on.
    pub(super) chain: Option<Arc<Chain>>,
    module: Arc<Module>,
    permit: Arc<Rights>,
    rules: Rules,
    index: Arc<Index>,
}

/// One app as it is now.
pub(super) struct Subject {
    app: String,
    pub folder: PathBuf,
    budget: Budget,
    chain: Option<Arc<Chain>>,
    /// The text of its `.capsule.json`, or what is wrong with it.
    hints: Result<Option<String>, String>,
    terms: String,
    pub input: String,
}

impl Job {
    /// Waits for the plugin to compile and for the workspace to be walked, and then asks the gate again.
    pub async fn new(host: &Arc<Host>, workspace: &Arc<Workspace>) -> Result<Self, String> {
        Self::under(host, workspace, None).await
    }

    /// The same, for a caller that may be bound to a persona.
    pub async fn under(
        host: &Arc<Host>,
        workspace: &Arc<Workspace>,
        persona: Option<&str>,
    ) -> Result<Self, String> {
        loop {
            let snapshot = host.snapshot().await;
            let standing = workspace.standing_as(&snapshot.config.policy, persona)?;
            let module =
                snapshot.catalog.module(PLUGIN).ok_or("There is no capsule plugin.")?.clone();
            let authorize = |model| {
                let needs = module.needs().with(Need::Files(Access::Read)).with(Need::Search);
                let needs = if model { needs } else { needs.without(Capability::Model) };
                let facts = &Arc::new(Action::reading("A capsule", navigation::MODULE, needs));
                standing
                    .authorize(facts, Route::Direct)
                    .map(toolbay_policy::Permit::redeem)
                    .map_err(|refusal| refusal.to_string())
            };
            // It works without the model too.
            let permit = Arc::new(authorize(true).or_else(|_| authorize(false))?);
            if !module.plugin.initialized() {
                module.plugin.wait().await;
                continue;
            }
            module.problem().map_or(Ok(()), Err)?;

            let rules = indexing::rules(&standing, permit.clone());
            let index = host.index_under(workspace, rules.clone())?;
            let listing = indexing::listing(&index, &rules).await?;
            let now = host.snapshot().await;
            if Arc::ptr_eq(&now, &snapshot)
                && workspace.standing_as(&now.config.policy, persona)?.persona().name
                    == standing.persona().name
            {
                let chain = permit
                    .model()
                    .then(|| Chain::of(host, workspace, &standing, &workspace.environment()).ok())
                    .flatten();
                let (host, workspace) = (host.clone(), workspace.clone());
                return Ok(Self {
                    host,
                    workspace,
                    standing,
                    listing,
                    chain: chain.map(Arc::new),
                    module,
                    permit,
                    rules,
                    index,
                });
            }
        }
    }

    pub(super) fn settings(&self) -> &CapsuleSettings {
        self.standing.policy().capsules()
    }

    /// The capsule of a relative folder, and whether it is behind files that are still changing.
    pub async fn capsule(&self, app: &str, reason: Reason) -> Result<(Capsule, bool), String> {
        let slot = self.workspace.capsules.slot(app);
        if reason.is_query() {
            *slot.asked.lock() = Some(Instant::now());
        }
        let mut built = slot.built.lock().await;
        let (job, folder, is_loaded) = (self.clone(), app.to_owned(), built.is_some());
        let (subject, loaded) = blocking(move || {
            job.offer_capsule_file(&folder, reason);
            let loaded = (!is_loaded).then(|| job.store(&folder).1).flatten();
            (job.subject(folder), loaded.filter(|stored| stored.is_final))
        })
        .await;

        let before = built.clone().or(loaded.map(Arc::new));
        let holds = |stored: &Arc<Stored>| match reason {
            _ if stored.terms != subject.terms => false,
            Reason::Queue | Reason::Query => {
                stored.input == subject.input || slot.is_changing(self.settings().debounce())
            }
            Reason::Settled => stored.input == subject.input,
            Reason::Model | Reason::Force => false,
        };
        let stored = match before.filter(holds) {
            Some(stored) => stored,
            None => self.build(&subject, &slot, reason).await,
        };
        let capsule = built.insert(stored.clone()).capsule.clone()?;
        self.index.set_purpose(app, &capsule.purpose, &self.rules.fingerprint);
        Ok((capsule, stored.input != subject.input))
    }

    /// This blocks.
    pub(super) fn subject(&self, app: String) -> Subject {
        let root = self.workspace.root().unwrap_or("/".as_ref());
        let folder: PathBuf = root.join(&app).components().collect();
        let budget = self.settings().budget(Checkout::find(&folder).is_some());
        let chain = self.chain.clone().filter(|_| hints_allow_ai(root, &app));
        let is_visible = (self.rules.visibility)(&folder.join(Hints::FILE), false);
        let hints = if is_visible { Hints::read(&folder) } else { Ok(None) };
        let hints =
            hints.map(|hints| hints.map(|hints| hints.text)).map_err(|error| error.to_string());

        let plugin = (&self.module.digest, self.standing.policy().plugin(PLUGIN));
        let model = chain.as_ref().map(|chain| chain.digest());
        let terms = digest(format!(
            "{:?}",
            (&self.rules.fingerprint, plugin, budget, model, self.name(&app))
        ));
        let mut files = DefaultHasher::new();
        self.listing.files(&app).for_each(|file| file.hash(&mut files));
        Subject {
            input: digest(format!("{:?}", (&terms, files.finish(), &hints))),
            hints,
            app,
            folder,
            budget,
            chain,
            terms,
        }
    }

    async fn build(&self, subject: &Subject, slot: &Slot, reason: Reason) -> Arc<Stored> {
        let _turn = self.host.capsule_jobs.enter(self.settings().concurrency).await;
        let started = Instant::now();
        let deferred = subject.chain.clone().map(|chain| {
            Arc::new(Deferred {
                host: self.host.clone(),
                chain,
                app: subject.app.clone(),
                folder: subject.folder.clone(),
                budget: subject.budget,
                retries: reason == Reason::Force,
                outcome: Default::default(),
            })
        });
        let app = self.describe(subject);
        let written = self.run_plugin(subject, &app, deferred.clone()).await;

        let Outcome { author, question, failure } = deferred
            .map(|deferred| std::mem::take(&mut *deferred.outcome.lock()))
            .unwrap_or_default();
        let is_final = written.is_ok() && question.is_none() && failure.is_none();
        let waiting = question.as_ref().map(|_| "A model's summary will follow.".to_owned());
        let capsule = written.map(|written| {
            let mut capsule =
                Capsule::new(written, &app, &subject.app, author.unwrap_or_else(|| "local".into()));
            let fault = subject.hints.as_ref().err().map(|why| {
                format!(
                    "{} is ignored, and no model is asked, until it is corrected: {why}.",
                    Hints::FILE
                )
            });
            capsule.notes.extend([fault, failure, waiting].into_iter().flatten());
            capsule
        });
        let stored = Arc::new(Stored {
            terms: subject.terms.clone(),
            input: subject.input.clone(),
            is_final,
            capsule,
        });

        let (event, written_by) =
            stored.capsule.as_ref().map_or(("capsule_failed", None), |capsule| {
                ("capsule_built", Some(&capsule.written_by))
            });
        let details = json!({ "app": navigation::spelled(&subject.app), "written_by": written_by, "ms": started.elapsed().as_millis() });
        let (job, app, kept) = (self.clone(), subject.app.clone(), stored.clone());
        blocking(move || {
            job.store(&app).0.save_or_log(&kept);
            job.host.telemetry.record(event, &job.workspace.name(), details);
        })
        .await;
        *slot.question.lock() = question.map(|question| (question.into(), subject.input.clone()));
        if !is_final && !matches!(reason, Reason::Queue | Reason::Settled) {
            self.workspace.capsules.wake();
        }
        stored
    }

    fn describe(&self, subject: &Subject) -> App {
        let skipped = if subject.app.is_empty() { 0 } else { subject.app.len() + 1 };
        let mut files: Vec<_> = self.listing.files(&subject.app).collect();
        files.sort_by_cached_key(|(path, _)| path.matches('/').count());
        let files = files.into_iter().take(MAX_LISTED_FILES);
        let Budget { max_files, max_bytes, timeout_ms } = subject.budget;
        App {
            name: self.name(&subject.app),
            folder: subject.folder.to_string_lossy().into_owned(),
            files: files
                .map(|(path, file)| toolbay_types::capsule::File {
                    path: path[skipped..].into(),
                    size: file.size,
                    modified: file.modified,
                })
                .collect(),
            hints: subject.hints.clone().ok().flatten(),
            budget: Budget { max_files, max_bytes, timeout_ms },
        }
    }

    async fn run_plugin(
        &self,
        subject: &Subject,
        app: &App,
        deferred: Option<Arc<Deferred>>,
    ) -> Result<toolbay_types::capsule::Draft, String> {
        let Some(Ok(plugin)) = self.module.plugin.get() else {
            return Err(self.module.problem().unwrap_or_default());
        };
        let mut settings = self.standing.policy().plugin(PLUGIN);
        settings.timeout =
            settings.timeout.min(Duration::from_millis(subject.budget.timeout_ms) + GRACE);
        let call = Call {
            authority: toolbay_sandbox::Authority::new(
                self.standing
                    .authorize(self.permit.action(), Route::Direct)
                    .map_err(|refusal| refusal.to_string())?
                    .redeem()
                    .within(&subject.folder),
                crate::plugin_call::Renewal(
                    self.host.clone(),
                    crate::Window::beside(self.workspace.clone()),
                ),
            ),
            module: PLUGIN.into(),
            project: self.workspace.project(&self.standing),
            settings,
            environment: self.workspace.environment(),
            library: None,
            toolbox: None,
            reporter: None,
            canned: None,
            events: {
                let events = self.host.events.clone();
                Arc::new(move |event| _ = events.send(event.into()))
            },
            summarizer: deferred.map(|deferred| deferred as _),
        };
        plugin.reserve(toolbay_sandbox::Queue::Single).await.capsule(call, app).await.map_err(|error| {
            format!("The capsule plugin failed on {}: {error}.\nworkspace_bootstrap with force tries again.", app.name)
        })
    }

    /// A passing search from a terminal leaves nothing behind. This blocks.
    fn offer_capsule_file(&self, app: &str, reason: Reason) {
        let Some(root) = self.workspace.root() else { return };
        let folder = root.join(app);
        let is_app = if app.is_empty() {
            self.listing.apps().is_empty()
        } else {
            self.listing.app_of(app) == app
        };
        let is_due = self.permit.capsule_file()
            && is_app
            && self.workspace.is_project()
            && (reason.is_query() || self.workspace.is_open_in_an_ide())
            && self.listing.files(app).next().is_some()
            && Checkout::find(&folder).is_none()
            && (self.rules.visibility)(&folder.join(Hints::FILE), false)
            && !self.workspace.state().capsule_files.contains(app);
        if !is_due {
            return;
        }
        match capsule_file::create(&folder) {
            Ok(()) => self.host.telemetry.record(
                "capsule_file_created",
                &self.workspace.name(),
                json!({ "app": navigation::spelled(app) }),
            ),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => {
                return tracing::debug!(
                    "cannot create a {} in {}: {error}",
                    Hints::FILE,
                    folder.display()
                );
            }
        }
        let noted = self.workspace.update(|state| _ = state.capsule_files.insert(app.to_owned()));
        let _ = noted.inspect_err(|problem| tracing::warn!("{problem}"));
    }

    fn name(&self, app: &str) -> String {
        match app.rsplit('/').next() {
            Some("") | None => self.workspace.project(&self.standing),
            Some(name) => name.to_owned(),
        }
    }

    pub(super) fn file(&self, app: &str) -> PathBuf {
        self.index.cache_folder().join("capsules-v1").join(digest(app) + ".json")
    }

    fn store(&self, app: &str) -> (Store<Stored>, Option<Stored>) {
        Store::open(self.file(app))
    }
}
