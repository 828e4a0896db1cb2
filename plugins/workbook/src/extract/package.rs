//! The zip archive around an Office or OpenDocument file.

use std::io::{Cursor, Read, Write};

use toolbay_sdk::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::outcome::{ENCRYPTED, damaged};

/// Of all parts together, but for those that hardly compress, such as pictures.
const MAX_UNPACKED_MIB: u64 = 256;
/// Of a part that is read here, and not by a library.
const MAX_PART_BYTES: u64 = 64 << 20;

/// The file as the parsers can take it. This refuses a zip bomb by what it declares; they stop at
/// one that lies.
pub(super) fn checked(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !bytes.starts_with(b"PK\x03\x04") {
        return Ok(bytes);
    }
    let mut archive = ZipArchive::new(Cursor::new(&bytes)).map_err(damaged)?;
    let (mut total, mut has_backslashes) = (0_u64, false);
    for number in 0..archive.len() {
        let part = archive.by_index_raw(number).map_err(damaged)?;
        if part.encrypted() {
            return Err(ENCRYPTED.into());
        }
        has_backslashes |= part.name_raw().contains(&b'\\');
        if part.size() / 2 > part.compressed_size() {
            total = total.saturating_add(part.size());
        }
    }
    if total > MAX_UNPACKED_MIB << 20 {
        let why = format!("it unpacks to more than {MAX_UNPACKED_MIB} MiB.");
        return Err(format!("{why} Split it into smaller files.").into());
    }
    if has_backslashes { repacked(&bytes, &[]).map_err(damaged) } else { Ok(bytes) }
}

/// A copy with some parts replaced, and with `/` where a Windows program has written `\`.
pub(super) fn repacked(bytes: &[u8], replaced: &[(String, String)]) -> Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for number in 0..archive.len() {
        let part = archive.by_index_raw(number)?;
        let name = String::from_utf8_lossy(part.name_raw()).replace('\\', "/");
        match replaced.iter().find(|(other, _)| other.eq_ignore_ascii_case(&name)) {
            Some((_, xml)) => {
                copy.start_file(name, stored)?;
                copy.write_all(xml.as_bytes())?;
            }
            None => copy.raw_copy_file_rename(part, name)?,
        }
    }
    Ok(copy.finish()?.into_inner())
}

/// None if it has no such part.
pub(super) fn read_part(bytes: &[u8], name: &str) -> Result<Option<String>> {
    let (mut archive, mut xml) = (ZipArchive::new(Cursor::new(bytes))?, Vec::new());
    let Ok(part) = archive.by_name(name) else { return Ok(None) };
    part.take(MAX_PART_BYTES).read_to_end(&mut xml)?;
    Ok(Some(encoding_rs::UTF_8.decode(&xml).0.into_owned()))
}
