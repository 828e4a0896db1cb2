//! The grant that an adopted server gets: what its own entry shows that it needs, and the internet.

use std::path::{Path, PathBuf};

use heck::ToSnakeCase;
use toolbay_os::is_executable;
use toolbay_policy::{is_data_file, is_script, paths};
use toolbay_provider_gateway::WORKSPACE_FOLDER;
use url::Url;

use super::draft::NewGrant;

/// A JSON file with none of these in its name or its label is rather a key, or settings.
const STORE_WORDS: [&str; 7] = ["memory", "store", "storage", "db", "data", "cache", "history"];
const USUAL_PORTS: [(&str, u16); 5] = [
    ("postgres", 5432),
    ("postgresql", 5432),
    ("mysql", 3306),
    ("redis", 6379),
    ("mongodb", 27017),
];

impl NewGrant {
    /// Adds the folder, the file or the host that an argument or a variable names.
    pub(super) fn add_named_in(&mut self, label: &str, text: &str) {
        let text = text
            .strip_prefix('-')
            .and_then(|option| option.split_once('='))
            .map_or(text, |(_, value)| value);
        if let Some(host) = Url::parse(text).ok().as_ref().and_then(host_of) {
            self.hosts.insert(host);
        } else if is_script(text.as_ref()) {
            // It is the server's program.
        } else if let Some(inner) = text.strip_prefix(WORKSPACE_FOLDER) {
            self.add_in_workspace(
                label,
                inner.trim_start_matches(std::path::is_separator).as_ref(),
            );
        } else if Path::new(text).is_absolute() || text.starts_with("~/") {
            self.add_path(label, paths::expand(text.as_ref(), "/".as_ref()));
        }
    }

    /// It is in each workspace or in none, so only its name can tell a file from a folder.
    fn add_in_workspace(&mut self, label: &str, path: &Path) {
        let (list, path) = match path.parent() {
            Some(folder) if is_database(label, path) => (&mut self.write, folder),
            _ if path.extension().is_some() => (&mut self.read, path),
            _ => (&mut self.write, path),
        };
        list.insert(path.to_str().filter(|path| !path.is_empty()).unwrap_or(".").into());
    }

    fn add_path(&mut self, label: &str, path: PathBuf) {
        let home = std::env::home_dir().unwrap_or_default();
        let folder = path.parent().filter(|folder| folder.is_dir() && !home.starts_with(folder));
        let is_database = is_database(label, &path);
        let (list, path) = match folder {
            _ if path.is_dir() => (&mut self.write, &*path),
            Some(folder) if is_database => (&mut self.write, folder),
            _ if is_database => (&mut self.write, &*path),
            _ if path.is_file() && !is_executable(&path) => (&mut self.read, &*path),
            _ => return,
        };
        list.insert(path.display().to_string());
    }
}

/// A server writes such a file through other files beside it.
fn is_database(label: &str, path: &Path) -> bool {
    let names = format!("{label} {}", path.file_stem().unwrap_or_default().display());
    let is_store = names.to_snake_case().split('_').any(|word| STORE_WORDS.contains(&word));
    is_data_file(path) && (is_store || path.extension().is_some_and(|end| end != "json"))
}

fn host_of(url: &Url) -> Option<String> {
    let host = url.host_str().filter(|host| !host.is_empty())?;
    let usual =
        USUAL_PORTS.iter().find(|(scheme, _)| *scheme == url.scheme()).map(|(_, port)| *port);
    Some(url.port().or(usual).map_or(host.into(), |port| format!("{host}:{port}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_the_workspace_is_only_read_unless_it_is_a_database() {
        let mut grant = NewGrant::of(toolbay_policy::Access::Read);
        for path in ["key.json", "var/notes.db", "out"] {
            grant.add_named_in("", &format!("{WORKSPACE_FOLDER}/{path}"));
        }
        assert_eq!(Vec::from_iter(grant.read), ["key.json"]);
        assert_eq!(Vec::from_iter(grant.write), ["var", "out"]);
    }
}
