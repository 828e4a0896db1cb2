//! `plugin new`.

use std::path::PathBuf;

use toolbay_manage::plugin;

use crate::output::say;

#[derive(clap::Args)]
pub struct New {
    /// The new folder, whose name is the plugin's
    name: PathBuf,
    /// Its language
    #[arg(long, value_enum, default_value_t = Language::Rust)]
    lang: Language,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
    #[value(alias = "typescript")]
    Ts,
}

impl New {
    pub fn run(self) -> anyhow::Result<()> {
        let folder = &self.name;
        let language = match self.lang {
            Language::Rust => plugin::Language::Rust,
            Language::Python => plugin::Language::Python,
            Language::Js => plugin::Language::Js,
            Language::Ts => plugin::Language::Ts,
        };
        let name = plugin::create(folder, language)?;
        say(format!(
            "Created {0}. Next:\n  cd {0}\n  toolbay plugin test\n  toolbay plugin add {name}.wasm",
            folder.display()
        ))
    }
}
