//! Starting a plugin from a template. The templates and the SDK are embedded in the program.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use include_dir::{Dir, include_dir};
use toml_edit::{Array, DocumentMut, value};

use crate::embedded::{SDK, files_of, write};

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");
const WORKSPACE: &str = include_str!("../../../../Cargo.toml");
/// What stands for the plugin's name in a template.
const PLACEHOLDER: &str = "plugin-name";

/// A language that has a template.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the variants are the names of languages")]
pub enum Language {
    Rust,
    Python,
    Js,
    Ts,
}

/// Writes a new plugin into an empty or missing folder. Returns the plugin's name, which is the folder's.
pub fn create(folder: &Path, language: Language) -> anyhow::Result<&str> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
    ensure!(
        is_plain && name.len() <= 32 && name.starts_with(char::is_alphabetic),
        "a plugin's name is a letter and up to 31 of a-z, 0-9, _ and -"
    );
    ensure!(
        fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none()),
        "{} exists already; choose another name",
        folder.display()
    );

    let parts: &[&str] = match language {
        Language::Rust => &["common", "rust"],
        Language::Python => &["common", "python"],
        Language::Js => &["common", "js", "tsconfig"],
        Language::Ts => &["common", "ts", "tsconfig"],
    };
    for part in parts {
        for file in TEMPLATES.get_dir(part).into_iter().flat_map(Dir::files) {
            // Under their real names, cargo and git would take them for this project's own.
            let target =
                match file.path().file_name().and_then(|name| name.to_str()).unwrap_or_default() {
                    "manifest.toml" => "Cargo.toml",
                    "lib.rs" => "src/lib.rs",
                    "gitignore" => ".gitignore",
                    other => other,
                };
            let text = file
                .contents_utf8()
                .unwrap_or_default()
                .replace(PLACEHOLDER, name)
                .replace("plugin_name", &name.replace('-', "_"));
            write(&folder.join(target), text)?;
        }
    }
    if language == Language::Rust {
        vendor_sdk(&folder.join("vendor"))?;
    }
    Ok(name)
}

/// The SDK of this very program, as a workspace of its own, which is where its manifests look for versions.
fn vendor_sdk(vendor: &Path) -> anyhow::Result<()> {
    let mut manifests = String::new();
    let is_for_rust = |path: &Path| !path.starts_with("python") && !path.starts_with("js");
    for file in files_of(&SDK).into_iter().filter(|file| is_for_rust(file.path())) {
        write(&vendor.join("sdk").join(file.path()), file.contents())?;
        manifests.extend(file.contents_utf8().filter(|_| file.path().ends_with("Cargo.toml")));
    }
    let mut root: DocumentMut = WORKSPACE.parse()?;
    root.remove("profile");
    root["workspace"]["members"] = value(Array::from_iter(["sdk", "sdk/macros"]));
    root["workspace"]["exclude"] = toml_edit::Item::None;
    let dependencies = root["workspace"]["dependencies"]
        .as_table_mut()
        .context("the workspace has no dependencies")?;
    dependencies.retain(|name, _| manifests.contains(&format!("\n{name}.workspace")));
    write(&vendor.join("Cargo.toml"), root.to_string())
}
