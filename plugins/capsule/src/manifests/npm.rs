//! `package.json`.

use serde_json::Value;

use super::{Facts, keys, strings};
use crate::layout;
use crate::reader::Reader;

const ENDINGS: &[&str] = &["ts", "tsx", "mts", "js", "jsx", "mjs"];

pub(super) fn read<'a>(reader: &mut Reader<'a>, facts: &mut Facts<'a>) -> Option<()> {
    let manifest: Value = reader.parse("package.json", |text| serde_json::from_str(text))?;
    facts.described_as(manifest["description"].as_str());
    facts.keywords.extend(strings(&manifest["keywords"]).into_iter().map(str::to_owned));
    facts.dependencies.extend(keys(&manifest["dependencies"]));
    facts.has_members |=
        !manifest["workspaces"].is_null() || reader.existing("pnpm-workspace.yaml").is_some();

    let scripts = &manifest["scripts"];
    if scripts["test"].as_str().is_some_and(|script| !script.contains("no test specified")) {
        let declared =
            manifest["packageManager"].as_str().and_then(|manager| manager.split('@').next());
        let configured = [("pnpm-workspace.yaml", "pnpm"), (".yarnrc.yml", "yarn")]
            .into_iter()
            .find(|(file, _)| reader.existing(file).is_some());
        let declared = declared.or(configured.map(|(_, manager)| manager));
        let manager =
            declared.filter(|manager| matches!(*manager, "pnpm" | "yarn")).unwrap_or("npm");
        facts.tested_with(&format!("{manager} test"));
    }

    let started = ["start", "dev", "serve"]
        .iter()
        .filter_map(|name| scripts[name].as_str())
        .flat_map(str::split_whitespace);
    let started = started.filter(|word| layout::language(word).is_some());
    facts.programs.extend(
        strings(&manifest["bin"])
            .into_iter()
            .chain(started)
            .filter_map(|path| source_of(reader, path)),
    );
    let bin = manifest["directories"]["bin"]
        .as_str()
        .map(|folder| folder.trim_start_matches("./").trim_end_matches('/'));
    facts.programs.extend(reader.paths().filter(|path| Some(layout::folder(path)) == bin));

    if facts.dependencies.iter().any(|name| name == "next" || name == "react-dom") {
        let pages = ["app/page", "app/layout", "pages/index", "pages/_app", "main", "index"];
        let places = pages.iter().flat_map(|page| [format!("src/{page}"), (*page).to_owned()]);
        facts.programs.extend(places.filter_map(|path| source_of(reader, &path)));
    }

    let exports = &manifest["exports"];
    let exported = [
        &manifest["source"],
        exports.get(".").unwrap_or(exports),
        &manifest["module"],
        &manifest["main"],
    ];
    let exported = exported
        .into_iter()
        .flat_map(strings)
        .filter(|path| !path.contains(".d.") && !path.ends_with(".json"));
    let mut exported: Vec<&str> =
        exported.chain(["index.js"]).filter_map(|path| source_of(reader, path)).collect();
    // A bundle counts only if its source is not there.
    exported.sort_by_key(|path| layout::is_aside(path));
    let is_published = ["exports", "files", "types"].iter().any(|key| !manifest[key].is_null());
    if !is_published && (manifest["private"] == true || scripts["start"].is_string()) {
        &mut facts.programs
    } else {
        &mut facts.libraries
    }
    .extend(exported.first());
    Some(())
}

/// The file that a path names or is built from: `dist/cli.js` may be `src/cli.ts`.
fn source_of<'a>(reader: &Reader<'a>, path: &str) -> Option<&'a str> {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let base = path
        .rsplit_once('.')
        .filter(|_| layout::language(path).is_some())
        .map_or(path, |(base, _)| base);
    let with_ending = |base: String| {
        ENDINGS.iter().find_map(|ending| reader.existing(&format!("{base}.{ending}")))
    };
    let built =
        ["dist/", "build/", "out/", "lib/"].iter().find_map(|folder| base.strip_prefix(folder));
    built
        .and_then(|rest| with_ending(format!("src/{rest}")))
        .or_else(|| reader.existing(path))
        .or_else(|| with_ending(base.into()))
        .or_else(|| with_ending(format!("{base}/index")))
}
