//! Naming a workspace's apps, and finding the one that a name means.

use std::path::Path;

use toolbay_policy::paths;

/// How a result spells the workspace's root.
pub(super) const ROOT: &str = ".";

pub(super) struct Apps {
    /// Relative paths.
    pub paths: Vec<String>,
    /// What the root is called.
    pub project: String,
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

    /// The relative folder that `app` names: an app's path or name, or any folder in the workspace.
    pub fn resolve(
        &self,
        app: &str,
        root: &Path,
        is_visible: impl Fn(&Path) -> bool,
    ) -> Result<String, String> {
        let folder = paths::resolve(&paths::expand(Path::new(app), root));
        let Ok(relative) = folder.strip_prefix(root) else {
            return Err(format!(
                "{app} is outside the workspace. workspace_list_roots shows its apps."
            ));
        };
        let relative =
            if folder == root { ROOT.into() } else { relative.to_string_lossy().into_owned() };
        let named: Vec<&str> = self
            .paths
            .iter()
            .map(String::as_str)
            .filter(|path| self.name(path).eq_ignore_ascii_case(app))
            .collect();
        match named[..] {
            _ if self.paths.contains(&relative) => Ok(relative),
            [only] => Ok(only.to_owned()),
            [_, _, ..] => {
                Err(format!("Several apps are named {app}. Give one of: {}.", named.join(", ")))
            }
            [] if folder.is_dir() && is_visible(&folder) => Ok(relative),
            [] if app == self.project => Ok(ROOT.into()),
            [] => {
                let hint = self
                    .find(app)
                    .first()
                    .map(|(nearest, _)| format!(" Did you mean {nearest}?"))
                    .unwrap_or_default();
                Err(format!(
                    "There is no app {app}.{hint} workspace_list_roots shows them; leave app out to search all."
                ))
            }
        }
    }
}

/// Without case or separators, so that `Auth Service` is `auth-service`.
fn squash(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
