//! HTML as a browser shows it without scripts and style sheets.

use anydoc::model::MarkerKind;
use ego_tree::iter::Edge;
use scraper::node::Element;
use scraper::{Html, Node};

#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details",
    "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2",
    "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol",
    "option", "p", "pre", "section", "summary", "table", "textarea", "title", "tr", "ul",
];
const UNSEEN: &[&str] =
    &["iframe", "noembed", "noframes", "noscript", "script", "style", "template"];

#[derive(Default)]
struct Writer {
    text: String,
    /// What comes before the next word.
    gap: Gap,
    /// For each open list that has numbers, their kind and the next one.
    lists: Vec<Option<(MarkerKind, u64)>>,
    /// For each open row, whether it has had a cell.
    rows: Vec<bool>,
    open_pre_elements: usize,
}

/// A later one takes the place of an earlier one.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
    /// After a list's marker or a cell's bar, where even a paragraph starts no new line.
    Marker,
}

pub(super) fn to_text(html: &str) -> String {
    let (page, mut writer, mut hidden) = (Html::parse_document(html), Writer::default(), None);
    for edge in page.tree.root().traverse() {
        match edge {
            Edge::Open(node) if hidden.is_none() => match node.value() {
                Node::Element(element) if is_hidden(element) => hidden = Some(node.id()),
                Node::Element(element) => writer.open(element),
                Node::Text(text) => writer.write(text),
                _ => {}
            },
            Edge::Close(node) if hidden.is_none() => {
                node.value().as_element().into_iter().for_each(|element| writer.close(element));
            }
            Edge::Close(node) => hidden = hidden.filter(|hidden| *hidden != node.id()),
            Edge::Open(_) => {}
        }
    }
    let lines = writer.text.lines().map(|line| line.trim_end_matches([' ', '|']));
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
}

fn is_hidden(element: &Element) -> bool {
    let style = element.attr("style").unwrap_or_default().replace(' ', "").to_lowercase();
    UNSEEN.contains(&element.name())
        || element.attr("hidden").is_some()
        || style.contains("display:none")
}

impl Writer {
    fn open(&mut self, element: &Element) {
        self.end_line_at(element);
        let number = |name| element.attr(name).and_then(|value| value.trim().parse().ok());
        match element.name() {
            "ol" => self.lists.push(Some((numbering(element), number("start").unwrap_or(1)))),
            "ul" | "menu" => self.lists.push(None),
            "li" => {
                let marker = self.lists.last_mut().and_then(Option::as_mut).map(|(kind, next)| {
                    let own = number("value").unwrap_or(*next);
                    *next = own.saturating_add(1);
                    kind.label(own)
                });
                self.write(marker.as_deref().unwrap_or("-"));
                self.gap = Gap::Marker;
            }
            "tr" => self.rows.push(false),
            "td" | "th" => {
                if self.rows.last_mut().is_some_and(|has_cell| std::mem::replace(has_cell, true)) {
                    self.text += " |";
                    self.gap = Gap::Marker;
                } else if self.gap == Gap::Line {
                    self.text.push('\n');
                    self.gap = Gap::None;
                }
            }
            "pre" => self.open_pre_elements += 1,
            _ => {}
        }
    }

    fn close(&mut self, element: &Element) {
        self.end_line_at(element);
        match element.name() {
            "ol" | "ul" | "menu" => _ = self.lists.pop(),
            "li" => self.gap = Gap::Line,
            "tr" => {
                self.rows.pop();
                self.gap = Gap::Line;
            }
            "pre" => self.open_pre_elements -= 1,
            _ => {}
        }
    }

    fn end_line_at(&mut self, element: &Element) {
        if BLOCKS.contains(&element.name()) {
            self.gap = self.gap.max(Gap::Line);
        }
    }

    fn write(&mut self, text: &str) {
        for letter in text.chars().filter(|letter| !matches!(letter, '\u{ad}' | '\u{200b}')) {
            if letter.is_whitespace() && self.open_pre_elements == 0 {
                self.gap = self.gap.max(Gap::Space);
                continue;
            }
            match std::mem::take(&mut self.gap) {
                _ if self.text.is_empty() || self.text.ends_with('\n') => {}
                Gap::None => {}
                Gap::Space | Gap::Marker => self.text.push(' '),
                Gap::Line => self.text.push('\n'),
            }
            self.text.push(letter);
        }
    }
}

fn numbering(list: &Element) -> MarkerKind {
    match list.attr("type") {
        Some("a") => MarkerKind::LowerAlpha,
        Some("A") => MarkerKind::UpperAlpha,
        Some("i") => MarkerKind::LowerRoman,
        Some("I") => MarkerKind::UpperRoman,
        _ => MarkerKind::Decimal,
    }
}
