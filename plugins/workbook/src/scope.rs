//! What a listing or a search covers.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use toolbay_sdk::Result;

use crate::contexts::{self, Context};
use crate::store::{Document, Library, Workbook, name_of, trimmed_non_blank};

/// A context, or with none, everything.
pub(crate) struct Scope {
    context: Option<Context>,
    /// What is wrong with workbooks that it should cover.
    problems: Vec<String>,
}

impl Scope {
    /// The named context, or else the active one.
    pub fn of(library: &Library, context_id: Option<String>) -> Result<Self> {
        let context = match trimmed_non_blank(context_id) {
            Some(wanted) => contexts::find_unless_all(library, &wanted)?,
            None => contexts::find_active(library)?,
        };
        Ok(Self { context, problems: Vec::new() })
    }

    /// Its workbooks, or those of them that are named. An empty list names all.
    pub fn workbooks(
        &mut self,
        library: &Library,
        named: Option<Vec<String>>,
        include_archived: bool,
    ) -> Result<Vec<Workbook>> {
        let named = named
            .unwrap_or_default()
            .iter()
            .map(|wanted| library.find(wanted))
            .collect::<Result<Vec<_>>>()?;
        if !named.is_empty() {
            let mut ids = HashSet::new();
            return Ok(named
                .into_iter()
                .filter(|workbook| ids.insert(workbook.id.clone()) && self.admits(workbook))
                .collect());
        }
        let (mut workbooks, problems) =
            library.load(|folder: &Path| self.has_workbook(&name_of(folder)))?;
        workbooks.retain(|workbook| include_archived || !workbook.is_archived());
        self.problems.extend(problems);
        Ok(workbooks)
    }

    /// Whether it covers a workbook that was asked for by name. If not, the result says so.
    pub fn admits(&mut self, workbook: &Workbook) -> bool {
        let is_inside = self.has_workbook(&workbook.id);
        if !is_inside {
            self.problems.push(format!(
                "The workbook {} is outside the context. Give context_id \"all\" to see it.",
                workbook.name()
            ));
        }
        is_inside
    }

    pub fn folders<'a>(&self, workbook: &'a Workbook) -> Vec<&'a String> {
        workbook
            .folders()
            .filter(|name| self.has_workbook(&workbook.id) && self.has_folder(Some(name)))
            .collect()
    }

    /// In the order of their paths.
    pub fn documents<'a>(&self, workbook: &'a Workbook) -> Vec<&'a Document> {
        let is_inside = |document: &&Document| {
            self.has_workbook(&workbook.id) && self.has_folder(document.folder.as_ref())
        };
        let mut documents: Vec<&Document> = workbook.documents().filter(is_inside).collect();
        documents.sort_by(|a, b| a.path.cmp(&b.path));
        documents
    }

    /// Adds to a result which context has scoped it, and what it lacks.
    pub fn sign(self, mut result: Value, problems: Vec<String>) -> Value {
        const MOST: usize = 30;
        result["context"] = self.context.map(|context| context.name).into();
        let mut problems = [self.problems, problems].concat();
        if problems.len() > MOST {
            let more = problems.drain(MOST..).count();
            problems.push(format!("And {more} more."));
        }
        if !problems.is_empty() {
            result["problems"] = problems.into();
        }
        result
    }

    fn has_workbook(&self, id: &str) -> bool {
        self.context
            .as_ref()
            .is_none_or(|context| context.workbook_ids.iter().any(|other| other == id))
    }

    pub fn has_folder(&self, name: Option<&String>) -> bool {
        let folders = self
            .context
            .as_ref()
            .and_then(|context| context.folders.as_ref())
            .filter(|folders| !folders.is_empty());
        folders.is_none_or(|folders| {
            name.is_some_and(|name| {
                folders.iter().any(|other| other.to_lowercase() == name.to_lowercase())
            })
        })
    }
}
