//! PDF, page by page, with its filled forms.

mod direction;
mod lines;
mod words;

use pdf_oxide::converters::ConversionOptions;
use pdf_oxide::{AnnotationSubtype, PdfDocument};
use toolbay_sdk::Result;
use toolbay_sdk::extraction::isolated;
use toolbay_sdk::extractor::{Extracted, Section};

use super::outcome::{ENCRYPTED, damaged, extracted, naming};

/// One more than the host keeps sections of, so that it says that the rest is left out.
const MAX_PAGES: usize = 10_001;
/// Readers look for the end marker in so many last bytes.
const TAIL_BYTES: usize = 1024;

pub(super) fn extract(bytes: Vec<u8>, place: &[usize]) -> Result<Extracted> {
    let tail = &bytes[bytes.len().saturating_sub(TAIL_BYTES)..];
    let is_cut_off = !tail.windows(5).any(|window| window == b"%%EOF");
    let document = PdfDocument::from_bytes(bytes).map_err(damaged)?;
    // Many are encrypted only to forbid printing, and open with no password.
    if !document.is_authenticated() {
        return Err(ENCRYPTED.into());
    }
    let (mut sections, mut blank, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for page in 1..=document.page_count().map_err(damaged)?.min(MAX_PAGES) {
        let read = || text_of(&document, page - 1).ok().map(|text| words::as_typed(&text));
        match isolated(&format!("{place:?} {page}"), read).flatten() {
            None => failed.push(page),
            Some(text) if text.is_empty() => blank.push(page),
            Some(text) => sections.push(Section { label: Some(format!("page {page}")), text }),
        }
    }
    if sections.is_empty() {
        return Err(if is_cut_off || blank.is_empty() {
            damaged("none of its pages can be read")
        } else {
            "it has no text, and is probably scanned. Run OCR on it.".into()
        });
    }
    let warnings = [
        is_cut_off.then(|| "it is cut off at its end. Save it again.".into()),
        naming("page(s) cannot be read", &failed),
        naming("page(s) are blank, scanned or damaged", &blank),
    ];
    extracted(sections, warnings.into_iter().flatten())
}

/// The library's own layout mixes up the lines of columns, so it serves only the pages with form
/// fields or notes, and those in vertical writing.
fn text_of(document: &PdfDocument, index: usize) -> pdf_oxide::Result<String> {
    use AnnotationSubtype::{FreeText, Stamp, Text, Widget};
    // With tables, each cell would come twice.
    let options = ConversionOptions { extract_tables: false, ..Default::default() };
    let by_library = || document.extract_text_with_options(index, &options);
    let annotations = document.get_annotations(index).unwrap_or_default();
    if annotations.iter().any(|one| matches!(one.subtype_enum, Widget | FreeText | Text | Stamp)) {
        return by_library();
    }
    // `extract_spans` would read all pages, to find their headers, and so crash with any of them.
    let mut spans = document.extract_spans_with_config(index, Default::default())?;
    if 2 * spans.iter().filter(|span| span.wmode != 0).count() > spans.len() {
        return by_library();
    }
    if spans.iter().any(direction::has_right_to_left) {
        direction::order_letters(&mut spans, &document.extract_chars(index)?);
    }
    Ok(lines::in_drawing_order(spans))
}
