//! Stores which context is active: a workspace's own choice, or else `contexts/active.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolbay_sdk::Result;
use toolbay_sdk::data::{self, Part};

use crate::store::{Change, Library, now, read_json};

pub(crate) const ACTIVE: &str = "contexts/active.json";
const CHOICES_VERSION: u32 = 1;

/// What a workspace has chosen, by data folder. Null is the choice of no context.
#[derive(Serialize, Deserialize)]
pub(crate) struct Choices {
    version: u32,
    pub contexts: BTreeMap<PathBuf, Option<String>>,
}

pub(crate) fn global_choice(library: &Library) -> Result<Option<String>> {
    let active: Option<Value> = read_json(&library.root.join(ACTIVE))?;
    Ok(active.and_then(|active| active["context_id"].as_str().map(str::to_owned)))
}

pub(crate) fn choose_globally(
    library: &Library,
    change: &mut Change<'_>,
    id: Option<String>,
) -> Result<()> {
    let file = library.root.join(ACTIVE);
    let mut active: Map<String, Value> = read_json(&file).ok().flatten().unwrap_or_default();
    active.extend([("context_id".into(), id.into()), ("activatedAt".into(), now().into())]);
    change.write_json(&file, &active)
}

impl Choices {
    fn file() -> Result<PathBuf> {
        Ok(PathBuf::from(data::folder(Part::Workspace)?).join("active-context.json"))
    }

    pub fn read() -> Result<Self> {
        match read_json::<Self>(&Self::file()?)? {
            Some(choices) if choices.version > CHOICES_VERSION => {
                Err("This workspace's context was chosen by a newer toolbay. Upgrade this one."
                    .into())
            }
            choices => {
                Ok(choices.unwrap_or(Self { version: CHOICES_VERSION, contexts: BTreeMap::new() }))
            }
        }
    }

    pub fn set(library: &Library, choice: Option<Option<String>>) -> Result<()> {
        let (mut choices, file) = (Self::read()?, Self::file()?);
        choices.contexts.remove(&library.root);
        choices.contexts.extend(choice.map(|id| (library.root.clone(), id)));
        // It may be on another disk than the data folder, and so cannot be part of a change there.
        Ok(data::replace(&file, &serde_json::to_vec(&choices)?)?)
    }
}
