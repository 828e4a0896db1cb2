//! What all indexes share: the settings, the thread budget, the model and the cache folder.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock, Weak};
use std::{fs, io, thread};

use parking_lot::Mutex;
use toolbay_policy::{Places, SearchSettings};

use crate::Index;
use crate::budget::Budget;
use crate::embed::{self, Model, ModelError, ModelFiles};
use crate::files::RecentFiles;
use crate::index::{ROOT_FILE, Shared};

/// Names the layout of everything under it, chunks and terms included. Another version starts afresh.
const FOLDER: &str = "search-v1";

/// A model, or why it cannot be loaded, with the files that it is from.
type Loaded = (ModelFiles, Arc<OnceLock<Result<Arc<Model>, ModelError>>>);

/// Serves the indexes of one toolbay home.
pub struct Engine {
    folder: PathBuf,
    assets: PathBuf,
    settings: Mutex<Arc<SearchSettings>>,
    model: Mutex<Option<Loaded>>,
    indexes: Mutex<Vec<Weak<Shared>>>,
    /// Wakes the thread that embeds. That thread ends when this is dropped.
    embedder: SyncSender<()>,
    is_on_battery: fn() -> bool,
    is_paused: AtomicBool,
    pub(crate) budget: Budget,
    pub(crate) recent_files: RecentFiles,
}

impl Engine {
    /// Starts the background work, which begins by removing the indexes of vanished workspaces.
    pub fn start(places: &Places, settings: Arc<SearchSettings>) -> io::Result<Arc<Self>> {
        Self::start_with_power(places, settings, is_on_battery)
    }

    /// The same, with another way to tell whether the machine runs on battery.
    pub fn start_with_power(
        places: &Places,
        settings: Arc<SearchSettings>,
        is_on_battery: fn() -> bool,
    ) -> io::Result<Arc<Self>> {
        let (embedder, wake_ups) = mpsc::sync_channel(1);
        let engine = Arc::new(Self {
            folder: places.cache.join(FOLDER),
            assets: places.assets.clone(),
            settings: Mutex::new(settings.clone()),
            model: Mutex::default(),
            indexes: Mutex::default(),
            embedder,
            is_on_battery,
            is_paused: AtomicBool::new(false),
            budget: Budget::default(),
            recent_files: RecentFiles::default(),
        });
        engine.budget.set_threads(settings.threads());
        let (weak, indexes) = (Arc::downgrade(&engine), engine.folder.join("indexes"));
        thread::Builder::new().name("embed".into()).spawn(move || {
            remove_orphans(&indexes);
            embed::run_in_background(&weak, &wake_ups);
        })?;
        Ok(engine)
    }

    /// Applies changed settings to the work from now on.
    pub fn configure(&self, settings: Arc<SearchSettings>) {
        self.budget.set_threads(settings.threads());
        *self.settings.lock() = settings;
        self.wake_embedder();
    }

    /// Opens the index of a canonical folder. It rests until it is given rules.
    /// `on_change` hears of relative paths as they change.
    pub fn open(
        self: &Arc<Self>,
        root: &Path,
        on_change: impl Fn(&[String]) + Send + Sync + 'static,
    ) -> io::Result<Index> {
        self.open_variant(root, None, on_change)
    }

    /// The same. With a name, it is another index of that folder, which can have other rules.
    pub fn open_variant(
        self: &Arc<Self>,
        root: &Path,
        variant: Option<&str>,
        on_change: impl Fn(&[String]) + Send + Sync + 'static,
    ) -> io::Result<Index> {
        let parts = [root.as_os_str().as_encoded_bytes()].into_iter();
        let name = Vec::from_iter(parts.chain(variant.map(str::as_bytes))).join(&0);
        let folder = self.folder.join("indexes").join(toolbay_policy::digest(name));
        let (index, shared) = Index::open(self.clone(), root, folder, Box::new(on_change))?;
        let mut indexes = self.indexes.lock();
        indexes.retain(|index| index.strong_count() > 0);
        indexes.push(Arc::downgrade(&shared));
        Ok(index)
    }

    pub(crate) fn settings(&self) -> Arc<SearchSettings> {
        self.settings.lock().clone()
    }

    pub(crate) fn indexes(&self) -> Vec<Arc<Shared>> {
        self.indexes.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn wake_embedder(&self) {
        // If the channel is full, the thread will wake anyway.
        let _ = self.embedder.try_send(());
    }

    /// Whether embedding was last found to have to wait for mains power.
    pub(crate) fn is_paused(&self) -> bool {
        self.is_paused.load(Ordering::Relaxed)
    }

    pub(crate) fn check_power(&self) -> bool {
        let is_paused = self.settings().pause_on_battery && (self.is_on_battery)();
        self.is_paused.store(is_paused, Ordering::Relaxed);
        is_paused
    }

    /// The model, once it is loaded, or why there is none.
    pub(crate) fn loaded_model(&self) -> Result<Arc<Model>, ModelError> {
        self.model(true)?.ok_or(ModelError::NotLoaded)
    }

    /// The model; none if it is not loaded yet and `wait` is not set; or why there is none.
    ///
    /// The files are looked for each time, so that `toolbay setup` needs no restart.
    pub(crate) fn model(&self, wait: bool) -> Result<Option<Arc<Model>>, ModelError> {
        let files = ModelFiles::find(&self.settings(), &self.assets)
            .inspect_err(|_| *self.model.lock() = None)?;
        let loading = {
            let mut current = self.model.lock();
            let kept = current.take().filter(|(from, _)| *from == files);
            current.insert(kept.unwrap_or_else(|| (files.clone(), Arc::default()))).1.clone()
        };
        if wait {
            loading.get_or_init(|| Model::load(&files, &self.folder).map(Arc::new));
        }
        loading.get().cloned().transpose()
    }
}

fn remove_orphans(indexes: &Path) {
    for index in fs::read_dir(indexes).into_iter().flatten().flatten() {
        let root = fs::read_to_string(index.path().join(ROOT_FILE)).unwrap_or_default();
        if !root.is_empty() && Path::new(&root).try_exists().is_ok_and(|exists| !exists) {
            tracing::info!("removing the index of {root}, which is gone");
            let _ = fs::remove_dir_all(index.path());
        }
    }
}

fn is_on_battery() -> bool {
    let batteries = starship_battery::Manager::new().and_then(|manager| manager.batteries());
    batteries
        .into_iter()
        .flatten()
        .flatten()
        .any(|battery| battery.state() == starship_battery::State::Discharging)
}
