//! Saying how complete an index is.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::walk::MAX_FILES;
use super::{Index, State};
use crate::embed::{Model, ModelError, Progress};
use crate::ignore_rules::MAX_RULE_BYTES;
use crate::notes::note_each;

/// How complete an index is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status {
    /// Every file is indexed as it is now.
    pub complete: bool,
    /// It is catching up with the folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub busy: bool,
    /// It cannot be built, and the notes say why.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The files in the index.
    pub files: usize,
    /// The files that wait to be read.
    pub files_pending: usize,
    /// The chunks in the index.
    pub chunks: usize,
    /// Those that have a vector.
    pub embedded: usize,
    /// Those that will get one.
    pub embeddings_pending: usize,
    /// The commits that count for the ranking.
    #[serde(default)]
    pub commits: usize,
    /// More of them are still to be read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub commits_pending: bool,
    /// How many files have been read since the index was opened.
    pub files_read: usize,
    /// What limits the results, and what to do about it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Index {
    pub(super) fn status_with(
        &self,
        model: &Result<Option<Arc<Model>>, ModelError>,
        busy: bool,
    ) -> Status {
        let state = self.0.state.lock();
        let view = state.view.clone();
        let (complete, files_pending, files_read) =
            (!busy && !state.is_cut_off, state.unread, state.files_read);
        let (failed, recent_app) = (state.failure.is_some(), state.recent_apps.first().cloned());
        let is_paused = !state.is_awaited && self.0.engine.is_paused();
        let mut notes = Vec::from_iter(state.failure.clone());
        if complete && view.files.is_empty() {
            notes.push("No file is indexed: the folder has no text, or ignore rules or the persona leave it all out.".into());
        }
        if busy {
            notes.push(format!("Indexing is under way, with {files_pending} files to go. Search again for fuller results."));
        }
        if state.is_cut_off {
            notes.push(format!("Only {MAX_FILES} files are indexed. Open a smaller folder, or set ignore for this workspace."));
        }
        if let Some(why) = &state.unwatched {
            notes.push(format!("Each search first looks for changes, which is slower, because the workspace is not watched: {why}."));
        }
        // Under other rules, the folder may be one that the persona must not hear of.
        if let Some(folder) = state.with_too_many_rules.as_ref().filter(|_| state.is_listed) {
            notes.push(format!(
                "The .gitignore or .capsule.json in ./{folder} is passed over, because the rules for \
                 one folder may have {} KiB in all. Shorten them.",
                MAX_RULE_BYTES >> 10
            ));
        }
        notes.extend(state.on_hidden_clones.clone().filter(|_| state.is_listed));
        notes.extend(flaw_notes(&state));
        drop(state);
        let (commits, commits_pending) = self.0.history.progress();

        let cap = self.0.engine.settings().max_embedded_chunks;
        let Progress { embedded, pending: embeddings_pending } = match model {
            Ok(Some(model)) => {
                Progress::of(&view, &view.vectors(model), cap, recent_app.as_deref())
            }
            Ok(None) => Progress { pending: view.chunk_count.min(cap), ..Progress::default() },
            Err(_) => Progress::default(),
        };
        match model {
            Err(why) => notes.push(format!("Results match words only, not meaning: {why}")),
            Ok(_) if embeddings_pending > 0 && is_paused => notes.push(
                "Embedding is paused on battery. `toolbay index --wait` goes on anyway.".into(),
            ),
            Ok(_) if embeddings_pending > 0 => notes.push(format!(
                "{embeddings_pending} chunks have no vector yet, and match by their words only."
            )),
            Ok(_) if embedded >= cap && view.chunk_count > embedded => {
                notes.push(format!("Only the {embedded} most useful chunks are embedded. max_embedded_chunks under [search] raises that."));
            }
            Ok(_) => {}
        }
        if embeddings_pending > 0 {
            self.0.engine.wake_embedder();
        }
        Status {
            complete,
            busy,
            failed,
            files: view.files.len(),
            files_pending,
            chunks: view.chunk_count,
            embedded,
            embeddings_pending,
            commits,
            commits_pending,
            files_read,
            notes,
        }
    }
}

fn flaw_notes(state: &State) -> Vec<String> {
    // A listing under other rules may have files that the persona must not hear of.
    let is_current = state.is_under(&state.listing.fingerprint);
    let files = state.flaws.iter().filter(|(path, _)| is_current && state.listing.has(path));
    note_each(files.filter_map(|(path, flaw)| flaw.note(path)))
}
