//! DOCX: the body, and then its notes, comments, headers and footers. The format has no page numbers.

use std::io::{Cursor, Read};

use roxmltree::{Document, Node};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};
use zip::ZipArchive;

const BODY: &str = "word/document.xml";
const OTHER_PARTS: [&str; 5] =
    ["word/footnotes", "word/endnotes", "word/comments", "word/header", "word/footer"];
const MAX_PART_BYTES: u64 = 64 << 20;

pub(super) fn extract(bytes: &[u8]) -> Result<Extracted> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut parts = vec![read_part(archive.by_name(BODY)?)?];
    for number in 0..archive.len() {
        let part = archive.by_index(number)?;
        if OTHER_PARTS.iter().any(|start| part.name_raw().starts_with(start.as_bytes())) {
            parts.push(read_part(part)?);
        }
    }
    let lines = parts
        .iter()
        .flat_map(|text| text.lines())
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    let text = lines.collect::<Vec<_>>().join("\n");
    let warning =
        text.is_empty().then(|| "it has no text. If it holds scans, run OCR on them.".into());
    Ok(Extracted { sections: vec![Section { label: None, text }], warning })
}

fn read_part(part: impl Read) -> Result<String> {
    let (mut xml, mut text) = (Vec::new(), String::new());
    part.take(MAX_PART_BYTES).read_to_end(&mut xml)?;
    write(Document::parse(&encoding_rs::UTF_8.decode(&xml).0)?.root(), &mut text);
    Ok(text)
}

fn write(node: Node<'_, '_>, text: &mut String) {
    match node.tag_name().name() {
        "t" => text.push_str(node.text().unwrap_or_default()),
        "tab" => text.push('\t'),
        "br" | "cr" => text.push('\n'),
        "noBreakHyphen" => text.push('-'),
        // Formatting, text that has been moved away, and a second copy of each text box.
        "pPr" | "moveFrom" | "Fallback" => {}
        "tr" => {
            let cell = |cell: Node<'_, '_>| {
                let mut text = String::new();
                write(cell, &mut text);
                text
            };
            let cells =
                node.children().filter(|child| matches!(child.tag_name().name(), "tc" | "sdt"));
            text.extend([&super::tables::row(cells.map(cell)), "\n"]);
        }
        name => {
            node.children().for_each(|child| write(child, text));
            text.extend((name == "p").then_some('\n'));
        }
    }
}
