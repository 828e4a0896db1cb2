//! What anydoc leaves out of a DOCX. Its parts are found through their relationships.

use std::io::Cursor;

use office_oxide::core::opc::{OpcReader, PartName};
use office_oxide::core::relationships::rel_types::{COMMENTS, ENDNOTES, FOOTER, FOOTNOTES, HEADER};
use roxmltree::{Document, Node};
use toolbay_sdk::Result;

use super::package::{read_part, repacked};

/// The elements that anydoc drops, with their text.
const DROPPED: [&str; 3] = ["noBreakHyphen", "rubyBase", "sdtContent"];

pub(super) fn comments_and_headers(bytes: &[u8]) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for name in parts(bytes, &[COMMENTS, HEADER, FOOTER])?.iter().skip(1) {
        let Some(xml) = read_part(bytes, name)? else { continue };
        let text = text_of(Document::parse(&xml)?.root());
        // The first page, and odd and even ones, often have the same header.
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    Ok(texts)
}

/// A copy that has plain text in place of what anydoc would drop. None if it has none of that.
pub(super) fn simplified(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut replaced = Vec::new();
    for name in parts(bytes, &[FOOTNOTES, ENDNOTES])? {
        let xml = read_part(bytes, &name)?.unwrap_or_default();
        if DROPPED.iter().any(|element| xml.contains(element)) {
            let mut simple = String::with_capacity(xml.len());
            simplify(Document::parse(&xml)?.root(), &xml, &mut simple);
            replaced.push((name, simple));
        }
    }
    (!replaced.is_empty()).then(|| repacked(bytes, &replaced)).transpose()
}

/// The name of the body's part, and then those of the parts that it has of these kinds.
fn parts(bytes: &[u8], kinds: &[&str]) -> Result<Vec<String>> {
    let mut package = OpcReader::new(Cursor::new(bytes))?;
    let body = package.main_document_part()?;
    let related = package.read_rels_for(&body)?;
    let name = |part: &PartName| part.as_str().trim_start_matches('/').to_owned();
    let mut names = vec![name(&body)];
    for relationship in kinds.iter().flat_map(|kind| related.get_by_type(kind)) {
        names.push(name(&related.resolve_target(&relationship.id, &body)?));
    }
    Ok(names)
}

/// Copies a node's XML to `simple`.
fn simplify(node: Node<'_, '_>, xml: &str, simple: &mut String) {
    let named = |name| node.children().find(|child| child.tag_name().name() == name);
    let is_in_table = node.parent().is_some_and(|parent| parent.tag_name().name() == "tbl");
    match node.tag_name().name() {
        "noBreakHyphen" | "ruby" => {
            let namespace = node.tag_name().namespace().unwrap_or_default();
            let text = text_of(node).replace('&', "&amp;").replace('<', "&lt;");
            simple.extend(["<t xmlns=\"", namespace, "\">", &text, "</t>"]);
        }
        // A form's repeating rows, and the control around each of them.
        "sdt" if is_in_table => {
            let is_row = |row: &Node<'_, '_>| {
                row.tag_name().name() == "tr"
                    && row.ancestors().find(|above| above.tag_name().name() == "tbl")
                        == node.parent()
            };
            let rows = named("sdtContent").into_iter().flat_map(|content| content.descendants());
            rows.filter(is_row).for_each(|row| simplify(row, xml, simple));
        }
        _ => {
            let mut done = node.range().start;
            for child in node.children().filter(Node::is_element) {
                simple.push_str(&xml[done..child.range().start]);
                simplify(child, xml, simple);
                done = child.range().end;
            }
            simple.push_str(&xml[done..node.range().end]);
        }
    }
}

fn text_of(node: Node<'_, '_>) -> String {
    let inner = || node.children().map(text_of).collect::<String>();
    match node.tag_name().name() {
        "t" => node.text().unwrap_or_default().into(),
        "tab" | "ptab" | "br" | "cr" => " ".into(),
        "noBreakHyphen" => "-".into(),
        "p" => inner() + "\n",
        // Formatting, text that has been moved away, a second copy of each text box, and a reading
        // above an ideograph.
        "pPr" | "moveFrom" | "Fallback" | "rt" => String::new(),
        _ => inner(),
    }
}
