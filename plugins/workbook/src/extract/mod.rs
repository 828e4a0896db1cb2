//! The text of a document. The host runs this in an instance of its own for each, so a parser that
//! crashes or runs away takes only that document with it, or only one of its pages.

mod blocks;
mod csv;
mod docx;
mod format;
mod html;
mod mail;
mod opendocument;
mod outcome;
mod package;
mod pdf;
mod sheets;
mod slides;
mod text;
mod xlsx;

use std::fs;

use toolbay_sdk::Result;
use toolbay_sdk::extractor::Extracted;

use self::format::Format;

const MAX_BYTES: u64 = 128 << 20;

pub(crate) fn extract(path: &str) -> Result<Extracted> {
    if fs::metadata(path)?.len() > MAX_BYTES {
        return Err("it is larger than 128 MiB.".into());
    }
    of_file(path, fs::read(path)?, &[])
}

/// `place` is the position of an attachment in each mail around it.
fn of_file(name: &str, bytes: Vec<u8>, place: &[usize]) -> Result<Extracted> {
    let bytes = package::checked(bytes)?;
    match Format::of(name, &bytes)? {
        Format::Pdf => pdf::extract(bytes, place),
        Format::Flowing(format) => blocks::of_document(&bytes, format),
        Format::Pptx => slides::extract(&bytes),
        Format::Xlsx => xlsx::extract(&bytes),
        Format::Xls => sheets::of_xls(&bytes),
        Format::Ods => sheets::of_ods(&bytes),
        Format::Mail => mail::extract(&bytes, place, of_file),
        Format::Html => text::extract(&bytes, |html| html::to_text(&html)),
        Format::Csv => text::extract(&bytes, csv::to_rows),
        Format::Text => text::extract(&bytes, |text| text),
    }
}
