//! Reading a file as text.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use encoding_rs::UTF_8;
use memchr::memchr;
use toolbay_os::read_confined;

use crate::notebook;
use crate::syntax::has_grammar;

/// How much of a file is read.
const MAX_BYTES: u64 = 8 << 20;
/// Most of a notebook is its images, and a part of it is no JSON.
const MAX_NOTEBOOK_BYTES: u64 = 64 << 20;

/// A file's text as it is indexed.
#[derive(Default)]
pub(crate) struct Decoded {
    /// None if it is not text.
    pub text: Option<String>,
    /// It seems to be in another encoding, so that some or all of its text is lost.
    pub is_misread: bool,
}

/// The text of the first 8 MiB of a file below a folder, or a notebook's cells. None if it is not
/// text.
pub fn read_text(root: &Path, path: &str) -> io::Result<Option<String>> {
    Ok(decode(root, path)?.text)
}

pub(crate) fn decode(root: &Path, path: &str) -> io::Result<Decoded> {
    let is_notebook = notebook::is_notebook(path);
    let max_bytes = if is_notebook { MAX_NOTEBOOK_BYTES } else { MAX_BYTES };
    let file = read_confined(root, path.as_ref(), max_bytes)?;
    let (text, _, has_errors) = UTF_8.decode(&file.bytes);
    let text = with_plain_lines(text);
    let is_misread = if text.is_some() { has_errors && !file.is_cut } else { has_grammar(path) };
    let cells = text.as_deref().filter(|_| is_notebook).and_then(notebook::script_of);
    Ok(Decoded { text: cells.or(text), is_misread })
}

/// The note on a file in another encoding.
pub fn not_utf8(path: &str) -> String {
    format!("{path} is not UTF-8, so some of its text is misread. Save it as UTF-8.")
}

/// With `\n` between its lines. None if the bytes are not text.
pub(crate) fn text_of(bytes: &[u8]) -> Option<String> {
    with_plain_lines(UTF_8.decode(bytes).0)
}

fn with_plain_lines(text: Cow<'_, str>) -> Option<String> {
    if memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_some() {
        return None;
    }
    Some(if memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n")
    } else {
        text.into_owned()
    })
}
