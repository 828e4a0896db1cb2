//! `[sources]`: where a policy lets later files take plugins and servers from.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolbay_os::is_rooted;
use url::Url;

use super::servers::located_program;
use super::{Endpoint, ServerValue};
use crate::paths;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SourcesTable {
    /// If given, the only registries, repositories and folders that plugins may be added from.
    plugins: Option<Vec<String>>,
    /// If given, how the URL or the command of each added server must begin.
    servers: Option<Vec<String>>,
    /// A file with the cosign public key that must have signed every plugin that is not shipped.
    signed_by: Option<PathBuf>,
}

/// One file's `[sources]` table.
#[derive(Debug, Serialize)]
pub struct Sources {
    /// The file that has it.
    pub file: PathBuf,
    /// Registries, repositories and absolute folders. None allows all.
    pub plugins: Option<Vec<String>>,
    /// Beginnings of URLs and commands. None allows all.
    pub servers: Option<Vec<String>>,
    /// The file of the keys that sign plugins.
    pub signed_by: Option<PathBuf>,
}

impl SourcesTable {
    pub fn resolve(self, file: &Path, locate: impl Fn(&Path) -> PathBuf) -> Sources {
        let absolute = |entry: String| match is_rooted(&entry) || entry.starts_with('.') {
            true => locate(entry.as_ref()).display().to_string(),
            false => entry,
        };
        let with_program = |entry: String| {
            let (program, arguments) = entry.split_at(entry.find(' ').unwrap_or(entry.len()));
            let is_url = program.contains("://");
            if is_url { entry } else { located_program(program, &locate) + arguments }
        };
        Sources {
            file: file.to_owned(),
            plugins: self.plugins.map(|entries| entries.into_iter().map(absolute).collect()),
            servers: self.servers.map(|entries| entries.into_iter().map(with_program).collect()),
            signed_by: self.signed_by.as_deref().map(&locate),
        }
    }
}

impl Sources {
    /// Whether a plugin may come from a registry reference.
    pub fn allow_reference(&self, reference: &str) -> bool {
        let reference = reference.trim_start_matches("oci://");
        any_of(self.plugins.as_deref(), |entry| {
            let entry = entry.trim_start_matches("oci://").trim_end_matches('/');
            // After a registry's name alone, a colon would start another port.
            let next: &[char] = if entry.contains('/') { &['/', ':', '@'] } else { &['/'] };
            let rest = reference.strip_prefix(entry).filter(|rest| !rest.contains(".."));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(next))
        })
    }

    /// Whether a plugin may come from a file. This blocks.
    pub fn allow_file(&self, file: &Path) -> bool {
        any_of(self.plugins.as_deref(), |entry| {
            let folder = Path::new(entry);
            folder.is_absolute() && paths::resolve(file).starts_with(paths::resolve(folder))
        })
    }

    pub(crate) fn allow_server(&self, endpoint: &Endpoint) -> bool {
        any_of(self.servers.as_deref(), |entry| match endpoint {
            Endpoint::Remote(remote) => Url::parse(entry).is_ok_and(|allowed| {
                allowed.origin() == remote.url.origin()
                    && Path::new(remote.url.path()).starts_with(allowed.path())
            }),
            Endpoint::Local(local) => {
                let arguments = local.args.iter().map(ServerValue::text);
                let mut words = [Some(local.command.as_str())].into_iter().chain(arguments);
                !entry.trim().is_empty()
                    && entry.split_whitespace().all(|word| words.next() == Some(Some(word)))
            }
        })
    }
}

fn any_of(entries: Option<&[String]>, covers: impl Fn(&str) -> bool) -> bool {
    entries.is_none_or(|entries| entries.iter().any(|entry| covers(entry)))
}
