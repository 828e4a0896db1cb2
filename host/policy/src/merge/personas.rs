//! One file's personas, and which of them is the default.

use indexmap::{IndexMap, IndexSet};

use super::Merge;
use crate::config::{Mistake, Name, PersonaTable};
use crate::entries::{Defaults, PersonaKeys};
use crate::layers::{Layer, Level};
use crate::narrowing::RejectedKeys;
use crate::references::{named_by, no_such_table};
use crate::{CORE_MODULE, Persona, suggestion};

impl Merge<'_> {
    /// Returns the personas that the file has a table for.
    pub(super) fn add_personas(
        &mut self,
        layer: &Layer,
        tables: IndexMap<Name, PersonaTable>,
    ) -> Result<IndexSet<String>, Mistake> {
        let mut names = IndexSet::new();
        for (name, mut table) in tables {
            let name = name.into_inner();
            self.check_modules(&name, &table);
            let base = self.policy.personas.get(&name).map(|persona| Persona::clone(persona));
            let base = base.unwrap_or_else(|| Persona::bare(&name));
            let persona = match base.limited_by().map(ToOwned::to_owned) {
                None => {
                    self.check_grants(layer, &mut table)?;
                    base.changed_by(table)?
                }
                Some(policy) => {
                    let mut rejected = RejectedKeys::default();
                    let persona = base.narrowed_by(table, &mut rejected)?;
                    self.overrule_keys(layer, &format!("personas.{name}"), &policy, rejected);
                    persona
                }
            };
            self.policy.personas.insert(name.clone(), persona.into());
            names.insert(name);
        }
        Ok(names)
    }

    /// Returns the personas that the file lets a workspace have.
    pub(super) fn add_defaults(
        &mut self,
        layer: &Layer,
        persona: Option<Name>,
        switch_to: Option<Vec<Name>>,
    ) -> Result<Vec<String>, Mistake> {
        let mut keys = self.persona_keys(persona, switch_to)?;
        let before = self.policy.defaults[layer.level as usize].clone();
        if let Some(policy) = before.set_by.as_ref().filter(|_| keys.are_set()) {
            let mut rejected = RejectedKeys::default();
            keys.narrow_to(&before.choice(), "default_persona", &mut rejected);
            self.overrule_keys(layer, "", policy, rejected);
        }
        if !keys.are_set() {
            return Ok(Vec::new());
        }
        let named = self.named_in(layer, &keys);
        self.policy.defaults[layer.level as usize..].fill(Defaults {
            persona: keys.persona.unwrap_or(before.persona),
            switch_to: keys.switch_to,
            set_by: Some(layer.file.clone()),
        });
        Ok(named)
    }

    /// Checks that the keys name personas that exist.
    pub(super) fn persona_keys(
        &self,
        persona: Option<Name>,
        switch_to: Option<Vec<Name>>,
    ) -> Result<PersonaKeys, Mistake> {
        let personas = &self.policy.personas;
        let known = |name: Name| {
            if personas.contains_key(name.get_ref()) {
                return Ok(name.into_inner());
            }
            let typed = name.get_ref();
            let hint = suggestion(typed, personas.keys().map(String::as_str));
            let message =
                format!("there is no persona {typed}.{hint} [personas.{typed}] would define it.");
            Err(Mistake::at(&name, message))
        };
        Ok(PersonaKeys {
            persona: persona.map(known).transpose()?,
            switch_to: switch_to.map(|names| names.into_iter().map(known).collect()).transpose()?,
        })
    }

    /// The personas that the keys allow. With only `switch_to`, that includes the default.
    pub(super) fn named_in(&self, layer: &Layer, keys: &PersonaKeys) -> Vec<String> {
        let default = &self.policy.defaults[layer.level as usize].persona;
        let start = keys.are_set().then(|| keys.persona.as_ref().unwrap_or(default));
        start.into_iter().chain(keys.switch_to.iter().flatten()).cloned().collect()
    }

    fn check_modules(&mut self, persona: &str, table: &PersonaTable) {
        let named = table.modules.iter().flatten().chain(&table.add_modules);
        let named =
            named.chain(&table.remove_modules).chain(table.grants.keys().map(Name::get_ref));
        for module in named {
            if module != CORE_MODULE && !self.modules.contains(module) {
                let hint = suggestion(module, self.modules.iter().map(String::as_str));
                self.warn(format!(
                    "The persona {persona} names the module {module}, which has no [plugins.{module}] table, and is no server.{hint}"
                ));
            }
        }
        for (module, grant) in &table.grants {
            let has_terms = grant.http.iter().flatten().any(|entry| entry.has_terms);
            if has_terms && self.policy.servers.contains_key(module.get_ref()) {
                self.warn(format!(
                    "Only the hosts count in the http grant of the persona {persona} to the server {module}. \
                     toolbay cannot read a server's requests, so it limits no method and adds no credential."
                ));
            }
        }
    }

    /// Checks that the tables exist which the grants name. A policy's host waits for its table.
    fn check_grants(&mut self, layer: &Layer, table: &mut PersonaTable) -> Result<(), Mistake> {
        for (module, grant) in &mut table.grants {
            for missing in Vec::from_iter(named_by(grant).filter(|table| self.lacks(*table))) {
                if layer.level == Level::User {
                    return Err(no_such_table(module, "grant", missing));
                }
                self.ask_user_for(layer, &format!("A grant to {module}"), missing);
            }
            if let Some(hosts) = &mut grant.http {
                let exists = |name: &String| self.policy.credentials.contains_key(name);
                hosts.retain(|host| host.credential.as_ref().is_none_or(exists));
            }
        }
        Ok(())
    }
}
