//! The formats that anydoc reads into paragraphs, lists and tables: DOCX, ODT and their kin.

use anydoc::model::{Block, CellSlot, Document, Inline, List, TableKind, inlines_to_plain_text};
use anydoc::{ConvertError, Format};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

use super::outcome::{ENCRYPTED, damaged, extracted, row, tidy};
use super::{docx, opendocument};

/// The body, and then its notes, comments, headers and footers. These formats have no page numbers.
pub(super) fn of_document(bytes: &[u8], format: Format) -> Result<Extracted> {
    // If that fails, anydoc says what is wrong with the file.
    let simple = (format == Format::Docx).then(|| docx::simplified(bytes).ok()).flatten().flatten();
    let Document { blocks, notes, .. } = parse(simple.as_deref().unwrap_or(bytes), format)?;
    let mut parts = vec![text_of(&blocks)];
    parts.extend(notes.iter().map(|note| text_of(&note.blocks)));
    let others = match format {
        Format::Docx => docx::comments_and_headers(bytes),
        Format::Odt => opendocument::comments_and_headers(bytes),
        _ => Ok(Vec::new()),
    };
    let warning = others.is_err().then(|| "its headers or comments are damaged.".into());
    parts.extend(others.unwrap_or_default().iter().map(|text| tidy(text)));
    parts.retain(|text| !text.is_empty());
    extracted(vec![Section { label: None, text: parts.join("\n") }], warning)
}

pub(super) fn parse(bytes: &[u8], format: Format) -> Result<Document> {
    anydoc::to_document(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => ENCRYPTED.into(),
        ConvertError::ResourceLimit { detail, .. } => {
            format!("it is too large to read ({detail}). Split it into smaller files.").into()
        }
        other => damaged(other),
    })
}

pub(super) fn text_of(blocks: &[Block]) -> String {
    let texts = blocks.iter().map(text_of_block).filter(|text| !text.is_empty());
    Vec::from_iter(texts).join("\n")
}

fn text_of_block(block: &Block) -> String {
    let lines: Vec<String> = match block {
        Block::Heading { content, .. } | Block::Paragraph(content) => {
            // A picture's description is not shown, and would join the next word.
            let pieces = content.split(|inline| matches!(inline, Inline::Image { .. }));
            return tidy(&Vec::from_iter(pieces.map(inlines_to_plain_text)).join(" "));
        }
        Block::BlockQuote(blocks) => return text_of(blocks),
        Block::CodeBlock { text, .. } | Block::Math(text) => return text.trim_end().into(),
        Block::Rule => Vec::new(),
        Block::List(list) => items_of(list),
        Block::Table(table) => (table.grid.iter())
            .flat_map(|slots| {
                let cells = slots.iter().map(|slot| match slot {
                    CellSlot::Origin(cell) => text_of(&cell.blocks),
                    CellSlot::Covered { .. } => String::new(),
                });
                if table.kind == TableKind::Layout { cells.collect() } else { vec![row(cells)] }
            })
            .filter(|line| !line.is_empty())
            .collect(),
    };
    lines.join("\n")
}

fn items_of(list: &List) -> Vec<String> {
    let mut numbers = list.start..;
    let texts = list.items.iter().map(|item| {
        let text = text_of(&item.blocks);
        match item.blocks.first() {
            // It only holds a deeper list that goes on after a paragraph.
            Some(Block::List(_)) => text,
            // A heading is in a list even if its outline shows no numbers.
            Some(Block::Heading { .. }) if !list.ordered() => text,
            _ => {
                let counted = list.marker.label(numbers.next().unwrap_or_default());
                format!("{} {text}", item.marker_label.as_ref().unwrap_or(&counted))
            }
        }
    });
    texts.collect()
}
