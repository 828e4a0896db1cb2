//! XLS and ODS, sheet by sheet. anydoc gives each cell as the reader sees it.

use std::io::Cursor;

use anydoc::Format;
use anydoc::model::{Block, inlines_to_plain_text};
use office_oxide::xls::{XlsDocument, XlsError};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

use super::blocks::{parse, text_of};
use super::opendocument::first_sheet_name;
use super::outcome::{ENCRYPTED, damaged, extracted};

pub(super) fn of_ods(bytes: &[u8]) -> Result<Extracted> {
    extracted(sheets(bytes, Format::Ods, || first_sheet_name(bytes))?, [])
}

/// office_oxide drops a format's leading zeros, but it notices a sheet that is cut off.
pub(super) fn of_xls(bytes: &[u8]) -> Result<Extracted> {
    let book = XlsDocument::from_reader(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Encrypted | XlsError::EncryptionNotSupported(_) => ENCRYPTED.into(),
        other => damaged(other),
    })?;
    let warning = book.truncated().then(|| "it is cut off, or too large. Save it as XLSX.".into());
    let first = book.sheets.into_iter().find(|sheet| !sheet.hidden).map(|sheet| sheet.name);
    extracted(sheets(bytes, Format::Excel, || first)?, warning)
}

/// anydoc names the sheets only if there are several.
fn sheets(
    bytes: &[u8],
    format: Format,
    first_name: impl FnOnce() -> Option<String>,
) -> Result<Vec<Section>> {
    let (mut sections, mut name) = (Vec::new(), None);
    for block in parse(bytes, format)?.blocks {
        match block {
            Block::Heading { content, .. } => name = Some(inlines_to_plain_text(&content)),
            table => sections.push((name.clone(), text_of(&[table]))),
        }
    }
    let only = if name.is_none() { first_name() } else { None };
    let section = |(name, text): (Option<String>, String)| Section {
        label: name.as_ref().or(only.as_ref()).map(|name| format!("sheet {name}")),
        text,
    };
    Ok(sections.into_iter().map(section).collect())
}
