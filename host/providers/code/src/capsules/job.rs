//! Bringing one capsule up to date, under the persona and configuration of the moment.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use toolbay_dispatch::{Module, RequestContext, Window, Workspace};
use toolbay_git::Checkout;
use toolbay_llm::Chain;
use toolbay_os::{blocking, guest_path};
use toolbay_policy::{Budget, CapsuleSettings, Rights, digest};
use toolbay_search::{Hints, HintsError, Listing};
use toolbay_store::Store;
use toolbay_types::capsule::{App, Draft, File};

use crate::apps::display_folder;
use crate::capsules::build::{Build, Prepare};
use crate::capsules::capsule::{Capsule, Stored};
use crate::capsules::capsule_file;
use crate::capsules::deferred::{Deferred, ModelRequests, hints_allow_ai};
use crate::capsules::entries::{AppEntries, AppEntry};
use crate::error::{CapsuleFault, CodeError, Result};
use crate::indexing::IndexView;
use crate::shared::{ProviderState, WorkspaceState};

const MAX_LISTED_FILES: usize = 20_000;

/// Why a capsule is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The queue looks at every app.
    Queue,
    /// Its files have been left alone, or have been changing for too long.
    Debounced,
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

/// What the gate allows the capsule plugin in one workspace, with that workspace's files.
#[derive(Clone)]
pub(crate) struct CapsuleJob {
    pub shared: Arc<ProviderState>,
    pub context: RequestContext,
    pub listing: Arc<Listing>,
    pub entries: Arc<AppEntries>,
    /// If the persona grants the model and AI is on.
    pub chain: Option<Arc<Chain>>,
    plugin: Arc<dyn Module>,
    rights: Arc<Rights>,
    view: IndexView,
}

/// One app as it is now.
pub(crate) struct Subject {
    app: String,
    pub folder: PathBuf,
    budget: Budget,
    chain: Option<Arc<Chain>>,
    /// The text of its `.capsule.json`, or what is wrong with it.
    hints: std::result::Result<Option<String>, HintsError>,
    settings_digest: String,
    pub input_digest: String,
}

impl CapsuleJob {
    /// Waits for the plugin to compile and for the workspace to be walked. `persona` is that of a
    /// scheduled job.
    pub async fn new(
        shared: &Arc<ProviderState>,
        workspace: &Arc<Workspace>,
        persona: Option<&str>,
    ) -> Result<Self> {
        let window = Window::for_background_work(workspace.clone());
        let window = persona.map(|persona| window.bound_to(persona)).unwrap_or(window);
        loop {
            let (context, plugin, rights) = shared.gate.run(&window, Prepare(shared)).await?;
            let rights = Arc::new(rights);
            let view = IndexView::open(shared, &window, rights.clone()).await?;
            let listing = view.listing().await;
            let chain = if rights.model() { chain_for(shared, &context).await } else { None };
            if shared.gate.is_current(&context).await {
                let (shared, entries) =
                    (shared.clone(), WorkspaceState::of(workspace).capsules.clone());
                return Ok(Self {
                    shared,
                    context,
                    listing: listing?,
                    entries,
                    chain,
                    plugin,
                    rights,
                    view,
                });
            }
        }
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        self.context.workspace()
    }

    pub(crate) fn settings(&self) -> &CapsuleSettings {
        self.context.config().capsules()
    }

    /// The capsule of a relative folder, and whether it is behind files that are still changing.
    pub async fn capsule(&self, app: &str, reason: Reason) -> Result<(Capsule, bool)> {
        let entry = self.entries.entry(app);
        if reason.is_query() {
            *entry.asked.lock() = Some(Instant::now());
        }
        let mut built = entry.built.lock().await;
        // The lock may have been held for a whole build, and a `.capsule.json` may be written next.
        if !self.shared.gate.is_current(&self.context).await {
            return Err(CodeError::RulesChanged);
        }
        let (job, folder, is_loaded) = (self.clone(), app.to_owned(), built.is_some());
        let (subject, loaded) = blocking(move || {
            job.offer_capsule_file(&folder, reason);
            let loaded = (!is_loaded).then(|| job.store(&folder).1).flatten();
            (job.subject(folder), loaded.filter(|stored| stored.is_final))
        })
        .await;

        let before = built.clone().or(loaded.map(Arc::new));
        let holds = |stored: &Arc<Stored>| match reason {
            _ if stored.settings_digest != subject.settings_digest => false,
            Reason::Queue | Reason::Query => {
                stored.input_digest == subject.input_digest
                    || entry.is_changing(self.settings().debounce())
            }
            Reason::Debounced => stored.input_digest == subject.input_digest,
            Reason::Model | Reason::Force => false,
        };
        let stored = match before.filter(holds) {
            Some(stored) => stored,
            None => self.build(&subject, &entry, reason).await?,
        };
        let capsule = built.insert(stored.clone()).capsule.clone()?;
        self.view.index.set_purpose(app, &capsule.purpose, &self.view.rules.fingerprint);
        Ok((capsule, stored.input_digest != subject.input_digest))
    }

    /// This blocks.
    pub(crate) fn subject(&self, app: String) -> Subject {
        let root = self.workspace().root().unwrap_or("/".as_ref());
        let folder: PathBuf = root.join(&app).components().collect();
        let budget = self.settings().budget(Checkout::find(&folder).is_some());
        let chain = self.chain.clone().filter(|_| hints_allow_ai(root, &app));
        let is_visible = self.view.is_visible(&folder.join(Hints::FILE), false);
        let hints = if is_visible { Hints::read(&folder) } else { Ok(None) };
        let hints = hints.map(|hints| hints.map(|hints| hints.text));

        let plugin = (self.plugin.digest(), self.context.config().plugin(self.plugin.name()));
        let model = chain.as_ref().map(|chain| chain.digest());
        let settings_digest = digest(format!(
            "{:?}",
            (&self.view.rules.fingerprint, plugin, budget, model, self.name(&app))
        ));
        let mut files = DefaultHasher::new();
        self.listing.files(&app).for_each(|file| file.hash(&mut files));
        Subject {
            input_digest: digest(format!("{:?}", (&settings_digest, files.finish(), &hints))),
            hints,
            app,
            folder,
            budget,
            chain,
            settings_digest,
        }
    }

    /// Fails only if the gate refuses. A failure of the plugin is stored in the capsule's place.
    async fn build(
        &self,
        subject: &Subject,
        entry: &AppEntry,
        reason: Reason,
    ) -> Result<Arc<Stored>> {
        let started = Instant::now();
        let deferred = subject.chain.clone().map(|chain| {
            Arc::new(Deferred {
                models: self.shared.sources.models.clone(),
                chain,
                app: subject.app.clone(),
                folder: subject.folder.clone(),
                budget: subject.budget,
                retries: reason == Reason::Force,
                requests: Mutex::default(),
            })
        });
        let app = self.describe(subject);
        let build = Build {
            shared: &self.shared,
            listed_under: &self.context,
            plugin: &self.plugin,
            app: &app,
            folder: &subject.folder,
            summarizer: deferred.clone().map(|deferred| deferred as _),
        };
        let draft = self.shared.gate.run(&self.context.window, build).await?;
        let requests = deferred
            .map(|deferred| std::mem::take(&mut *deferred.requests.lock()))
            .unwrap_or_default();

        let is_final = draft.is_ok() && requests.question.is_none() && requests.failure.is_none();
        let capsule = draft.map(|draft| finish(draft, &app, subject, &requests)).map_err(|error| {
            CapsuleFault(format!(
                "The capsule plugin failed on {}: {error}.\n\
                 workspace_bootstrap with force tries again.",
                app.name
            ))
        });
        let stored = Arc::new(Stored {
            settings_digest: subject.settings_digest.clone(),
            input_digest: subject.input_digest.clone(),
            is_final,
            capsule,
        });
        self.save(&subject.app, &stored, started.elapsed()).await;
        *entry.question.lock() =
            requests.question.map(|question| (question, subject.input_digest.clone()));
        if !is_final && !matches!(reason, Reason::Queue | Reason::Debounced) {
            self.entries.pass_wanted.notify_one();
        }
        Ok(stored)
    }

    async fn save(&self, app: &str, stored: &Arc<Stored>, took: Duration) {
        let written_by = stored.capsule.as_ref().ok().map(|capsule| &capsule.written_by);
        let event = if written_by.is_some() { "capsule_built" } else { "capsule_failed" };
        let details =
            json!({ "app": display_folder(app), "written_by": written_by, "ms": took.as_millis() });
        let (job, app, stored) = (self.clone(), app.to_owned(), stored.clone());
        blocking(move || {
            job.store(&app).0.save_or_log(&stored);
            job.record(event, details);
        })
        .await;
    }

    /// Adds a line to the telemetry log. This blocks.
    pub fn record(&self, event: &str, details: Value) {
        self.shared.sources.telemetry.record(event, &self.workspace().name(), details);
    }

    fn describe(&self, subject: &Subject) -> App {
        let skipped = if subject.app.is_empty() { 0 } else { subject.app.len() + 1 };
        let mut files: Vec<_> = self.listing.files(&subject.app).collect();
        files.sort_by_cached_key(|(path, _)| path.matches('/').count());
        let files = files.into_iter().take(MAX_LISTED_FILES);

        App {
            name: self.name(&subject.app),
            folder: guest_path(&subject.folder),
            files: files
                .map(|(path, file)| File {
                    path: path[skipped..].into(),
                    size: file.size,
                    modified: file.modified,
                })
                .collect(),
            hints: subject.hints.as_ref().ok().cloned().flatten(),
            budget: subject.budget,
        }
    }

    /// A passing search from a terminal leaves nothing behind. This blocks.
    fn offer_capsule_file(&self, app: &str, reason: Reason) {
        let Some(root) = self.workspace().root() else { return };
        let folder = root.join(app);
        let is_app = if app.is_empty() {
            self.listing.apps().is_empty()
        } else {
            self.listing.app_of(app) == app
        };
        let is_allowed_by_pin = || {
            let pinned = self.view.filter.pinned_rights(self.rights.action(), &folder);
            pinned.is_ok_and(|rights| rights.is_none_or(|rights| rights.capsule_file()))
        };
        let is_due = self.rights.capsule_file()
            && is_app
            && self.workspace().is_project()
            && (reason.is_query() || self.workspace().is_open_in_an_ide())
            && self.listing.files(app).next().is_some()
            && Checkout::find(&folder).is_none()
            && is_allowed_by_pin()
            && self.view.is_visible(&folder.join(Hints::FILE), false)
            && !self.workspace().state().capsule_files.contains(app);
        if !is_due {
            return;
        }
        match capsule_file::create(&folder) {
            Ok(()) => self.record("capsule_file_created", json!({ "app": display_folder(app) })),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => {
                return tracing::debug!(
                    "cannot create a {} in {}: {error}",
                    Hints::FILE,
                    folder.display()
                );
            }
        }
        let noted = self.workspace().update(|state| _ = state.capsule_files.insert(app.to_owned()));
        let _ = noted.inspect_err(|problem| tracing::warn!("{problem}"));
    }

    fn name(&self, app: &str) -> String {
        match app.rsplit('/').next() {
            Some("") | None => self.context.project(),
            Some(name) => name.to_owned(),
        }
    }

    pub(crate) fn file(&self, app: &str) -> PathBuf {
        self.view.index.cache_folder().join("capsules-v1").join(digest(app) + ".json")
    }

    fn store(&self, app: &str) -> (Store<Stored>, Option<Stored>) {
        Store::open(self.file(app))
    }
}

async fn chain_for(shared: &ProviderState, context: &RequestContext) -> Option<Arc<Chain>> {
    let (models, policy, workspace) =
        (shared.sources.models.clone(), context.policy.clone(), context.workspace().clone());
    let chain = move || models.chain(&policy, &workspace.environment(), &workspace.open_windows());
    blocking(chain).await.ok().map(Arc::new)
}

/// Checks a draft, and notes what the reader should know of its hints and its summary.
fn finish(draft: Draft, app: &App, subject: &Subject, requests: &ModelRequests) -> Capsule {
    let author = requests.author.clone().unwrap_or_else(|| "local".into());
    let mut capsule = Capsule::new(draft, app, &subject.app, author);
    if let Err(error) = &subject.hints {
        capsule.notes.push(format!(
            "{} is ignored, and no model is asked, until it is corrected: {error}.",
            Hints::FILE
        ));
    }
    capsule.notes.extend(requests.failure.as_ref().map(ToString::to_string));
    capsule
        .notes
        .extend(requests.question.as_ref().map(|_| "A model's summary will follow.".into()));
    capsule
}
