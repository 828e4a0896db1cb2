//! Which parser a file gets. Its content decides where it has a signature, and else its name.

use anydoc::Format as Signed;
use toolbay_sdk::Result;

use super::outcome::{ENCRYPTED, damaged};

/// How older Office files start, and encrypted new ones.
const OFFICE_CONTAINER: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) enum Format {
    Pdf,
    /// One with no fixed pages, such as DOCX.
    Flowing(Signed),
    Pptx,
    Xlsx,
    Xls,
    Ods,
    Mail,
    Html,
    Csv,
    Text,
}

impl Format {
    pub fn of(name: &str, bytes: &[u8]) -> Result<Self> {
        let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let named = Signed::from_extension(&ending).filter(|named| *named != Signed::Csv);
        // A note may quote a signature, and that of a PDF counts even after other bytes.
        let is_mention = |signed: &Signed| match signed {
            Signed::Pdf | Signed::Rtf if matches!(&*ending, "txt" | "md") => true,
            Signed::Pdf => named.is_none() && !bytes.starts_with(b"%PDF-"),
            _ => false,
        };
        let is_old_office = bytes.starts_with(OFFICE_CONTAINER);
        Ok(match Signed::from_bytes(bytes).filter(|signed| !is_mention(signed)) {
            Some(Signed::Pdf) => Self::Pdf,
            Some(Signed::Pptx) => Self::Pptx,
            Some(Signed::Excel) if is_old_office => Self::Xls,
            Some(Signed::Excel) if ending != "xlsb" => Self::Xlsx,
            Some(Signed::Ods) => Self::Ods,
            Some(other) => Self::Flowing(other),
            None if is_old_office => return Err(of_unknown_container(&ending)),
            None => match &*ending {
                "eml" | "mht" | "mhtml" => Self::Mail,
                "htm" | "html" | "xhtml" => Self::Html,
                // Web applications export text under these names, since Office opens it.
                "xls" | "doc" if starts_with_tag(bytes) => Self::Html,
                "csv" | "tsv" | "xls" => Self::Csv,
                "doc" | "rtf" => Self::Text,
                _ if named.is_some() => return Err(damaged(format!("it is no {ending} file"))),
                _ => Self::Text,
            },
        })
    }
}

fn of_unknown_container(ending: &str) -> toolbay_sdk::Error {
    match ending {
        "msg" => "it is in Outlook's own format. Save it as .eml.".into(),
        "doc" | "xls" | "ppt" => damaged("its parts cannot be found"),
        _ => ENCRYPTED.into(),
    }
}

fn starts_with_tag(bytes: &[u8]) -> bool {
    let start = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(100)]).0;
    start.trim_start().starts_with('<')
}
