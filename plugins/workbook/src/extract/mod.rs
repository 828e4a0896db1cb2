//! The text of a document. The host runs this in an instance of its own for each, so a parser that
//! crashes or runs away takes only that document with it.

mod docx;
mod pdf;
mod tables;

use std::fs;

use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

const MAX_BYTES: u64 = 128 << 20;
/// How older Office files start, and encrypted new ones.
const OFFICE_CONTAINER: &[u8] = b"\xd0\xcf\x11\xe0";

pub(crate) fn extract(path: &str) -> Result<Extracted> {
    if fs::metadata(path)?.len() > MAX_BYTES {
        return Err("it is larger than 128 MiB.".into());
    }
    let bytes = fs::read(path)?;
    match &*path.rsplit('.').next().unwrap_or_default().to_lowercase() {
        _ if bytes.starts_with(OFFICE_CONTAINER) => Err("it is encrypted, or in an old Office format. Save it as DOCX or XLSX, without a password.".into()),
        "pdf" => pdf::extract(&bytes),
        "docx" => docx::extract(&bytes).map_err(damaged),
        "xlsx" | "xlsm" => tables::of_xlsx(bytes).map_err(damaged),
        "csv" | "tsv" => of_text(&bytes, tables::of_csv),
        _ => of_text(&bytes, |text| text),
    }
}

fn of_text(bytes: &[u8], shape: impl FnOnce(String) -> String) -> Result<Extracted> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err("it is not PDF, DOCX, XLSX or UTF-8 text. Save it as one of those.".into());
    }
    let warning = has_errors
        .then(|| "it is not UTF-8, so letters such as é are lost. Save it as UTF-8.".into());
    Ok(Extracted {
        sections: vec![Section {
            label: None,
            text: shape(text.replace("\r\n", "\n").replace('\r', "\n")),
        }],
        warning,
    })
}

fn damaged(error: impl std::fmt::Display) -> toolbay_sdk::Error {
    format!("it is damaged, or not what its name says ({error}). Save it again.").into()
}
