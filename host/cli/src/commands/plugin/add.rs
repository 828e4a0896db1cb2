//! `plugin add` and `plugin remove`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;
use toml_edit::{Array, Item, TableLike, value};
use toolbay_policy::{Places, Policy, suggestion};

use super::asks::{self, Ask, HttpTerms};
use super::registry::Source;
use crate::commands::daemon::SHIPPED;
use crate::config_file::{ConfigFile, replace};
use crate::output::{printable, say};

#[derive(clap::Args)]
pub struct Add {
    /// A .wasm file, which is reloaded when it changes, or a registry reference, which is pinned
    source: String,
    /// Its module's name [default: the plugin's own]
    #[arg(long)]
    name: Option<String>,
    /// A persona that gets it; may be repeated [default: those that have it, else the default persona]
    #[arg(long = "persona", value_name = "NAME")]
    personas: Vec<String>,
    /// Grant all that it asks for, without a question
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    http: HttpTerms,
}

/// Where the components from registries are kept. No module's name starts with a dot.
fn store(places: &Places) -> PathBuf {
    places.data.join(".plugins")
}

impl Add {
    pub async fn run(self, places: &Places) -> anyhow::Result<()> {
        let policy = Policy::load(places)
            .context("nothing is added, because the configuration is invalid")?;
        let source = Source::fetch(&self.source).await?;
        let plugin = super::inspect(source.file(), places).await?;
        let name = self.name.as_ref().unwrap_or(&plugin.name);
        self.check_name(name, &source, &policy)?;
        let personas = self.chosen_personas(name, &policy)?;
        if let Some(credential) = &self.http.credential {
            ensure!(
                policy.has_credential(credential),
                "there is no [credentials.{credential}] table in {}; add it first",
                places.config.display()
            );
        }
        say(super::describe(&plugin))?;

        // The questions come first: the file may be edited while they wait.
        let mut answers = Vec::new();
        for persona in policy.personas().filter(|persona| personas.contains(&persona.name)) {
            let (grant, mut granted, mut withheld) =
                (json!(persona.grants.get(name)), Vec::new(), Vec::<Ask>::new());
            for ask in asks::of(&plugin.needs).into_iter().filter(|ask| !ask.is_met_by(&grant)) {
                let is_open = !withheld.iter().any(|declined| ask.builds_on(declined));
                let is_granted = self.yes
                    || is_open
                        && confirm(&format!(
                            "May {name} {ask}, under the persona {}?",
                            persona.name
                        ))?;
                if is_granted { &mut granted } else { &mut withheld }.push(ask);
            }
            answers.push((persona, granted, withheld));
        }

        let mut config = ConfigFile::open(places)?;
        let table = config.table(&["plugins", name])?;
        let path = match &source {
            Source::File(file) => {
                ["source", "digest"].into_iter().for_each(|key| _ = table.remove(key));
                std::path::absolute(file)?
            }
            Source::Registry { reference, download } => {
                let kept = store(places)
                    .join(format!("{name}-{}.wasm", &plugin.digest["sha256:".len()..]));
                ensure!(
                    kept.parent() == Some(&store(places)),
                    "a module cannot be named {name:?}; give --name"
                );
                replace(&kept, std::fs::read(download)?)?;
                table.insert("source", value(reference));
                table.insert("digest", value(&plugin.digest));
                kept
            }
        };
        table.insert("path", value(path.to_str().context("the plugin's path is not UTF-8")?));
        for (persona, granted, _) in &answers {
            if !persona.has_module(name) {
                config.switch_module(&persona.name, name, true)?;
            }
            for ask in granted {
                ask.grant(config.table(&["personas", &persona.name, "grants", name])?, &self.http)?;
            }
        }
        config.save()?;
        discard(policy.plugin(name).path.filter(|before| *before != path), places);

        for (persona, granted, withheld) in answers {
            say(format!("The persona {} has the module {name}.", persona.name))?;
            granted.iter().try_for_each(|ask| say(format!("  granted: {ask}")))?;
            withheld.iter().try_for_each(|ask| say(format!("  withheld: {ask}")))?;
            if !withheld.is_empty() {
                say(
                    "The tools that need what is withheld are not offered. Add it again to be asked again, or give --yes.",
                )?;
            }
        }
        Ok(())
    }

    /// A plugin chooses its own name, and must not come by another's grants and data that way.
    fn check_name(&self, name: &str, source: &Source, policy: &Policy) -> anyhow::Result<()> {
        let known = policy.plugin(name);
        let is_update = match (source, &known.source, &known.path) {
            (_, _, None) => SHIPPED.iter().all(|shipped| shipped.module != name),
            (Source::Registry { reference, .. }, Some(before), _) => {
                super::registry::is_same_repository(reference, before)
            }
            (Source::File(file), None, Some(before)) => {
                file.canonicalize().ok() == before.canonicalize().ok()
            }
            _ => false,
        };
        ensure!(
            is_update || self.name.is_some(),
            "the module {name} is another plugin's; give --name {name} to replace that, with its grants and data, or give another name"
        );
        Ok(())
    }

    fn chosen_personas(&self, module: &str, policy: &Policy) -> anyhow::Result<Vec<String>> {
        let known = || policy.personas().map(|persona| persona.name.as_str());
        for name in &self.personas {
            ensure!(
                known().any(|known| known == name),
                "there is no persona {name}.{}",
                suggestion(name, known())
            );
        }
        let having = policy
            .personas()
            .filter(|persona| persona.has_module(module))
            .map(|persona| persona.name.clone())
            .collect();
        let choices =
            [self.personas.clone(), having].into_iter().find(|personas| !personas.is_empty());
        Ok(choices.unwrap_or_else(|| vec![policy.default_persona().into()]))
    }
}

/// No answer is a no.
fn confirm(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{} [y/N] ", printable(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() {
        writeln!(io::stderr())?;
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Deletes a component that came from a registry, and never a file of the user's.
fn discard(file: Option<PathBuf>, places: &Places) {
    let _ = file
        .filter(|file| file.parent() == Some(Path::new(&store(places))))
        .map(std::fs::remove_file);
}

pub(super) fn remove(name: &str, places: &Places) -> anyhow::Result<()> {
    let mut config = ConfigFile::open(places)?;
    let file = Policy::load(places)?.plugin(name).path;
    ensure!(
        file.is_some(),
        "no plugin {name} has been added; `toolbay plugin list` shows them, and remove_modules takes a shipped one from a persona"
    );
    config.table(&["plugins"])?.remove(name);
    // Where it stood in for a shipped plugin, that one takes over.
    if SHIPPED.iter().all(|shipped| shipped.module != name) {
        let personas = config.document.get_mut("personas").and_then(Item::as_table_like_mut);
        for persona in personas
            .into_iter()
            .flat_map(TableLike::iter_mut)
            .filter_map(|(_, persona)| persona.as_table_like_mut())
        {
            for key in ["modules", "add_modules", "remove_modules"] {
                persona.get_mut(key).and_then(Item::as_array_mut).into_iter().for_each(
                    |modules: &mut Array| modules.retain(|module| module.as_str() != Some(name)),
                );
            }
            persona
                .get_mut("grants")
                .and_then(Item::as_table_like_mut)
                .map(|grants| grants.remove(name));
        }
    }
    config.save()?;
    discard(file, places);
    say(format!(
        "The plugin {name} is removed. Any data of its own is still in {}.",
        places.data.join(name).display()
    ))
}
