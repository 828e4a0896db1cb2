//! The files that make up a configuration: up to two policies, and the user's own.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use toolbay_os::durable;

use crate::config::{Config, ConfigError, Mistake};
use crate::{Places, paths};

const MAX_BYTES: u64 = 1 << 20;

/// Whose file it is. Each can narrow what those before it set, and never widen it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    #[default]
    System,
    Team,
    User,
}

/// One file, as it was read.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    pub level: Level,
    pub file: PathBuf,
    pub text: String,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::System, Self::Team, Self::User];

    pub fn before(self) -> Option<Self> {
        Self::ALL.into_iter().rfind(|level| *level < self)
    }
}

impl Layer {
    /// The user's file, with this text.
    pub fn of_user(text: String, places: &Places) -> Self {
        Self { level: Level::User, file: places.config.clone(), text }
    }

    /// The user's file, which counts as empty if there is none.
    pub fn read_user(places: &Places) -> Result<Self, ConfigError> {
        let text = if is_absent(&places.config) { Ok(String::new()) } else { read(&places.config) };
        Ok(Self::of_user(text?, places))
    }

    /// An empty policy would lift every limit, and is most likely a failed save or download.
    fn read_policy(level: Level, file: PathBuf) -> Result<Self, ConfigError> {
        let text = read(&file)?;
        if text.trim_start_matches('\u{feff}').trim().is_empty() {
            let message = "this policy is empty. If it is to set nothing, write a comment in it.";
            return Err(ConfigError::about(&file, message));
        }
        Ok(Self { level, file, text })
    }

    /// Makes a path in this file absolute.
    pub fn locate(&self, path: &Path) -> PathBuf {
        paths::expand(path, self.file.parent().unwrap_or(Path::new("/")))
    }

    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text).map_err(|error| self.blame(error.into()))
    }

    pub fn blame(&self, mistake: Mistake) -> ConfigError {
        mistake.in_file(&self.file, &self.text)
    }

    /// The team's policy that it names.
    pub fn team_policy(&self) -> Result<Option<PathBuf>, ConfigError> {
        Ok(self.parse::<Config>()?.policy.map(|path| self.locate(path.get_ref())))
    }
}

/// The policies above the user's file, and then that. `stand_ins` take the place of their files.
pub(crate) fn with_policies(
    user: Layer,
    places: &Places,
    stand_ins: &[&Layer],
) -> Result<Vec<Layer>, ConfigError> {
    let stand_in = |level: Level, file: &Path| {
        let mut stand_ins = stand_ins.iter().copied();
        stand_ins.find(|layer| layer.level == level && layer.file == file).cloned()
    };
    let system = &places.system_policy;
    let system = match stand_in(Level::System, system) {
        Some(layer) => Some(layer),
        None if !is_absent(system) => Some(Layer::read_policy(Level::System, system.clone())?),
        None if system_marker(places).exists() => {
            let message = "this policy has applied here, and is missing now. Put it back. \
                           To withdraw it, leave a file there with only a comment.";
            return Err(ConfigError::about(system, message));
        }
        None => None,
    };
    let team = user.team_policy()?.map(|file| {
        stand_in(Level::Team, &file).map_or_else(|| Layer::read_policy(Level::Team, file), Ok)
    });
    Ok(system.into_iter().chain(team.transpose()?).chain([user]).collect())
}

/// Notes whether the system's policy sets anything, so that losing the file lifts no limit.
pub(crate) fn remember_system_policy(layers: &[Layer], places: &Places) -> io::Result<()> {
    let sets_something = layers.iter().any(|layer| {
        layer.level == Level::System
            && layer.parse::<toml::Table>().is_ok_and(|keys| !keys.is_empty())
    });
    let marker = system_marker(places);
    match (sets_something, marker.exists()) {
        (true, false) => durable::replace(&marker, ""),
        (false, true) => std::fs::remove_file(marker),
        _ => Ok(()),
    }
}

fn system_marker(places: &Places) -> PathBuf {
    places.state.join("has-system-policy")
}

fn is_absent(file: &Path) -> bool {
    file.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

fn read(file: &Path) -> Result<String, ConfigError> {
    let limited = || {
        let file = std::fs::File::open(file)?;
        if file.metadata()?.len() > MAX_BYTES {
            return Err(io::Error::other("it is larger than 1 MiB"));
        }
        io::read_to_string(file.take(MAX_BYTES))
    };
    limited().map_err(|error| {
        ConfigError::about(file, format!("cannot be read as UTF-8 text: {error}."))
    })
}
