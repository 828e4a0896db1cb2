//! Updating a plugin from the registry that it came from.

use std::io;

use anyhow::Context;
use toolbay_policy::{PermissionRequest, Places, Policy};

use super::add::{Add, Added};
use super::candidate::{Candidate, Operator};
use super::registry;

/// How an update ended.
pub enum Update {
    /// Its source holds the same component.
    Current,
    /// Its source names only a digest, so there is nothing to follow.
    NoTag,
    /// The user said no.
    Declined,
    /// The new version is in place.
    Done(Added),
}

/// Fetches a plugin's source again, shows what has changed, and asks. Of needs, only about new ones.
pub async fn update(
    module: &str,
    yes: bool,
    places: &Places,
    operator: &mut impl Operator,
) -> anyhow::Result<Update> {
    let policy = Policy::load(places).context("the configuration is invalid")?;
    let known = policy.plugin(module);
    let source = known.source.with_context(|| {
        format!("{module} is no plugin from a registry; `toolbay plugin list` shows those that are")
    })?;
    let Some(source) = registry::by_tag(&source)? else { return Ok(Update::NoTag) };
    let candidate = Candidate::fetch(&source, None, Some(module), &policy, places).await?;
    let add = Add { source, yes, ..Add::default() };
    let Candidate { plugin, previous, .. } = &candidate;
    if previous.as_ref().is_some_and(|previous| previous.digest == plugin.digest) {
        return Ok(Update::Current);
    }
    candidate.check_it_is_the_same_plugin()?;
    let settings = add.checked_settings(module, plugin, &policy)?;
    candidate.show(operator)?;
    if !yes && !operator.confirm(&format!("Update {module}?"))? {
        return Ok(Update::Declined);
    }
    let mut requests = PermissionRequest::all_of(&plugin.needs);
    let asked_before = previous.as_ref().map(|it| PermissionRequest::all_of(&it.needs));
    requests.retain(|request| asked_before.as_ref().is_none_or(|all| !all.contains(request)));
    // The user's file cannot add to a grant that a policy limits.
    let having = policy.personas().filter(|it| it.has_module(module) && it.limited_by().is_none());
    let answers = having.map(|persona| add.ask(module, persona, &requests, operator));
    let answers = answers.collect::<io::Result<_>>()?;
    add.save(&candidate, settings, answers, &policy, places).map(Update::Done)
}
