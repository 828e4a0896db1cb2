//! Moving the servers in an IDE's settings behind toolbay.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use toolbay_git::folder_at;
use toolbay_os::durable;
use toolbay_policy::{ConfigFile, Places, Policy};

use super::draft::Draft;
use super::entry::Converter;
use crate::ides::{Ide, Settings, is_http, is_toolbay};
use crate::install::settings_file;
use crate::personas::chosen_personas;

/// Which servers to adopt.
pub struct Adopt {
    /// The IDE.
    pub ide: Ide,
    /// The project whose file is read. Without one, the user's file is.
    pub workspace: Option<PathBuf>,
    /// The personas that get the servers. If empty, that of the project, or the default one.
    pub personas: Vec<String>,
    /// False runs those that cannot be confined with all of the user's authority.
    pub confine: bool,
}

/// What adopting would do. Nothing has been changed yet.
#[derive(Serialize)]
pub struct Plan {
    /// The IDE's settings.
    pub file: PathBuf,
    /// Whether that file lies in a project. Each server must then be confirmed.
    pub is_of_project: bool,
    /// The personas that get the servers.
    pub personas: Vec<String>,
    /// The servers that move.
    pub servers: Vec<Adoption>,
    /// Those that stay in the file.
    pub left: Vec<SkippedServer>,
    #[serde(skip)]
    ide: Ide,
    #[serde(skip)]
    project: Option<PathBuf>,
    #[serde(skip)]
    settings: Settings,
}

/// One server that moves.
#[derive(Serialize)]
pub struct Adoption {
    /// Its name in the IDE.
    pub entry: String,
    /// Whether the configuration has just this server already.
    pub is_known: bool,
    /// The personas that get the draft's grant. The others keep the one that they have.
    pub granted_by: Vec<String>,
    /// What it becomes.
    #[serde(flatten)]
    pub draft: Draft,
}

/// One server that stays.
#[derive(Serialize)]
pub struct SkippedServer {
    /// Its name in the IDE.
    pub entry: String,
    /// Why.
    pub reason: String,
}

/// What adopting has done.
pub struct Adopted {
    /// The IDE's settings as they were.
    pub backup: PathBuf,
    /// What may still keep toolbay from working in the IDE.
    pub warning: Option<String>,
}

impl Adopt {
    /// Reads the IDE's settings.
    pub fn plan(self, places: &Places) -> anyhow::Result<Plan> {
        let (project, file) = settings_file(self.ide, self.workspace.as_deref())?;
        let settings = Settings::read(self.ide, &file);
        let settings = settings.with_context(|| {
            format!("{} is left as it is, because it cannot be read", file.display())
        })?;
        let policy = Arc::new(
            Policy::load(places)
                .context("nothing is adopted, because the configuration is invalid")?,
        );
        let usual = policy.for_workspace(project.as_deref().map(folder_at).as_ref(), None);
        let personas = chosen_personas(&self.personas, &usual.persona().name, &policy)?;
        let config: Value =
            toml::from_str(durable::read_or_empty(&places.config)?.trim_start_matches('\u{feff}'))?;

        let is_of_project = project.as_ref().is_some_and(|project| file.starts_with(project));
        let (mut servers, mut left) = (Vec::<Adoption>::new(), Vec::new());
        for (entry, given) in
            settings.servers.iter().filter(|(name, given)| !is_toolbay(name, given))
        {
            let mut drafts = names_for(entry).map(|name| {
                Converter::new(
                    name,
                    self.ide,
                    project.as_deref().filter(|_| is_of_project),
                    places,
                    self.confine,
                )
                .convert(given)
            });
            let is_free = |draft: &Draft| {
                !servers.iter().any(|other| other.draft.shares_a_name_with(draft))
                    && (is_known(draft, &config) || is_unused(draft, &policy))
            };
            match drafts
                .find(|draft| draft.as_ref().map_or(true, is_free))
                .context("no name is free")
                .flatten()
                .and_then(|draft| draft.check(places).map(|()| draft))
            {
                Ok(draft) => {
                    let is_known = is_known(&draft, &config);
                    let mut granted_by = personas.clone();
                    granted_by.retain(|it| !(is_known && has_grant(&policy, it, &draft.name)));
                    servers.push(Adoption { entry: entry.clone(), is_known, granted_by, draft });
                }
                Err(reason) => {
                    left.push(SkippedServer { entry: entry.clone(), reason: format!("{reason:#}") })
                }
            }
        }
        Ok(Plan { file, is_of_project, personas, servers, left, ide: self.ide, project, settings })
    }
}

/// The names that an entry may get, the best first.
fn names_for(entry: &str) -> impl Iterator<Item = String> {
    let last = entry.rsplit('/').next().unwrap_or(entry).to_lowercase();
    let plain = last.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let plain = plain.trim_matches('_');
    let stem = if plain.starts_with(char::is_alphabetic) {
        plain.into()
    } else {
        format!("server_{plain}")
    };
    let suffixes = ["".into(), "_server".into()]
        .into_iter()
        .chain((2..100).map(|number| format!("_{number}")));
    suffixes.map(move |suffix: String| {
        format!("{}{suffix}", stem[..stem.len().min(20 - suffix.len())].trim_end_matches('_'))
    })
}

/// Whether it has been adopted before, as from another IDE.
fn is_known(draft: &Draft, config: &Value) -> bool {
    config["servers"][&draft.name] == json!(draft.table)
        && draft.credentials.iter().all(|new| {
            let known = &config["credentials"][&new.name];
            let has_secret =
                |file: &PathBuf| std::fs::read_to_string(file).is_ok_and(|kept| kept == new.secret);
            known["env"] == json!(new.env)
                && known["file"] == json!(new.file)
                && new.file.iter().all(has_secret)
        })
}

/// A persona that has the module and no table for it has chosen the default grant.
fn has_grant(policy: &Policy, persona: &str, server: &str) -> bool {
    let mut named = policy.personas().filter(|it| it.name == persona);
    named.any(|it| it.has_module(server) || it.grants.contains_key(server))
}

fn is_unused(draft: &Draft, policy: &Policy) -> bool {
    !policy.has_module_like(&draft.name)
        && draft.credentials.iter().all(|new| policy.credential(&new.name).is_none())
}

impl Plan {
    /// Keeps a backup, saves the configuration, and only then takes the servers out of the IDE's file.
    pub fn apply(&self, places: &Places) -> anyhow::Result<Adopted> {
        let (file, settings) = (self.file.display(), &self.settings);
        ensure!(
            !is_http(&settings.entry),
            "{file} has toolbay as an HTTP server; run `toolbay install --remove` first"
        );
        let mut config = ConfigFile::open(places)?;
        let before = config.policy()?;
        let new =
            || self.servers.iter().filter(|server| !server.is_known).map(|server| &server.draft);
        for draft in new() {
            ensure!(
                is_unused(draft, &before),
                "nothing is adopted, because the configuration has just been changed; try again"
            );
            draft.insert(&mut config, &self.personas)?;
        }
        for Adoption { draft, granted_by, .. } in self.servers.iter().filter(|it| it.is_known) {
            for persona in &self.personas {
                match granted_by.contains(persona) {
                    true => draft.give_to(&mut config, persona)?,
                    false => config.switch_module(persona, &draft.name, true)?,
                }
            }
        }
        let policy =
            config.policy().context("nothing is adopted, because the result would be invalid")?;
        let entry = self.ide.entry(self.project.as_deref(), &settings.entry, Some(&policy))?;
        let moved: Vec<&str> = self.servers.iter().map(|server| server.entry.as_str()).collect();
        let edited = settings.replacing(&moved, &entry);
        let edited = edited
            .with_context(|| format!("nothing is adopted, because {file} cannot be edited"))?;

        // It holds the secrets, so it goes where no grant and no repository reaches.
        let name = self.file.file_name().unwrap_or_default().display();
        let time = Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        let backup =
            places.state.join("backups").join(format!("{}-{time}-{name}", self.ide.name()));
        durable::replace(&backup, &settings.text)
            .context("nothing is adopted, because no backup can be made")?;
        new().try_for_each(Draft::store_secrets)?;
        config.save()?;
        let is_saved = durable::replace_if_unchanged(&self.file, &settings.text, &edited);
        ensure!(
            is_saved.with_context(|| format!(
                "the servers are in the configuration, but {file} cannot be written"
            ))?,
            "the servers are in the configuration, but {file} has just been changed; run this again"
        );
        let warning =
            self.project.as_ref().and_then(|project| self.ide.trust_warning(project, true));
        Ok(Adopted { backup, warning })
    }
}
