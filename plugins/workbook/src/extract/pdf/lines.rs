//! From a page's pieces of text to its lines.
//!
//! Programs draw a page in the order in which it is read, column after column, so that is kept.

use pdf_oxide::layout::TextSpan;

use super::direction;

/// In font sizes, as are the next two.
const LINE_GAP: f32 = 0.5;
const WORD_GAP: f32 = 0.15;
/// For the scripts of India and South-East Asia, whose clusters' widths are not known.
const CLUSTER_GAP: f32 = 1.5;

pub(super) fn in_drawing_order(mut spans: Vec<TextSpan>) -> String {
    spans.sort_by_key(|span| span.sequence);
    for TextSpan { bbox, rotation_degrees, .. } in &mut spans {
        // From here on, x runs along the span's own line.
        let (sin, cos) = rotation_degrees.to_radians().sin_cos();
        (bbox.x, bbox.y) = (bbox.x * cos + bbox.y * sin, bbox.y * cos - bbox.x * sin);
    }
    Vec::from_iter(spans.chunk_by(are_on_one_line).map(line)).join("\n")
}

fn are_on_one_line(a: &TextSpan, b: &TextSpan) -> bool {
    let (smaller, larger) = (a.font_size.min(b.font_size), a.font_size.max(b.font_size));
    // A drop cap stands on a later line than the rest of its word.
    larger < 2.5 * smaller
        && (a.rotation_degrees - b.rotation_degrees).abs() < 1.0
        && (a.bbox.y - b.bbox.y).abs() < LINE_GAP * larger
}

fn line(drawn: &[TextSpan]) -> String {
    let mut spans = drawn.to_vec();
    spans.sort_by(|a, b| a.bbox.x.total_cmp(&b.bbox.x));
    spans.dedup_by(|inner, outer| absorb(outer, inner));
    direction::order_line(&mut spans);
    let mut text = spans[0].text.clone();
    for pair in spans.windows(2) {
        text.extend([if are_apart(&pair[0], &pair[1]) { " " } else { "" }, &pair[1].text]);
    }
    text
}

/// The library joins the text around a subscript, as `H O` around the 2 of H₂O. So a smaller span
/// that lies inside another takes the place of the nearest space. False if it is no such span.
fn absorb(outer: &mut TextSpan, inner: &TextSpan) -> bool {
    let is_inside = inner.font_size < outer.font_size && inner.bbox.right() < outer.bbox.right();
    if !is_inside || outer.char_widths.len() != outer.text.chars().count() {
        return false;
    }
    let (mut left, mut spaces) = (outer.bbox.x, Vec::new());
    for (number, ((byte, glyph), width)) in
        outer.text.char_indices().zip(&outer.char_widths).enumerate()
    {
        spaces.extend((glyph == ' ').then_some(((left - inner.bbox.x).abs(), number, byte)));
        left += width;
    }
    let nearest = spaces.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, number, byte)) = nearest.filter(|(distance, ..)| *distance < outer.font_size)
    else {
        return false;
    };
    outer.text.replace_range(byte..=byte, &inner.text);
    let count = inner.text.chars().count();
    outer.char_widths.splice(number..=number, vec![inner.bbox.width / count as f32; count]);
    true
}

fn are_apart(a: &TextSpan, b: &TextSpan) -> bool {
    let gap = (b.bbox.left() - a.bbox.right()).max(a.bbox.left() - b.bbox.right());
    let is_cluster = |glyph: char| ('\u{900}'..='\u{109f}').contains(&glyph);
    let least = if a.text.ends_with(is_cluster) && b.text.starts_with(is_cluster) {
        CLUSTER_GAP
    } else {
        WORD_GAP
    };
    gap > least * a.font_size.max(b.font_size)
}
