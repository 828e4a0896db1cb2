//! `cluster`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;
use toml_edit::{Array, value};
use toolbay_policy::{ConfigFile, Places, Policy, paths};
use toolbay_sandbox::Kubeconfig;

use crate::output::{Format, say, table};

#[derive(clap::Subcommand)]
pub enum Cluster {
    /// Name a cluster of your kubeconfig, which the persona devops may then read
    Add {
        /// What the tools call it, as their `environment`
        name: String,
        /// Its context [default: the one of that name, else the one that is current now]
        #[arg(long)]
        context: Option<String>,
        /// The file that has it [default: those of KUBECONFIG, else ~/.kube/config]
        #[arg(long, value_name = "FILE")]
        kubeconfig: Option<PathBuf>,
    },
    /// List the named clusters
    List(Format),
    /// Forget a cluster
    Remove {
        /// Its name
        name: String,
    },
}

impl Cluster {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let said = match self {
            Self::Add { name, context, kubeconfig } => add(places, &name, context, kubeconfig)?,
            Self::List(format) => return list(places, &format),
            Self::Remove { name } => {
                let mut config = ConfigFile::open(places)?;
                config
                    .table(&["clusters"])?
                    .remove(&name)
                    .with_context(|| format!("there is no cluster {name}"))?;
                config.save()?;
                format!("The cluster {name} is removed.")
            }
        };
        say(said)
    }
}

fn add(
    places: &Places,
    name: &str,
    context: Option<String>,
    file: Option<PathBuf>,
) -> anyhow::Result<String> {
    let files = kubeconfig_files(file)?;
    let kubeconfig = Kubeconfig::read(&files)?;
    let namesake = kubeconfig.check_context(name).is_ok().then_some(name);
    let context = context.as_deref().or(namesake).or(kubeconfig.current_context());
    let context = context.context("the kubeconfig has no current context; give --context")?;
    kubeconfig.check_context(context)?;

    let mut config = ConfigFile::open(places)?;
    // Grants are by name, and must not come to mean another cluster unnoticed.
    if let Some(known) = Policy::load(places)?.clusters().iter().find(|known| known.name == name) {
        ensure!(
            known.context == context && known.kubeconfig == files,
            "{name} is already the context {}; choose another name, or edit [clusters.{name}] in {}",
            known.context,
            places.config.display()
        );
        return Ok(format!("The cluster {name} is already the context {context}."));
    }
    let entry = config.table(&["clusters", name])?;
    entry.insert("context", value(context));
    let files: Option<Vec<&str>> = files.iter().map(|file| file.to_str()).collect();
    match files.context("the kubeconfig's path is not UTF-8")?[..] {
        [file] => entry.insert("kubeconfig", value(file)),
        ref several => entry.insert("kubeconfig", value(Array::from_iter(several.iter().copied()))),
    };
    config.save()?;
    Ok(format!(
        "The cluster {name} is the context {context}, in {}.\nThe persona devops may read it, without Secrets, unless you have changed that.\nA workspace that holds the kubeconfig cannot use it.",
        places.config.display()
    ))
}

/// They are saved, so that no window's `KUBECONFIG` decides later.
fn kubeconfig_files(given: Option<PathBuf>) -> anyhow::Result<Vec<PathBuf>> {
    let variable = std::env::var_os("KUBECONFIG").unwrap_or_default();
    // As kubectl does, it passes over those that are missing.
    let listed: Vec<PathBuf> =
        std::env::split_paths(&variable).filter(|file| file.is_file()).collect();
    let files = match given {
        Some(file) => vec![file],
        None if variable.is_empty() => vec![Path::new("~/.kube/config").into()],
        None => listed,
    };
    ensure!(!files.is_empty(), "KUBECONFIG names no file that exists; give --kubeconfig");
    let folder = std::env::current_dir()?;
    Ok(files.iter().map(|file| paths::expand(file, &folder)).collect())
}

fn list(places: &Places, format: &Format) -> anyhow::Result<()> {
    let policy = Policy::load(places)?;
    let clusters = policy.clusters().iter();
    let data = clusters.clone().map(|cluster| json!({ "name": cluster.name, "context": cluster.context, "kubeconfig": cluster.kubeconfig }));
    format.print(&json!({ "clusters": data.collect::<Vec<_>>() }), || {
        let rows = clusters.map(|cluster| {
            let files: Vec<_> =
                cluster.kubeconfig.iter().map(|file| file.to_string_lossy()).collect();
            [cluster.name.clone(), cluster.context.clone(), files.join(", ")]
        });
        table([["NAME", "CONTEXT", "KUBECONFIG"].map(String::from)].into_iter().chain(rows))
    })
}
