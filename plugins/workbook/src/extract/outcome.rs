//! What all parsers' results have in common: tidy lines, and the words for what went wrong.

use std::fmt::Display;

use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

pub(super) const ENCRYPTED: &str = "it is encrypted. Save it without a password.";
const MAX_NAMED: usize = 10;

pub(super) fn damaged(error: impl Display) -> toolbay_sdk::Error {
    format!("it is damaged, or not what its name says ({error:.200}). Save it again.").into()
}

/// Drops empty sections. Each warning is a whole sentence.
pub(super) fn extracted(
    mut sections: Vec<Section>,
    warnings: impl IntoIterator<Item = String>,
) -> Result<Extracted> {
    sections.retain(|section| !section.text.is_empty());
    let mut warning = Vec::from_iter(warnings).join(" ");
    if sections.is_empty() && warning.is_empty() {
        warning = "it has no text. If it holds scans, run OCR on them.".into();
    }
    Ok(Extracted { sections, warning: Some(warning).filter(|warning| !warning.is_empty()) })
}

/// A warning such as "2 page(s) are damaged: 3, 7.", if there are any.
pub(super) fn naming(what: &str, parts: &[impl Display]) -> Option<String> {
    let named = Vec::from_iter(parts.iter().take(MAX_NAMED).map(ToString::to_string));
    (!parts.is_empty()).then(|| format!("{} {what}: {}.", parts.len(), named.join(", ")))
}

/// Without empty lines, runs of spaces, and the invisible marks where a word may be split.
pub(super) fn tidy(text: &str) -> String {
    let lines = text.lines().map(single_line).filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("\n")
}

/// A table's row as one line, with ` | ` between the cells.
pub(super) fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut cells = Vec::from_iter(cells.into_iter().map(|cell| single_line(cell.as_ref())));
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells.join(" | ")
}

fn single_line(text: &str) -> String {
    let text = text.replace(['\u{ad}', '\u{200b}'], "");
    Vec::from_iter(text.split_whitespace()).join(" ")
}
