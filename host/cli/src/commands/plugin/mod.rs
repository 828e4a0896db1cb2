//! `plugin`: for those who write plugins, and those who install them.

mod add;
mod new;
mod test;

use std::path::PathBuf;

use serde_json::json;
use toolbay_manage::plugin::{self, Listed};
use toolbay_policy::{PermissionRequest, Places};
use toolbay_provider_components::Inspection;

use crate::output::{Format, announce_install, plain, say, table};
use crate::providers::SHIPPED;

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
    Test(test::Test),
    /// Show a plugin's tools, needs and digest
    Inspect {
        /// A .wasm file, a registry reference, or the name of an added plugin
        source: String,
        #[command(flatten)]
        format: Format,
    },
    /// Add or update a plugin, granting only what you confirm
    Add(add::Add),
    /// Fetch plugins from their registries again, showing what has changed before asking
    Update {
        /// Their modules' names [default: all that you have added from a registry]
        names: Vec<String>,
        /// Accept each change, and grant each new need, without a question
        #[arg(long, short)]
        yes: bool,
    },
    /// Fetch the plugins that the configuration or a policy pins by source and digest
    Sync,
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
        let result = runtime.block_on(self.run_async(places));
        // A test's host may still be compiling what no case needed.
        runtime.shutdown_background();
        result
    }

    async fn run_async(self, places: &Places) -> anyhow::Result<()> {
        match self {
            Self::New(new) => new.run(),
            Self::Build { folder } => {
                let (file, built) = plugin::build(&folder, places, &announce_install).await?;
                say(format!("Built {}, with {} tool(s).", file.display(), built.tools.len()))
            }
            Self::Test(test) => test.run(places).await,
            Self::Inspect { source, format } => {
                let inspection = plugin::inspect_source(&source, places).await?;
                format.print(&inspection, || describe(&inspection))
            }
            Self::Add(add) => add.run(places).await,
            Self::Update { names, yes } => add::update(names, yes, places).await,
            Self::Sync => add::sync(places).await,
            Self::Remove { name } => {
                plugin::remove(&name, places, SHIPPED)?;
                say(format!(
                    "The plugin {name} is removed. Any data of its own is still in {}.",
                    places.data.join(&name).display()
                ))
            }
            Self::List(format) => list(places, &format),
            Self::Push { file, reference } => {
                let inspection = plugin::inspect(&file, places).await?;
                let reference = plugin::push(&file, &inspection, &reference).await?;
                let Inspection { name, version, digest, .. } = inspection;
                say(format!(
                    "Pushed {name} {version}, {digest}.\n\
                     Others get it with: toolbay plugin add {reference}"
                ))
            }
        }
    }
}

fn list(places: &Places, format: &Format) -> anyhow::Result<()> {
    let plugins = plugin::list(places, SHIPPED)?;
    let heading = ["NAME", "PERSONAS", "SOURCE", "PINNED"].map(String::from);
    let row = |plugin: &Listed| {
        let digest = format!("{:.19}", plugin.digest.as_deref().unwrap_or_default());
        [plugin.name.clone(), plugin.personas.join(", "), plugin.source.clone(), digest]
    };
    format.print(&json!({ "plugins": plugins }), || {
        table([heading].into_iter().chain(plugins.iter().map(row)))
    })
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
    if let Some(schema) = &plugin.settings_schema {
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        for (name, setting) in schema["properties"].as_object().into_iter().flatten() {
            let mark = if required.iter().any(|other| other == name) { " (required)" } else { "" };
            let about = setting.get("description").unwrap_or(&setting["type"]);
            rows.push(row("setting", format!("{name}{mark}: {:.200}", plain(about))));
        }
    }
    let requests: Vec<String> =
        PermissionRequest::all_of(&plugin.needs).iter().map(ToString::to_string).collect();
    rows.extend(requests.is_empty().then(|| row("needs", "nothing".into())));
    rows.extend(requests.into_iter().map(|request| row("needs", format!("to {request}"))));
    table(rows)
}
