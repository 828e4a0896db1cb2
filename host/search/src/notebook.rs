//! A Jupyter notebook's code and prose, without its JSON, its outputs and its images.

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// One text, or a list of lines.
    #[serde(borrow)]
    source: &'a RawValue,
}

pub(crate) fn is_notebook(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("ipynb"))
}

/// The cells as one script, with prose as comments. None if the text is no notebook.
///
/// Jupyter saves each line of a cell on a line of its own. That line keeps its number, so that it
/// is the same for search, grep and an editor.
pub(crate) fn script_of(json: &str) -> Option<String> {
    let notebook: Notebook<'_> = serde_json::from_str(json).ok()?;
    let (mut script, mut written) = (String::new(), 0);
    let (mut counted_to, mut number) = (0, 0);
    for Cell { cell_type, source } in notebook.cells {
        let prefix = if cell_type == "code" { "" } else { "# " };
        for piece in serde_json::from_str(source.get()).unwrap_or_else(|_| vec![source]) {
            let offset = piece.get().as_ptr().addr() - json.as_ptr().addr();
            number +=
                json[std::mem::replace(&mut counted_to, offset)..offset].matches('\n').count();
            script.push_str(&"\n".repeat(number - written.min(number)));
            written = written.max(number);
            for line in serde_json::from_str::<String>(piece.get()).ok()?.lines() {
                script.extend([prefix, line, "\n"]);
                written += 1;
            }
        }
    }
    Some(script)
}
