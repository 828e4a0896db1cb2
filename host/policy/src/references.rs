//! Checking the names of modules, and those by which tables refer to each other.

use std::collections::HashSet;

use crate::cluster::EVERY_CLUSTER;
use crate::config::{Config, Mistake, Name, is_plain, tool_prefix};
use crate::{CORE_MODULE, Grant, shipped};

/// It leaves half of a tool's 40 characters for the tool's own name.
const MAX_SERVER_NAME: usize = 20;

/// Checks the names of one file's plugins and servers.
pub(crate) fn check_module_names(config: &Config) -> Result<(), Mistake> {
    for (module, table) in &config.plugins {
        let name = module.get_ref().as_str();
        let shipped = shipped::MODULES.get(name);
        let replaces_native =
            shipped.is_some_and(|module| module.is_native) && table.has_component();
        if name == CORE_MODULE || replaces_native || !is_plain(name) {
            let native = shipped::MODULES.iter().filter(|(_, module)| module.is_native);
            let native: Vec<String> = native.map(|(name, _)| format!("{name:?}")).collect();
            let message = format!(
                "a module cannot be named {name:?}. Use letters, digits, _ and -, and not {CORE_MODULE:?}, {}.",
                native.join(" or ")
            );
            return Err(Mistake::at(module, message));
        }
    }
    check_server_names(config)
}

fn check_server_names(config: &Config) -> Result<(), Mistake> {
    let plugins = config.plugins.keys().map(|name| name.get_ref().as_str());
    let modules = plugins.chain(shipped::MODULES.keys().map(String::as_str)).chain([CORE_MODULE]);
    let mut taken: HashSet<String> = modules.map(tool_prefix).collect();
    for server in config.servers.keys() {
        let name = server.get_ref();
        let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic());
        let problem = if !is_plain(name) || !starts_well || name.len() > MAX_SERVER_NAME {
            format!("Use up to {MAX_SERVER_NAME} letters, digits, _ and -, with a letter first")
        } else if !taken.insert(tool_prefix(name)) {
            "Another module has that name, so choose a different one".into()
        } else {
            continue;
        };
        return Err(Mistake::at(server, format!("a server cannot be named {name:?}. {problem}.")));
    }
    Ok(())
}

/// The tables that a grant names, each as its kind and its name.
pub(crate) fn named_by(grant: &Grant) -> impl Iterator<Item = (&'static str, &str)> {
    let credentials = grant.http.iter().flatten().filter_map(|http| http.credential.as_deref());
    let clusters = grant.clusters.iter().flatten().map(|(name, _)| name.as_str());
    let clusters = clusters.filter(|name| *name != EVERY_CLUSTER);
    credentials.map(|name| ("credentials", name)).chain(clusters.map(|name| ("clusters", name)))
}

/// The mistake of a grant or a server that names a table which is not there.
pub(crate) fn no_such_table(place: &Name, what: &str, (table, name): (&str, &str)) -> Mistake {
    Mistake::at(place, format!("this {what} names {name}, but there is no [{table}.{name}] table."))
}
