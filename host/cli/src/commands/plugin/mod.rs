//! `plugin`: for those who write plugins, and those who install them.

#[path = "../../../../manage/src/plugin/add.rs"]
mod add;
#[path = "../../../../manage/src/plugin/asks.rs"]
mod asks;
#[path = "../../../../manage/src/plugin/build.rs"]
mod build;
#[path = "../../../../manage/src/plugin/cases.rs"]
mod cases;
#[path = "../../../../manage/src/plugin/list.rs"]
mod list;
#[path = "../../../../manage/src/plugin/new.rs"]
mod new;
#[path = "../../../../manage/src/plugin/registry.rs"]
mod registry;

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use toolbay_policy::Places;
use toolbay_workspace::Inspection;

use self::registry::Source;
use crate::output::{Format, say, table};

#[derive(clap::Subcommand)]
pub enum Plugin {
    /// Start a plugin in a new folder
    New(new::New),
    /// Build a plugin's folder into NAME.wasm there
    Build {
        /// The plugin's folder
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Build a plugin, and run its cases.toml in the sandbox
    Test(cases::Test),
    /// Show a plugin's tools, needs and digest
    Inspect {
        /// A .wasm file, a registry reference, or the name of an added plugin
        source: String,
        #[command(flatten)]
        format: Format,
    },
    /// Add or update a plugin, granting only what you confirm
    Add(add::Add),
    /// Remove a plugin and its grants, and keep its data
    Remove {
        /// Its module's name
        name: String,
    },
    /// List the shipped and the added plugins
    List(Format),
    /// Publish a plugin to an OCI registry
    Push {
        /// Its .wasm file
        file: PathBuf,
        /// Such as registry.example.com/team/notes:1.0
        reference: String,
    },
}

impl Plugin {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let runtime = tokio::runtime::Runtime::new()?;
        let result = runtime.block_on(async {
            match self {
                Self::New(new) => new.run(),
                Self::Build { folder } => {
                    let file = build::build(&folder, places)?;
                    let inspection = inspect(&file, places).await?;
                    say(format!(
                        "Built {}, with {} tool(s).",
                        file.display(),
                        inspection.tools.len()
                    ))
                }
                Self::Test(test) => test.run(places).await,
                Self::Inspect { source, format } => {
                    let added = toolbay_policy::Policy::load(places).ok().map(|policy| policy.plugin(&source));
                    let (file, pinned) = added.map(|added| (added.path, added.digest)).unwrap_or_default();
                    let source = match file {
                        Some(file) => Source::File(file),
                        None => Source::fetch(&source).await?,
                    };
                    let inspection = inspect(source.file(), places).await?;
                    let is_intact = pinned.is_none_or(|pinned| inspection.digest.ends_with(&pinned));
                    anyhow::ensure!(is_intact, "{} has been altered, and no longer has its pinned digest; add the plugin again", source.file().display());
                    format.print(&inspection, || describe(&inspection))
                }
                Self::Add(add) => add.run(places).await,
                Self::Remove { name } => add::remove(&name, places),
                Self::List(format) => list::list(places, &format),
                Self::Push { file, reference } => {
                    say(registry::push(&file, &inspect(&file, places).await?, &reference).await?)
                }
            }
        });
        // A test's host may still be compiling what no case needed.
        runtime.shutdown_background();
        result
    }
}

async fn inspect(file: &Path, places: &Places) -> anyhow::Result<Inspection> {
    Inspection::of(file, places)
        .await
        .map_err(|why| anyhow!("{} is no usable plugin: {why}", file.display()))
}

fn describe(plugin: &Inspection) -> String {
    let row = |label: &str, text: String| [label.to_owned(), text];
    let mut rows = vec![
        row("plugin", format!("{} {}  {}", plugin.name, plugin.version, plugin.description)),
        row("api", plugin.api_version.to_string()),
        row("digest", plugin.digest.clone()),
    ];
    for (label, tool) in plugin
        .tools
        .iter()
        .map(|tool| ("tool", tool))
        .chain(plugin.prompts.iter().map(|prompt| ("prompt", prompt)))
    {
        let mark = [(tool.read_only, " (read-only)"), (tool.destructive, " (destructive)")]
            .into_iter()
            .find(|(is, _)| *is)
            .map_or("", |(_, mark)| mark);
        rows.push(row(label, format!("{}{mark}: {:.200}", tool.name, tool.description)));
    }
    let asks: Vec<String> = asks::of(&plugin.needs).iter().map(ToString::to_string).collect();
    rows.extend(asks.is_empty().then(|| row("needs", "nothing".into())));
    rows.extend(asks.into_iter().map(|ask| row("needs", format!("to {ask}"))));
    table(rows)
}
