//! PPTX, slide by slide, with the speaker's notes.

use std::io::Cursor;

use anydoc::model::MarkerKind;
use office_oxide::pptx::shape::{
    BulletStyle, Shape, ShapePosition, TextBody, TextContent, TextRun,
};
use office_oxide::pptx::{PptxDocument, Slide};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

use super::outcome::{damaged, extracted, naming, row, tidy};

pub(super) fn extract(bytes: &[u8]) -> Result<Extracted> {
    let mut deck = PptxDocument::from_reader(Cursor::new(bytes)).map_err(damaged)?;
    deck.slides.iter_mut().for_each(|slide| prepare(&mut slide.shapes));
    let (mut sections, mut failed) = (Vec::new(), Vec::new());
    for (index, Slide { parse_error, .. }) in deck.slides.iter().enumerate() {
        match deck.slide_plain_text(index).filter(|_| parse_error.is_none()) {
            Some(text) => {
                let lines = Vec::from_iter(text.lines().map(|line| row(line.split('\t'))));
                let label = Some(format!("slide {}", index + 1));
                sections.push(Section { label, text: tidy(&lines.join("\n")) });
            }
            None => failed.push(index + 1),
        }
    }
    let parts = Vec::from_iter(deck.unreadable_parts.iter().map(|(name, _)| name));
    let warning = naming("slide(s) are damaged", &failed);
    extracted(sections, warning.or_else(|| naming("part(s) are damaged", &parts)))
}

/// Spells out list numbers. The library reads shapes from the top, and those last that leave their
/// position to the layout, as titles do. So such a shape gets the position of the one before it.
fn prepare(shapes: &mut [Shape]) {
    let mut last = ShapePosition { x: 0, y: i64::MIN, cx: 0, cy: 0 };
    for shape in shapes {
        match shape {
            Shape::AutoShape(shape) => {
                shape.text_body.iter_mut().for_each(number_paragraphs);
                last = shape.position.get_or_insert(last).clone();
            }
            Shape::Group(group) => prepare(&mut group.children),
            _ => {}
        }
    }
}

/// A list counts on past deeper paragraphs, and ends at any other.
fn number_paragraphs(body: &mut TextBody) {
    let mut counts = [0_u64; 9];
    for paragraph in body.paragraphs.iter_mut().filter(|paragraph| !paragraph.content.is_empty()) {
        let level = (paragraph.level as usize).min(counts.len() - 1);
        counts[level + 1..].fill(0);
        let Some(BulletStyle::AutoNum { scheme, start_at }) = &paragraph.bullet else {
            counts[level] = 0;
            continue;
        };
        let text = label(scheme, u64::from(start_at.unwrap_or(1)) + counts[level]);
        paragraph.content.insert(0, TextContent::Run(TextRun { text, ..Default::default() }));
        counts[level] += 1;
    }
}

/// A scheme's name is its digits and then its punctuation, as in `alphaLcParenR`.
fn label(scheme: &str, number: u64) -> String {
    let kind = match scheme.get(..7).unwrap_or_default() {
        "alphaLc" => MarkerKind::LowerAlpha,
        "alphaUc" => MarkerKind::UpperAlpha,
        "romanLc" => MarkerKind::LowerRoman,
        "romanUc" => MarkerKind::UpperRoman,
        _ => MarkerKind::Decimal,
    };
    let ordinal = kind.ordinal(number);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({ordinal}) "),
        _ if scheme.ends_with("ParenR") => format!("{ordinal}) "),
        _ if scheme.ends_with("Plain") => format!("{ordinal} "),
        _ => format!("{ordinal}. "),
    }
}
