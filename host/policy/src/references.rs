//! Checking the names by which the configuration's tables refer to each other.

use std::collections::HashSet;

use crate::cluster::EVERY_CLUSTER;
use crate::config::{Config, Mistake, Name, ServerSettings, is_plain, tool_prefix};
use crate::{CORE_MODULE, shipped};

/// It leaves half of a tool's 40 characters for the tool's own name.
const MAX_SERVER_NAME: usize = 20;

/// Checks the tables that others refer to by name.
pub(crate) fn check_references(config: &Config) -> Result<(), Mistake> {
    for (module, table) in &config.plugins {
        let name = module.get_ref().as_str();
        let shipped = shipped::MODULES.get(name);
        let replaces_native =
            shipped.is_some_and(|module| module.is_native) && table.path.is_some();
        if name == CORE_MODULE || replaces_native || !is_plain(name) {
            let native = shipped::MODULES.iter().filter(|(_, module)| module.is_native);
            let native: Vec<String> = native.map(|(name, _)| format!("{name:?}")).collect();
            let message = format!(
                "a module cannot be named {name:?}. Use letters, digits, _ and -, and not {CORE_MODULE:?}, {}.",
                native.join(" or ")
            );
            return Err(Mistake::at(module, message));
        }
        if table.path.is_none() && shipped.is_none() {
            return Err(Mistake::at(
                module,
                format!("[plugins.{name}] needs a path to its .wasm file."),
            ));
        }
    }
    check_server_names(config)?;
    for (module, grant) in config.personas.values().flat_map(|persona| &persona.grants) {
        let credentials = grant.http.iter().flatten().filter_map(|http| http.credential.as_deref());
        let credentials = credentials.filter(|name| !config.credentials.contains_key(*name));
        let clusters = grant.clusters.iter().flatten().map(|(name, _)| name.as_str());
        let clusters =
            clusters.filter(|name| *name != EVERY_CLUSTER && !config.clusters.contains_key(*name));
        let mut missing = credentials
            .map(|name| ("credentials", name))
            .chain(clusters.map(|name| ("clusters", name)));
        if let Some((table, name)) = missing.next() {
            return Err(Mistake::at(
                module,
                format!("this grant names {name}, but there is no [{table}.{name}] table."),
            ));
        }
    }
    Ok(())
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

pub(crate) fn check_server_credentials(
    server: &Name,
    settings: &ServerSettings,
    exists: impl Fn(&str) -> bool,
) -> Result<(), Mistake> {
    let Some(name) = settings.credentials().into_iter().find(|name| !exists(name)) else {
        return Ok(());
    };
    let message = format!("this server names {name}, but there is no [credentials.{name}] table.");
    Err(Mistake::at(server, message))
}
