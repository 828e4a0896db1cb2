//! Bringing a workbook's entries in line with the files that are really there.

use std::collections::{BTreeMap, HashSet};

use toolbay_sdk::Result;
use toolbay_sdk::data::{self, Entry};
use uuid::Uuid;

use super::names::{canonical, is_litter};
use super::{Document, Library, Workbook, is_withheld, time_of};
use crate::events::Snapshot;

impl Document {
    fn found_as(&mut self, file: &Entry) {
        self.place(&format!("documents/{}", file.path));
        (self.size, self.modified_at, self.identity) =
            (Some(file.size), Some(time_of(file.modified_ms)), Some(file.identity));
    }
}

impl Workbook {
    /// Whether it has learned something that the file does not say yet. Sizes and times alone do not count.
    pub(super) fn reconcile(&mut self, library: &Library) -> Result<bool> {
        let mut entries = data::scan(&self.folder.join("documents").to_string_lossy())?;
        entries.retain(|entry| !entry.path.split('/').any(is_litter));
        let (folders, files): (Vec<Entry>, Vec<Entry>) =
            entries.into_iter().partition(|entry| entry.is_folder);
        self.folders_on_disk = folders
            .into_iter()
            .filter(|folder| !folder.path.contains('/'))
            .map(|folder| (folder.path, folder.identity))
            .collect();
        let mut unclaimed: BTreeMap<String, Entry> =
            files.into_iter().map(|file| (format!("documents/{}", file.path), file)).collect();
        let has_merged = self.merge_entries();
        for document in &mut self.stored.documents {
            let written =
                if document.path.is_empty() { &document.filename } else { &document.path };
            if let Some(file) =
                unclaimed.remove(written).or_else(|| unclaimed.remove(&canonical(written)))
            {
                document.found_as(&file);
            }
        }

        let has_new_files = !unclaimed.is_empty();
        let lacks_a_folder =
            self.stored.folders.iter().any(|name| !self.folders_on_disk.contains_key(name));
        let before =
            (has_new_files || lacks_a_folder).then(|| Snapshot::read(library, &self.id)).flatten();
        self.follow_moves(&mut unclaimed, before.as_ref());
        for file in unclaimed.into_values() {
            let mut document =
                Document { added_at: Some(time_of(file.modified_ms)), ..Document::default() };
            document.found_as(&file);
            self.stored.documents.push(document);
        }
        let count = self.stored.documents.len();
        self.forget_passing_files();
        let has_other_entries = has_merged || has_new_files || self.stored.documents.len() < count;
        Ok(has_other_entries | self.give_ids() | self.reconcile_folders(before.as_ref()))
    }

    /// The desktop app copies a file first and enters it afterwards. If it was found in between,
    /// the entry that was made for it gives way.
    fn merge_entries(&mut self) -> bool {
        let is_ours = |document: &Document| {
            Uuid::try_parse(&document.doc_id).is_ok_and(|id| id.get_version_num() == 5)
        };
        let count = self.stored.documents.len();
        let theirs: HashSet<String> = self
            .stored
            .documents
            .iter()
            .filter(|document| !is_ours(document))
            .map(|document| canonical(&document.path))
            .collect();
        self.stored
            .documents
            .retain(|document| !is_ours(document) || !theirs.contains(&document.path));
        self.stored.documents.len() < count
    }

    /// A file that was dropped in, and has gone again unchanged, leaves no entry. If it came back, it
    /// would get the same docId anyway.
    fn forget_passing_files(&mut self) {
        self.stored.documents.retain(|document| {
            document.identity.is_some()
                || document.modified_at != document.added_at
                || document.doc_id != derived_id(&self.id, document, "")
                || is_withheld(&self.folder.join(&document.path))
        });
    }

    /// A file that another program has moved or renamed keeps its entry.
    fn follow_moves(&mut self, unclaimed: &mut BTreeMap<String, Entry>, before: Option<&Snapshot>) {
        for document in
            self.stored.documents.iter_mut().filter(|document| document.identity.is_none())
        {
            let last = before
                .and_then(|before| before.documents.get(&document.doc_id))
                .unwrap_or(&*document);
            let is_same = |file: &&Entry| {
                Some(file.size) == last.size && Some(time_of(file.modified_ms)) == last.modified_at
            };
            // Files that were copied in together can agree in size and time.
            let best = unclaimed
                .values()
                .filter(is_same)
                .max_by_key(|file| file.path.rsplit('/').next() == Some(&last.filename));
            let moved = best
                .filter(|_| !is_withheld(&self.folder.join(canonical(&document.path))))
                .map(|file| format!("documents/{}", file.path));
            if let Some(file) = moved.and_then(|path| unclaimed.remove(&path)) {
                document.found_as(&file);
            }
        }
    }

    /// They follow from the entry, so that a persona that may not write sees those that will be stored.
    fn give_ids(&mut self) -> bool {
        let (mut taken, mut has_given) = (HashSet::new(), false);
        for document in &mut self.stored.documents {
            while document.doc_id.is_empty() || !taken.insert(document.doc_id.clone()) {
                (document.doc_id, has_given) =
                    (derived_id(&self.id, document, &document.doc_id), true);
            }
        }
        has_given
    }

    /// A listed folder that has never been on disk is just empty, as after a copy through git.
    fn reconcile_folders(&mut self, before: Option<&Snapshot>) -> bool {
        let was_removed = |name: &String| {
            !self.folders_on_disk.contains_key(name)
                && before.is_some_and(|before| before.seen_folders.contains(name))
                && !is_withheld(&self.folder_path(name).join("_"))
        };
        let kept = self.stored.folders.iter().filter(|name| !was_removed(name));
        let folders: Vec<String> = kept
            .chain(self.folders_on_disk.keys().filter(|name| !self.stored.folders.contains(name)))
            .cloned()
            .collect();
        std::mem::replace(&mut self.stored.folders, folders) != self.stored.folders
    }
}

/// `taken` is an id that it cannot have.
fn derived_id(workbook: &str, document: &Document, taken: &str) -> String {
    let seed =
        format!("{workbook}\n{}\n{:?}\n{taken}", canonical(&document.path), document.added_at);
    Uuid::new_v5(&Uuid::NAMESPACE_URL, seed.as_bytes()).to_string()
}
