//! The skills that there are: the user's files, and the shipped ones that no file replaces.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolbay_sdk::data::{self, Entry, Part};
use toolbay_sdk::workflows::Workflow;
use toolbay_sdk::{Result, host};

use crate::python::{self, Findings};
use crate::readiness::{Readiness, Summary};
use crate::settings::Settings;
use crate::skill::Skill;

const MAX_BYTES: u64 = 1 << 20;
const TOO_LARGE: &str = "it is larger than 1 MiB";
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
        let text = match source {
            Source::Shipped(text) => return Skill::parse(name, text),
            Source::Ambiguous => {
                let folder = &self.folder;
                return Err(
                    format!("{folder} has two files for the skill {name}. Remove one.").into()
                );
            }
            Source::File(Entry { size, .. }) if *size > MAX_BYTES => Err(TOO_LARGE.into()),
            Source::File(Entry { path, .. }) => {
                fs::read_to_string(Path::new(&self.folder).join(path))
                    .map_err(|error| format!("it cannot be read as UTF-8 text: {error}"))
            }
        };
        let skill = text.map_err(Into::into).and_then(|text| Skill::parse(name, &text));
        skill.map_err(|why| self.explain(name, source, &why.to_string()).into())
    }

    /// `why` completes a sentence about the file.
    fn explain(&self, name: &str, source: &Source, why: &str) -> String {
        let place = match source {
            Source::File(Entry { path, .. }) => format!(" Its file is {}/{path}.", self.folder),
            Source::Shipped(_) | Source::Ambiguous => String::new(),
        };
        format!("The skill {name} cannot run: {why}.\nNo step has run.{place}")
    }

    /// They are wanted with every message, so they are kept for as long as no file changes.
    fn summaries(&self) -> Result<Summaries> {
        let summary = |(name, source): (&String, _)| {
            let summary = self.parse(name, source).map(|skill| Summary::of(&skill));
            (name.clone(), summary.map_err(|why| why.to_string()))
        };
        cached("summaries-v2.json", &self.sources, || {
            Ok(self.sources.iter().map(summary).collect())
        })
    }

    /// Checking takes some milliseconds for each step, so its result is kept too.
    fn findings(&self, name: &str, source: &Source) -> Result<Findings> {
        let check = || python::check(&self.parse(name, source)?);
        cached(&format!("findings-v1/{name}.json"), source, check)
    }
}

/// What a file in the scratch folder holds, if it was made from the same `inputs`.
fn cached<T: Serialize + DeserializeOwned>(
    file: &str,
    inputs: impl Debug,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let stamp = format!("{} {inputs:?}", env!("CARGO_PKG_VERSION"));
    let file = PathBuf::from(data::folder(Part::Scratch)?).join(file);
    let kept = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    if let Some((_, value)) = kept.filter(|(kept, _): &(String, T)| *kept == stamp) {
        return Ok(value);
    }
    let value = make()?;
    let _ = data::replace(&file, &serde_json::to_vec(&(stamp, &value))?);
    Ok(value)
}

/// A skill whose syntax is sound, and that has an interpreter if it needs one.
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
    let skill = library.parse(name, source)?;
    if skill.has_python() {
        let installed = toolbay_sdk::python::check_installed().map_err(Into::into);
        let findings = installed.and_then(|()| library.findings(name, source));
        let findings = findings.map_err(|why| format!("The skill {name} did not start. {why}"))?;
        if let Some(why) = findings.syntax_error {
            return Err(library.explain(name, source, &why).into());
        }
    }
    Ok(skill)
}

pub(crate) fn list() -> Result<Value> {
    let (library, settings) = (Library::open()?, host::settings()?);
    let (mut skills, mut unusable) = (Vec::new(), Vec::new());
    for ((name, summary), source) in library.summaries()?.into_iter().zip(library.sources.values())
    {
        let check_python = || library.findings(&name, source);
        let problem = match summary.map(|summary| summary.assess(&name, &settings, check_python)) {
            Ok(readiness) => match readiness? {
                Readiness::Listed(entry) => {
                    skills.push(entry);
                    continue;
                }
                Readiness::Unusable(why) => library.explain(&name, source, &why),
            },
            Err(problem) => problem,
        };
        unusable.push(json!({ "name": name, "problem": problem }));
    }
    Ok(json!({ "skills": skills, "unusable": unusable, "folder": library.folder }))
}

/// The entry that `list` would have for a file with this text.
pub(crate) fn check(name: &str, text: &str) -> Result<Value> {
    let is_too_large = text.len() as u64 > MAX_BYTES;
    let readiness =
        match if is_too_large { Err(TOO_LARGE.into()) } else { Skill::parse(name, text) } {
            Ok(skill) => {
                Summary::of(&skill).assess(name, &host::settings()?, || python::check(&skill))?
            }
            Err(why) => Readiness::Unusable(why.to_string()),
        };
    Ok(match readiness {
        Readiness::Listed(entry) => entry,
        Readiness::Unusable(why) => {
            json!({ "name": name, "available": false, "problem": format!("It cannot run: {why}.") })
        }
    })
}

pub(crate) fn workflows() -> Result<Vec<Workflow>> {
    let settings: Settings = host::settings()?;
    let workflow = |(name, summary): (String, std::result::Result<Summary, _>)| {
        let summary = summary.ok()?;
        Some(Workflow {
            name,
            tools: summary.tools(&settings),
            input_schema: summary.inputs.to_string(),
            description: summary.description,
            runner: "skill_run".into(),
        })
    };
    Ok(Library::open()?.summaries()?.into_iter().filter_map(workflow).collect())
}
