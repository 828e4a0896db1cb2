//! Files that are text. They are UTF-8, or UTF-16 with a byte order mark; nothing is guessed.

use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

pub(super) fn extract(bytes: &[u8], shape: impl FnOnce(String) -> String) -> Result<Extracted> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    // A fixed-width export may have a few.
    let nuls = text.matches('\0').count();
    if nuls > 0 && (has_errors || nuls > text.len() / 10) {
        return Err("it is not PDF, an Office or OpenDocument file, or UTF-8 text. Save it as \
                    one of those."
            .into());
    }
    let warning = has_errors
        .then(|| "it is not UTF-8, so letters such as é are lost. Save it as UTF-8.".into());
    let text = shape(text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', " "));
    Ok(Extracted { sections: vec![Section { label: None, text }], warning })
}
