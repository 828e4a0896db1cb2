//! Notes on single files, of which there may be thousands.

const NAMED_FILES: usize = 10;

/// The first few, and how many more there are.
pub(crate) fn note_each(mut notes: impl Iterator<Item = String>) -> Vec<String> {
    let mut named = Vec::from_iter(notes.by_ref().take(NAMED_FILES));
    if let others @ 1.. = notes.count() {
        named.push(format!("{others} more files have such a note."));
    }
    named
}
