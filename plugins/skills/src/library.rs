//! The skills that there are: the user's files, and the shipped ones that no file replaces.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_sdk::data::{self, Entry, Part};
use toolbay_sdk::workflows::Workflow;
use toolbay_sdk::{Result, toolbox};

use crate::inputs;
use crate::skill::Skill;

const MAX_BYTES: u64 = 1 << 20;
const SHIPPED: [(&str, &str); 3] = [
    ("review_branch", include_str!("../shipped/review_branch.yaml")),
    ("triage_namespace", include_str!("../shipped/triage_namespace.yaml")),
    ("wrap_up", include_str!("../shipped/wrap_up.yaml")),
];

#[derive(Debug)]
enum Source {
    Shipped(&'static str),
    File(Entry),
    /// Both `NAME.yaml` and `NAME.yml`.
    Ambiguous,
}

struct Library {
    folder: String,
    sources: BTreeMap<String, Source>,
}

/// What is listed of a skill, or why it cannot run.
type Summaries = BTreeMap<String, std::result::Result<Summary, String>>;

#[derive(Serialize, Deserialize)]
struct Summary {
    description: String,
    inputs: Value,
    tools: Vec<String>,
}

impl Library {
    fn open() -> Result<Self> {
        let folder = data::folder(Part::Shared)?;
        let mut sources: BTreeMap<String, Source> =
            SHIPPED.iter().map(|(name, text)| (name.to_string(), Source::Shipped(text))).collect();
        for entry in data::scan(&folder)?.into_iter().filter(|entry| {
            !entry.is_folder && !entry.path.contains('/') && !entry.path.starts_with('.')
        }) {
            let Some((name, _)) = entry
                .path
                .rsplit_once('.')
                .filter(|(_, ending)| ["yaml", "yml"].contains(&ending.to_lowercase().as_str()))
            else {
                continue;
            };
            let is_taken = matches!(sources.get(name), Some(Source::File(_) | Source::Ambiguous));
            sources.insert(
                name.to_owned(),
                if is_taken { Source::Ambiguous } else { Source::File(entry) },
            );
        }
        Ok(Self { folder, sources })
    }

    fn parse(&self, name: &str, source: &Source) -> Result<Skill> {
        let (place, text) = match source {
            Source::Shipped(text) => return Skill::parse(name, text),
            Source::Ambiguous => {
                return Err(format!(
                    "{} has two files for the skill {name}. Remove one.",
                    self.folder
                )
                .into());
            }
            Source::File(Entry { path, size, .. }) => {
                let file = Path::new(&self.folder).join(path);
                let read = || {
                    fs::read_to_string(&file)
                        .map_err(|error| format!("it cannot be read as UTF-8 text: {error}"))
                };
                (
                    file.display().to_string(),
                    if *size > MAX_BYTES { Err("it is larger than 1 MiB".into()) } else { read() },
                )
            }
        };
        let skill = text.map_err(Into::into).and_then(|text| Skill::parse(name, &text));
        skill.map_err(|why| {
            format!("The skill {name} cannot run: {why}.\nNo step has run. Its file is {place}.")
                .into()
        })
    }

    /// They are wanted with every message, so they are kept for as long as no file changes.
    fn summaries(&self) -> Result<Summaries> {
        let stamp = format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.sources);
        let cache = PathBuf::from(data::folder(Part::Scratch)?).join("summaries-v1.json");
        let kept = fs::read(&cache)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<(String, Summaries)>(&bytes).ok());
        if let Some((_, summaries)) = kept.filter(|(kept, _)| *kept == stamp) {
            return Ok(summaries);
        }
        let summarize = |skill: Skill| Summary {
            inputs: inputs::schema(&skill.inputs),
            tools: skill.tools(),
            description: skill.description,
        };
        let summary = |(name, source): (&String, _)| {
            (name.clone(), self.parse(name, source).map(summarize).map_err(|why| why.to_string()))
        };
        let summaries: Summaries = self.sources.iter().map(summary).collect();
        let _ = data::replace(&cache, &serde_json::to_vec(&(stamp, &summaries))?);
        Ok(summaries)
    }
}

pub(crate) fn load(name: &str) -> Result<Skill> {
    let library = Library::open()?;
    let found = library
        .sources
        .get_key_value(name)
        .or_else(|| library.sources.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)));
    let (name, source) = found.ok_or_else(|| {
        format!(
            "There is no skill {name:.100}. skill_list shows them; the user's own are in {}.",
            library.folder
        )
    })?;
    library.parse(name, source)
}

pub(crate) fn list() -> Result<Value> {
    let library = Library::open()?;
    let (mut skills, mut unusable) = (Vec::new(), Vec::new());
    for (name, summary) in library.summaries()? {
        match summary {
            Ok(Summary { description, inputs, tools }) => {
                let refusal = tools.iter().find_map(|tool| toolbox::describe(tool).err());
                let mut skill = json!({ "name": name, "description": description, "inputs": inputs, "tools": tools, "available": refusal.is_none() });
                if let Some(refusal) = refusal {
                    skill["refusal"] = refusal.into();
                }
                skills.push(skill);
            }
            Err(why) => unusable.push(json!({ "name": name, "problem": why })),
        }
    }
    Ok(json!({ "skills": skills, "unusable": unusable, "folder": library.folder }))
}

pub(crate) fn workflows() -> Result<Vec<Workflow>> {
    let workflow = |(name, summary): (String, std::result::Result<Summary, _>)| {
        let Summary { description, inputs, tools } = summary.ok()?;
        Some(Workflow {
            name,
            description,
            input_schema: inputs.to_string(),
            tools,
            runner: "skill_run".into(),
        })
    };
    Ok(Library::open()?.summaries()?.into_iter().filter_map(workflow).collect())
}
