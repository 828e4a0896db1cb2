//! What anydoc leaves out of an OpenDocument file. Its parts have fixed names.

use roxmltree::{Document, Node};
use toolbay_sdk::Result;

use super::package::read_part;

pub(super) fn comments_and_headers(odt: &[u8]) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for (part, wanted) in [("content.xml", "annotation"), ("styles.xml", "master-page")] {
        let Some(xml) = read_part(odt, part)?.filter(|xml| xml.contains(wanted)) else { continue };
        let document = Document::parse(&xml)?;
        let found = document.descendants().filter(|node| node.tag_name().name() == wanted);
        texts.extend(found.map(text_of));
    }
    Ok(texts)
}

pub(super) fn first_sheet_name(ods: &[u8]) -> Option<String> {
    let xml = read_part(ods, "content.xml").ok()??;
    let document = Document::parse(&xml).ok()?;
    let sheet = document.descendants().find(|node| node.tag_name().name() == "table")?;
    sheet.attributes().find(|attribute| attribute.name() == "name").map(|name| name.value().into())
}

fn text_of(node: Node<'_, '_>) -> String {
    let inner = || node.children().map(text_of).collect::<String>();
    match node.tag_name().name() {
        _ if node.is_text() => node.text().unwrap_or_default().into(),
        "s" | "tab" | "line-break" => " ".into(),
        "p" | "h" => inner() + "\n",
        "creator" | "creator-initials" | "date" | "page-number" => String::new(),
        _ => inner(),
    }
}
