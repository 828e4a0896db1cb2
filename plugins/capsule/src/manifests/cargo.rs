//! `Cargo.toml`.

use super::{Facts, keys, parse_toml, strings};
use crate::layout;
use crate::reader::Reader;

pub(super) fn read<'a>(reader: &mut Reader<'a>, facts: &mut Facts<'a>) -> Option<()> {
    let manifest = reader.parse("Cargo.toml", parse_toml)?;
    let package = &manifest["package"];
    facts.described_as(
        package["description"]
            .as_str()
            .or(manifest["workspace"]["package"]["description"].as_str()),
    );
    facts.keywords.extend(strings(&package["keywords"]).into_iter().map(str::to_owned));
    facts.dependencies.extend(keys(&manifest["dependencies"]));
    facts.has_members |= package.is_null();
    facts.tested_with(if manifest["workspace"]["members"].is_array() {
        "cargo test --workspace"
    } else {
        "cargo test"
    });

    let declared =
        manifest["bin"].as_array().into_iter().flatten().filter_map(|bin| bin["path"].as_str());
    facts.programs.extend(declared.chain(["src/main.rs"]).filter_map(|path| reader.existing(path)));
    let is_binary = |path: &&str| {
        layout::folder(path) == "src/bin"
            || path.starts_with("src/bin/") && path.ends_with("/main.rs")
    };
    facts.programs.extend(reader.paths().filter(is_binary));
    facts
        .libraries
        .extend(reader.existing(manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs")));
    Some(())
}
