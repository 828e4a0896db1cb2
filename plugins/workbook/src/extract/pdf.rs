//! PDF, page by page.

use pdf_extract::{Document, PlainTextOutput, output_doc_page};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

use super::damaged;

pub(super) fn extract(bytes: &[u8]) -> Result<Extracted> {
    let mut document = Document::load_mem(bytes).map_err(damaged)?;
    // Many are encrypted only to forbid printing, and open with no password.
    if document.is_encrypted() && document.decrypt("").is_err() {
        return Err("it is encrypted. Save it without a password.".into());
    }
    let (mut sections, mut blank) = (Vec::new(), Vec::new());
    for page in document.get_pages().into_keys() {
        let mut text = String::new();
        let is_read =
            output_doc_page(&document, &mut PlainTextOutput::new(&mut text), page).is_ok();
        if !is_read || text.trim().is_empty() {
            blank.push(page.to_string());
        }
        if !text.trim().is_empty() {
            let lines: Vec<String> = text
                .lines()
                .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
                .filter(|line| !line.is_empty())
                .collect();
            sections.push(Section {
                label: Some(format!("page {page}")),
                text: without_ligatures(&lines.join("\n")),
            });
        }
    }
    match (sections.is_empty(), blank.len()) {
        (true, 0) => Err(damaged("it has no pages")),
        (true, _) => Err("it has no text, and is probably scanned. Run OCR on it.".into()),
        (_, count) => {
            let warning = (count > 0).then(|| {
                format!(
                    "{count} page(s) are blank, scanned or damaged: {}.",
                    blank[..count.min(10)].join(", ")
                )
            });
            Ok(Extracted { sections, warning })
        }
    }
}

/// Nobody types them into a search.
fn without_ligatures(text: &str) -> String {
    [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")]
        .iter()
        .fold(text.to_owned(), |text, (ligature, letters)| text.replace(*ligature, letters))
}
