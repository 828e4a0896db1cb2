//! Giving an app outside git a `.capsule.json` to fill in.

use std::io;
use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use serde_json::json;
use toolbay_search::Hints;

/// Its hints are empty: copied from the capsule, they would hold it to what was once true.
/// Whatever has that name already, even a link, is left as it is.
pub(crate) fn create(folder: &Path) -> io::Result<()> {
    let content = json!({
        "schema": 1,
        "intended_role": "",
        "purpose_hint": "",
        "important_paths": [],
        "entrypoints": [],
        "indexing": { "include": [], "exclude": [] },
        "ai": { "mode": "auto" },
        "owners": [],
        "tags": [],
        "updated_at": Timestamp::now(),
    });
    let mut file = std::fs::File::create_new(folder.join(Hints::FILE))?;
    file.write_all(format!("{content:#}\n").as_bytes())
}
