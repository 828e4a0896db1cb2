//! A plugin that is about to be added or updated.

use std::io;
use std::path::Path;

use anyhow::bail;
use toolbay_policy::{Places, Policy};
use toolbay_provider_components::Inspection;

use super::difference;
use super::inspect::{describe, inspect_added};
use super::source::{Source, is_listed};

/// The person who decides what a plugin is granted.
pub trait Operator {
    /// Shows the plugin, before any question about it.
    fn show(&mut self, plugin: &Inspection) -> anyhow::Result<()>;
    /// Shows how it differs from the version that it would replace.
    fn show_changes(&mut self, module: &str, changes: &[String]) -> anyhow::Result<()>;
    /// Asks a question, and returns whether the answer is yes.
    fn confirm(&mut self, question: &str) -> io::Result<bool>;
}

/// A plugin that has been fetched, verified and read.
pub(super) struct Candidate {
    pub module: String,
    pub source: Source,
    pub plugin: Inspection,
    /// What the module is now, if it is there and sound.
    pub previous: Option<Inspection>,
    /// Whether the module is pinned to these very bytes.
    is_pinned_version: bool,
}

impl Candidate {
    /// Nothing is compiled before its signatures are checked.
    pub async fn fetch(
        given: &str,
        signed_by: Option<&Path>,
        module: Option<&str>,
        policy: &Policy,
        places: &Places,
    ) -> anyhow::Result<Candidate> {
        if let Some(limit) = policy.sources().iter().find(|it| !is_listed(given, it)) {
            let allowed = limit.plugins.as_ref().filter(|entries| !entries.is_empty());
            let allowed = allowed.map_or("nowhere".into(), |entries| entries.join(", "));
            bail!("the policy {} lets plugins be added only from: {allowed}", limit.file.display());
        }
        let source = Source::fetch(given).await?;
        let mut added = policy.plugin_files().map(|(name, _)| name);
        let module = module.or_else(|| added.find(|it| source.is_origin_of(&policy.plugin(it))));
        let known = policy.plugin(module.unwrap_or_default());
        if let Some(file) = &known.policy {
            bail!(
                "that plugin is set by the policy {}; `toolbay plugin sync` fetches it",
                file.display()
            );
        }
        let of_policies = policy.sources().iter().filter_map(|it| it.signed_by.clone());
        let keys = match signed_by {
            Some(key) => of_policies.chain([key.to_owned()]).collect(),
            None => known.signed_by.clone(),
        };
        let plugin = describe(source.verified(&keys), &source, places).await?;
        let previous = inspect_added(&known, places).await.and_then(Result::ok);
        let is_pinned_version = known.digest.is_some_and(|pinned| plugin.digest.ends_with(&pinned));
        let module = module.unwrap_or(&plugin.name).into();
        Ok(Self { module, source, plugin, previous, is_pinned_version })
    }

    pub fn show(&self, operator: &mut impl Operator) -> anyhow::Result<()> {
        match self.previous.as_ref().filter(|previous| previous.digest != self.plugin.digest) {
            Some(old) => {
                operator.show_changes(&self.module, &difference::between(old, &self.plugin))
            }
            None => operator.show(&self.plugin),
        }
    }

    /// A tag can be moved to any plugin, which must not inherit grants and data unasked.
    pub fn check_it_is_the_same_plugin(&self) -> anyhow::Result<()> {
        let Self { module, source, plugin, previous, is_pinned_version } = self;
        let expected = previous.as_ref().map_or(module, |previous| &previous.name);
        if matches!(source, Source::File(_)) || *is_pinned_version || plugin.name == *expected {
            return Ok(());
        }
        let way = format!(
            "`toolbay plugin add {source} --name {module}` replaces that, with its grants and data"
        );
        match previous {
            Some(_) => {
                bail!("{source} now holds the plugin {}, and not {expected}; {way}", plugin.name)
            }
            None => bail!(
                "{source} holds the plugin {}, and the copy of {module} cannot be read to compare them. \
                 Run `toolbay plugin sync` first, or else {way}",
                plugin.name
            ),
        }
    }
}
