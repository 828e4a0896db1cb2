//! Which personas get a plugin or a server that is added.

use anyhow::ensure;
use toolbay_policy::{Policy, suggestion};

/// The personas that were named, if they all exist, or else `usual`.
pub(crate) fn chosen_personas(
    named: &[String],
    usual: &str,
    policy: &Policy,
) -> anyhow::Result<Vec<String>> {
    let known = || policy.personas().map(|persona| persona.name.as_str());
    for name in named {
        ensure!(
            known().any(|known| known == name),
            "there is no persona {name}.{}",
            suggestion(name, known())
        );
    }
    Ok(if named.is_empty() { vec![usual.into()] } else { named.to_vec() })
}
