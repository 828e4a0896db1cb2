//! One file's plugins and servers, and where it lets later ones come from.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::Merge;
use crate::config::{
    Mistake, Name, PluginSettings, PluginTable, ServerTable, Sources, SourcesTable, tool_prefix,
};
use crate::layers::{Layer, Level};
use crate::narrowing::RejectedKeys;
use crate::references::no_such_table;
use crate::{served_module, shipped};

const NOT_A_SOURCE: &str = "does not list its origin under [sources]";
const NAME_TAKEN: &str = "has a module of that name";

impl Merge<'_> {
    pub(super) fn add_plugins(
        &mut self,
        layer: &Layer,
        tables: IndexMap<Name, PluginTable>,
    ) -> Result<(), Mistake> {
        let locate = |path: &Path| layer.locate(path);
        for (module, table) in tables {
            let name = module.get_ref();
            if let Some(policy) = self.policy_with_plugin(name) {
                let plugin = self.policy.plugins.entry(name.clone());
                let plugin = plugin.or_insert_with(|| PluginSettings::default_for(name));
                let mut rejected = RejectedKeys::default();
                plugin.narrow(table, locate, &mut rejected)?;
                self.overrule_keys(layer, &format!("plugins.{name}"), &policy, rejected);
                continue;
            }
            let what = format!("[plugins.{name}]");
            if let Some(policy) = self.policy_with_server_like(name) {
                self.overrule(layer, &what, &policy, NAME_TAKEN);
                continue;
            }
            if !table.has_component() && !shipped::MODULES.contains_key(name) {
                let message =
                    format!("{what} needs a path to its .wasm file, or a source and a digest.");
                return Err(Mistake::at(&module, message));
            }
            let mut plugin = table.resolve(name, self.places, locate)?;
            plugin.policy = (layer.level != Level::User).then(|| layer.file.clone());
            match self.policy_against(|sources| self.is_listed(&plugin, sources)) {
                Some(policy) => self.overrule(layer, &what, &policy, NOT_A_SOURCE),
                None => _ = self.policy.plugins.insert(name.clone(), plugin),
            }
        }
        Ok(())
    }

    pub(super) fn add_servers(
        &mut self,
        layer: &Layer,
        tables: IndexMap<Name, ServerTable>,
    ) -> Result<(), Mistake> {
        for (module, table) in tables {
            let (name, what) = (module.get_ref(), format!("[servers.{module}]"));
            let mut plugins = self.policy.plugins.iter();
            let plugin = plugins.find(|(other, _)| tool_prefix(other) == tool_prefix(name));
            let of_plugin = plugin.and_then(|(_, plugin)| plugin.policy.clone());
            if let Some(policy) = self.policy_with_server_like(name).or(of_plugin) {
                self.overrule(layer, &what, &policy, NAME_TAKEN);
                continue;
            }
            let server = table.resolve(&module, |path| layer.locate(path))?;
            if let Some(policy) = self.policy_against(|it| it.allow_server(&server.endpoint)) {
                self.overrule(layer, &what, &policy, NOT_A_SOURCE);
                continue;
            }
            if layer.level != Level::User {
                self.policy.server_policies.insert(name.clone(), layer.file.clone());
            }
            let mut named = server.credentials().into_iter().map(|name| ("credentials", name));
            match named.find(|table| self.lacks(*table)) {
                None => _ = self.policy.servers.insert(name.clone(), server.clone().into()),
                Some(table) if layer.level == Level::User => {
                    return Err(no_such_table(&module, "server", table));
                }
                Some(table) => self.ask_user_for(layer, &format!("The server {name}"), table),
            }
        }
        Ok(())
    }

    pub(super) fn add_sources(&mut self, layer: &Layer, table: SourcesTable) {
        let mut sources = table.resolve(&layer.file, |path| layer.locate(path));
        if layer.level == Level::User
            && (sources.plugins.take().is_some() | sources.servers.take().is_some())
        {
            self.warn("The lists under [sources] count only in a policy.".into());
        }
        if sources.plugins.is_some() || sources.servers.is_some() || sources.signed_by.is_some() {
            self.policy.sources.push(sources);
        }
    }

    /// A policy may leave a credential or a cluster to each user, who may not have it yet.
    pub(super) fn ask_user_for(&mut self, layer: &Layer, what: &str, (kind, name): (&str, &str)) {
        self.warn(format!(
            "{what} of the policy {} needs a [{kind}.{name}] table. Add one to {}.",
            layer.file.display(),
            self.policy.file.display()
        ));
    }

    /// A policy has decided on a shipped plugin too, if it gives that to a persona.
    fn policy_with_plugin(&self, name: &str) -> Option<PathBuf> {
        let own = self.policy.plugins.get(name).and_then(|plugin| plugin.policy.clone());
        let module = served_module(name).unwrap_or(name);
        let mut limits = self.policy.personas().flat_map(|persona| &persona.limits);
        let limit = limits.find(|limit| limit.persona.has_module(module));
        own.or(limit.filter(|_| shipped::MODULES.contains_key(name)).map(|it| it.file.clone()))
    }

    fn policy_with_server_like(&self, name: &str) -> Option<PathBuf> {
        let mut servers = self.policy.server_policies.iter();
        let server = servers.find(|(other, _)| tool_prefix(other) == tool_prefix(name));
        server.map(|(_, policy)| policy.clone())
    }

    fn policy_against(&self, allows: impl Fn(&Sources) -> bool) -> Option<PathBuf> {
        self.policy.sources.iter().find(|it| !allows(it)).map(|sources| sources.file.clone())
    }

    /// A `source` says where a component is from only if it is the copy that was fetched.
    fn is_listed(&self, plugin: &PluginSettings, sources: &Sources) -> bool {
        match (&plugin.path, &plugin.source) {
            (None, _) => true,
            (Some(file), Some(reference)) if file.starts_with(self.places.plugin_store()) => {
                sources.allow_reference(reference)
            }
            (Some(file), _) => sources.allow_file(file),
        }
    }
}
