//! Telling clients what has changed. Each event comes from comparing a workbook with how it was
//! last seen, so that a change by another program is told just as one by a tool.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::host::{self, Audience, Event};

use crate::offers::{EVENTS, WORKBOOKS};
use crate::store::{Document, Library, Workbook, entries, is_withheld, name_of, now, read_json};

const SNAPSHOTS: &str = "snapshots-v1";
const RECENT: &str = "events-v1.json";
const KEPT_EVENTS: usize = 100;

/// A workbook as it was last seen.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    name: String,
    is_archived: bool,
    /// With their identities on disk.
    folders: BTreeMap<String, Option<u64>>,
    /// The folders that have ever been on disk.
    pub seen_folders: BTreeSet<String>,
    /// By docId.
    pub documents: BTreeMap<String, Document>,
}

/// An event, with the files that a persona must be able to see to hear of it.
#[derive(Serialize, Deserialize)]
struct EventWithFiles {
    event: Value,
    paths: Vec<PathBuf>,
}

/// One workbook, before and now.
struct Pair {
    id: String,
    folder: PathBuf,
    summary: Value,
    before: Option<Snapshot>,
    now: Option<Snapshot>,
}

impl Snapshot {
    pub fn read(library: &Library, id: &str) -> Option<Self> {
        read_json(&Self::file(library, id)).ok()?
    }

    fn file(library: &Library, id: &str) -> PathBuf {
        library.scratch.join(SNAPSHOTS).join(id)
    }

    fn of(workbook: &Workbook, before: Option<&Self>) -> Self {
        let unidentified = |document: &Document| {
            (document.doc_id.clone(), Document { identity: None, ..document.clone() })
        };
        let mut documents: BTreeMap<String, Document> =
            workbook.documents().map(unidentified).collect();
        // What this persona may not see is not gone.
        for (id, document) in before.iter().flat_map(|before| &before.documents) {
            if !documents.contains_key(id) && is_withheld(&workbook.folder.join(&document.path)) {
                documents.insert(id.clone(), document.clone());
            }
        }
        let seen = before
            .iter()
            .flat_map(|before| &before.seen_folders)
            .chain(workbook.folders_on_disk.keys());
        Self {
            name: workbook.name().into(),
            is_archived: workbook.is_archived(),
            folders: workbook
                .stored
                .folders
                .iter()
                .map(|name| (name.clone(), workbook.folders_on_disk.get(name).copied()))
                .collect(),
            seen_folders: seen.cloned().collect(),
            documents,
        }
    }
}

/// The first time, there is nothing to compare with, and nothing is told.
pub(crate) fn announce_all(library: &Library) -> Result<()> {
    let ids: Vec<String> = library.folders()?.iter().map(|folder| name_of(folder)).collect();
    let known = entries(&library.scratch.join(SNAPSHOTS))?;
    // One whose file is being written just now is not gone.
    let is_gone = |id: &String| {
        !ids.contains(id)
            && ["workbooks", "archive"].iter().all(|place| {
                !library.root.join(place).join(id).exists()
                    && !is_withheld(&library.root.join(place).join(id).join("_"))
            })
    };
    let gone: Vec<String> = known.iter().map(|file| name_of(file)).filter(is_gone).collect();
    compare(library, &library.load(|_| true)?.0.iter().collect::<Vec<_>>(), &gone)
}

/// Takes the first snapshots, if there are none, so that a change that follows is told.
pub(crate) fn prepare(library: &Library) -> Result<()> {
    if library.scratch.join(SNAPSHOTS).is_dir() { Ok(()) } else { announce_all(library) }
}

pub(crate) fn compare(library: &Library, workbooks: &[&Workbook], gone: &[String]) -> Result<()> {
    let is_first = !library.scratch.join(SNAPSHOTS).is_dir();
    fs::create_dir_all(library.scratch.join(SNAPSHOTS))?;
    let present = workbooks.iter().map(|workbook| {
        let before = Snapshot::read(library, &workbook.id);
        let summary = json!({ "id": workbook.id, "name": workbook.name(), "created": workbook.stored.fields.get("created"), "archived": workbook.is_archived() });
        Pair { id: workbook.id.clone(), folder: workbook.folder.clone(), summary, now: Some(Snapshot::of(workbook, before.as_ref())), before }
    });
    let absent = gone.iter().map(|id| Pair {
        id: id.clone(),
        folder: library.root.join("workbooks").join(id),
        summary: Value::Null,
        before: Snapshot::read(library, id),
        now: None,
    });
    let changed: Vec<Pair> = present.chain(absent).filter(|pair| pair.before != pair.now).collect();

    if !is_first && !changed.is_empty() {
        let told = changed.iter().flat_map(|pair| pair.events(&changed)).collect();
        tell(library, told)?;
    }
    for Pair { id, now, .. } in &changed {
        match now {
            Some(now) => fs::write(Snapshot::file(library, id), serde_json::to_vec(now)?)?,
            None => fs::remove_file(Snapshot::file(library, id))?,
        }
    }
    Ok(())
}

/// The latest events that this persona may hear of, the oldest first.
pub(crate) fn recent(library: &Library) -> Value {
    stored(library)
        .into_iter()
        .filter(|told| !told.paths.iter().any(|path| is_withheld(path)))
        .map(|told| told.event)
        .collect()
}

fn stored(library: &Library) -> Vec<EventWithFiles> {
    read_json(&library.scratch.join(RECENT)).ok().flatten().unwrap_or_default()
}

fn tell(library: &Library, new: Vec<EventWithFiles>) -> Result<()> {
    let emit = |EventWithFiles { event, paths }: EventWithFiles| {
        let workbooks = ["workbookId", "oldWorkbookId"]
            .iter()
            .filter_map(|key| event[key].as_str())
            .map(|id| format!("{WORKBOOKS}/{id}"));
        host::emit(&Event {
            audience: Audience::SharedData,
            resources: [WORKBOOKS, EVENTS]
                .map(str::to_owned)
                .into_iter()
                .chain(workbooks)
                .collect(),
            resource_list_changed: event["event"]
                .as_str()
                .is_some_and(|kind| kind.starts_with("workbook:")),
            paths: paths.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            details: event.to_string(),
        });
    };
    // Stored first: a client that hears of an event may read that resource at once.
    let old = stored(library);
    let all: Vec<&EventWithFiles> = old.iter().chain(&new).collect();
    fs::write(
        library.scratch.join(RECENT),
        serde_json::to_vec(&all[all.len().saturating_sub(KEPT_EVENTS)..])?,
    )?;
    new.into_iter().for_each(emit);
    Ok(())
}

impl Pair {
    fn event(&self, kind: &str, details: Value, paths: &[&Path]) -> EventWithFiles {
        let name = self.now.as_ref().or(self.before.as_ref()).map(|snapshot| &snapshot.name);
        let mut event =
            json!({ "event": kind, "time": now(), "workbookId": self.id, "workbookName": name });
        for (key, value) in details.as_object().into_iter().flatten() {
            event[key] = value.clone();
        }
        EventWithFiles {
            event,
            paths: paths
                .iter()
                .map(|path| self.folder.join(path))
                .chain([self.folder.join("workbook.json")])
                .collect(),
        }
    }

    fn events(&self, all: &[Self]) -> Vec<EventWithFiles> {
        let Some(now) = &self.now else {
            return vec![self.event("workbook:deleted", json!({}), &[])];
        };
        let nothing = Snapshot {
            name: now.name.clone(),
            is_archived: now.is_archived,
            ..Snapshot::default()
        };
        let before = self.before.as_ref().unwrap_or(&nothing);
        let of_workbook = [
            (self.before.is_none(), "workbook:created", json!({ "metadata": self.summary })),
            (
                before.name != now.name,
                "workbook:renamed",
                json!({ "oldName": before.name, "newName": now.name }),
            ),
            (
                before.is_archived != now.is_archived,
                "workbook:archived",
                json!({ "archived": now.is_archived }),
            ),
        ];
        let mut events: Vec<EventWithFiles> = of_workbook
            .into_iter()
            .filter(|(has_happened, ..)| *has_happened)
            .map(|(_, kind, details)| self.event(kind, details, &[]))
            .collect();

        let inside = |name: &str| Path::new("documents").join(name).join("_");
        let mut gone: Vec<_> =
            before.folders.iter().filter(|(name, _)| !now.folders.contains_key(*name)).collect();
        let mut renamed = BTreeMap::new();
        for (name, identity) in
            now.folders.iter().filter(|(name, _)| !before.folders.contains_key(*name))
        {
            events.push(
                match gone.extract_if(.., |(_, old)| identity.is_some() && *old == identity).next()
                {
                    Some((old, _)) => {
                        renamed.insert(old, name);
                        self.event(
                            "folder:renamed",
                            json!({ "oldName": old, "newName": name }),
                            &[&inside(old), &inside(name)],
                        )
                    }
                    None => self.event(
                        "folder:created",
                        json!({ "folderName": name }),
                        &[&inside(name)],
                    ),
                },
            );
        }
        events.extend(
            now.documents.values().filter_map(|file| self.file_event(file, before, &renamed, all)),
        );
        for file in
            before.documents.values().filter(|file| !now.documents.contains_key(&file.doc_id))
        {
            if !all.iter().any(|other| other.has_gained(&file.doc_id))
                && !now
                    .documents
                    .values()
                    .any(|new| new.path == file.path && !before.documents.contains_key(&new.doc_id))
            {
                events.push(self.event(
                    "file:deleted",
                    json!({ "path": file.path, "file": file }),
                    &[file.path.as_ref()],
                ));
            }
        }
        events.extend(gone.into_iter().map(|(name, _)| {
            self.event("folder:deleted", json!({ "folderName": name }), &[&inside(name)])
        }));
        events
    }

    fn file_event(
        &self,
        file: &Document,
        before: &Snapshot,
        renamed: &BTreeMap<&String, &String>,
        all: &[Self],
    ) -> Option<EventWithFiles> {
        let own = before.documents.get(&file.doc_id).map(|old| (self, old));
        let Some((origin, old)) =
            own.or_else(|| all.iter().find_map(|other| Some((other, other.lost(&file.doc_id)?))))
        else {
            return Some(self.event(
                "file:added",
                json!({ "path": file.path, "file": file }),
                &[file.path.as_ref()],
            ));
        };
        let stays = origin.id == self.id
            && old.folder.as_ref().map(|old| *renamed.get(old).unwrap_or(&old))
                == file.folder.as_ref();
        let kind = match () {
            () if !stays => "file:moved",
            () if old.filename != file.filename => "file:renamed",
            () if (old.size, &old.modified_at) != (file.size, &file.modified_at) => "file:modified",
            () => return None,
        };
        let details = json!({ "oldWorkbookId": origin.id, "oldPath": old.path, "newPath": file.path, "path": file.path, "file": file });
        Some(self.event(kind, details, &[file.path.as_ref(), &origin.folder.join(&old.path)]))
    }

    fn has_gained(&self, id: &str) -> bool {
        let has = |snapshot: &Option<Snapshot>| {
            snapshot.as_ref().is_some_and(|snapshot| snapshot.documents.contains_key(id))
        };
        has(&self.now) && !has(&self.before)
    }

    fn lost(&self, id: &str) -> Option<&Document> {
        self.before
            .as_ref()?
            .documents
            .get(id)
            .filter(|_| self.now.as_ref().is_none_or(|now| !now.documents.contains_key(id)))
    }
}
