//! `go.mod`.

use super::Facts;
use crate::layout;
use crate::reader::Reader;

pub(super) fn read<'a>(reader: &mut Reader<'a>, facts: &mut Facts<'a>) -> Option<()> {
    let manifest = reader.read("go.mod", 32 << 10)?;
    facts.tested_with("go test ./...");
    let direct = manifest.lines().filter(|line| !line.contains("// indirect"));
    // The module itself comes first.
    let mut modules = direct
        .filter_map(|line| {
            line.split_whitespace()
                .find(|word| word.contains('/') && *word != "//")
                .or(line.strip_prefix("module "))
        })
        .map(package_name);
    let own = modules.next().unwrap_or_default();
    facts.dependencies.extend(modules.map(str::to_owned));

    let is_command = |path: &&str| {
        *path == "main.go"
            || path.starts_with("cmd/")
                && path.ends_with(".go")
                && [layout::name(layout::folder(path)), "main"].contains(&layout::stem(path))
    };
    facts.programs.extend(reader.paths().filter(is_command));
    let top: Vec<&str> = reader
        .paths()
        .filter(|path| layout::depth(path) == 0 && path.ends_with(".go") && layout::is_source(path))
        .collect();
    let named = |stem: &str| top.iter().copied().find(|path| layout::stem(path) == stem);
    if let Some(first) =
        named(own).or(named("doc")).or(top.first().copied()).filter(|_| named("main").is_none())
    {
        let is_program =
            reader.read(first, 16 << 10)?.lines().any(|line| line.trim() == "package main");
        if is_program { &mut facts.programs } else { &mut facts.libraries }.push(first);
    }
    Some(())
}

/// The last part of a module's path, before any major version.
fn package_name(module: &str) -> &str {
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    module.trim().rsplit('/').find(|part| !is_version(part)).unwrap_or(module)
}
