//! Where toolbay keeps its files.

use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use toolbay_os::{HOME_VARIABLE, System, canonical, system_policy_file};

/// The files and folders of one toolbay home. Each home has a daemon of its own.
#[derive(Debug, Clone)]
pub struct Places {
    /// The configuration file, which need not exist.
    pub config: PathBuf,
    /// The policy of every home on this machine, which need not exist.
    pub system_policy: PathBuf,
    /// What plugins store for the user.
    pub data: PathBuf,
    /// Workspace state, the audit log and the daemon's log.
    pub state: PathBuf,
    /// What can be made again, such as compiled plugins.
    pub cache: PathBuf,
    /// The daemon's socket and locks.
    pub run: PathBuf,
    /// The embedding model, ONNX Runtime and the Python interpreter.
    pub assets: PathBuf,
}

impl Places {
    /// The home that `TOOLBAY_HOME` names, or else the platform's folders.
    /// `TOOLBAY_ASSETS` moves the assets, so that several homes can share them.
    pub fn from_environment() -> io::Result<Self> {
        let folder = |variable| {
            let value = std::env::var_os(variable).filter(|value| !value.is_empty())?;
            // An IDE's settings file is no shell, so `~` arrives as it was typed.
            Some(crate::paths::expand(
                Path::new(&value),
                &std::env::current_dir().unwrap_or_default(),
            ))
        };
        let places =
            folder("TOOLBAY_HOME").map_or_else(Self::of_platform, |home| Ok(Self::under(&home)))?;
        Ok(Self { assets: folder("TOOLBAY_ASSETS").unwrap_or(places.assets), ..places })
    }

    fn of_platform() -> io::Result<Self> {
        let base = etcetera::choose_base_strategy().map_err(|error| {
            io::Error::other(format!("{error}; set {HOME_VARIABLE} or TOOLBAY_HOME"))
        })?;
        let config = base.config_dir().join("toolbay").join("config.toml");
        if System::THIS == System::Windows {
            // Only the configuration roams with the user. All else is in the local application data.
            return Ok(Self { config, ..Self::under(&base.cache_dir().join("toolbay")) });
        }
        let state = base.state_dir().unwrap_or_else(|| base.data_dir()).join("toolbay");
        Ok(Self {
            config,
            system_policy: system_policy_file(),
            data: base.data_dir().join("toolbay/data"),
            assets: base.data_dir().join("toolbay/assets"),
            cache: base.cache_dir().join("toolbay"),
            // Not XDG_RUNTIME_DIR: some clients do not pass it on, and would start a second daemon.
            run: state.join("run"),
            state,
        })
    }

    /// The assets that came with the program, if it was installed from its Python wheel.
    pub fn bundled_assets() -> Option<PathBuf> {
        let program = canonical(std::env::current_exe().ok()?).ok()?;
        Some(program.parent()?.parent()?.join("share/toolbay")).filter(|folder| folder.is_dir())
    }

    /// Where the components from registries are kept. No module's name starts with a dot.
    pub fn plugin_store(&self) -> PathBuf {
        self.data.join(".plugins")
    }

    /// The file of a module's component there. `digest` is in hexadecimal.
    pub fn stored_plugin(&self, module: &str, digest: &str) -> PathBuf {
        self.plugin_store().join(format!("{module}-{digest}.wasm"))
    }

    /// Everything under one folder.
    pub fn under(home: &Path) -> Self {
        Self {
            config: home.join("config.toml"),
            system_policy: system_policy_file(),
            data: home.join("data"),
            state: home.join("state"),
            cache: home.join("cache"),
            run: home.join("run"),
            assets: home.join("assets"),
        }
    }
}
