//! Naming a workspace's apps, and finding the one that a name means.

use std::path::Path;
use std::sync::Arc;

use toolbay_os::slashed_lossy;
use toolbay_policy::{WorkspacePolicy, paths};
use toolbay_search::Listing;

use crate::error::{CodeError, Result};

/// How a result spells the workspace's root.
pub(crate) const ROOT: &str = ".";

#[derive(Clone)]
pub(crate) struct Apps {
    /// Relative paths, as results spell them.
    pub paths: Vec<String>,
    /// What the root is called.
    pub project: String,
    pub listing: Arc<Listing>,
}

/// The apps' relative folders. The root, which is the empty one, is the app of all other files if
/// apps are detected or `.` is among the globs.
pub(crate) fn app_folders(listing: &Listing, policy: &WorkspacePolicy) -> Vec<String> {
    let globs = policy.globs().0.patterns;
    let takes_the_rest = globs.is_empty() || globs.iter().any(|glob| glob == ROOT);
    let is_app = listing.apps().is_empty() || takes_the_rest && listing.files("").next().is_some();
    is_app.then(String::new).into_iter().chain(listing.apps().iter().cloned()).collect()
}

/// A relative folder as results spell it.
pub(crate) fn display_folder(folder: &str) -> &str {
    if folder.is_empty() { ROOT } else { folder }
}

/// The relative folder that a result's spelling stands for.
pub(crate) fn folder_of(app: &str) -> &str {
    if app == ROOT { "" } else { app }
}

impl Apps {
    pub fn name<'a>(&'a self, app: &'a str) -> &'a str {
        if app == ROOT { &self.project } else { app.rsplit('/').next().unwrap_or(app) }
    }

    /// The apps that resemble a name, with scores from 0 to 1, the best first.
    pub fn find(&self, name: &str) -> Vec<(&str, f64)> {
        let wanted = squash(name);
        let score = |app: &str| {
            let (name, path) = (squash(self.name(app)), squash(app));
            let share = |whole: &str| wanted.len() as f64 / whole.len() as f64;
            match () {
                () if wanted.is_empty() => 0.5,
                () if wanted == name || wanted == path => 1.0,
                () if name.contains(&wanted) => 0.7 + 0.25 * share(&name),
                () if path.contains(&wanted) || wanted.contains(&name) && name.len() > 2 => 0.65,
                // A slip of the keyboard.
                () => Some(strsim::jaro_winkler(&wanted, &name))
                    .filter(|likeness| *likeness > 0.78)
                    .map_or(0.0, |likeness| 0.6 * likeness),
            }
        };
        let mut found: Vec<(&str, f64)> = self
            .paths
            .iter()
            .map(|app| (app.as_str(), (score(app) * 1000.0).round() / 1000.0))
            .collect();
        found.retain(|(_, score)| *score > 0.0);
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found
    }

    /// What a search in an app keeps to. Where the root is no app, it can only mean everything.
    pub fn scope(&self, app: &str) -> Option<String> {
        (app != ROOT || self.paths.iter().any(|path| path == ROOT))
            .then(|| folder_of(app).to_owned())
    }

    /// The relative folder that `app` names: an app's path or name, or any folder in the workspace.
    /// This blocks.
    pub fn resolve(
        &self,
        app: &str,
        root: &Path,
        is_visible: impl Fn(&Path) -> bool,
    ) -> Result<String> {
        let spelled = paths::expand_argument(Path::new(app), root);
        let folder =
            paths::resolve(&spelled.map_err(|why| CodeError::Unplaceable(app.into(), why))?);
        let Ok(relative) = folder.strip_prefix(root) else {
            return Err(CodeError::AppOutside(app.into()));
        };
        let relative =
            if folder == root { ROOT.into() } else { slashed_lossy(relative).into_owned() };
        let named: Vec<&str> = self
            .paths
            .iter()
            .map(String::as_str)
            .filter(|path| self.name(path).eq_ignore_ascii_case(app))
            .collect();
        match named[..] {
            _ if self.paths.contains(&relative) => Ok(relative),
            [only] => Ok(only.to_owned()),
            [_, _, ..] => Err(CodeError::AmbiguousApp {
                name: app.into(),
                paths: named.into_iter().map(str::to_owned).collect(),
            }),
            [] if folder.is_dir() && is_visible(&folder) => Ok(relative),
            [] if app == self.project => Ok(ROOT.into()),
            [] => {
                let hint = self
                    .find(app)
                    .first()
                    .map(|(nearest, _)| format!(" Did you mean {nearest}?"))
                    .unwrap_or_default();
                Err(CodeError::UnknownApp { name: app.into(), hint })
            }
        }
    }
}

/// Without case or separators, so that `Auth Service` is `auth-service`.
fn squash(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
