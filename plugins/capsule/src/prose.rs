//! The sentences of a README or a doc comment that say what something is.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

const MAX_CHARACTERS: usize = 300;
/// Sections whose text is about something else.
#[rustfmt::skip]
const OTHER_SECTIONS: &[&str] = &[
    "backer", "build", "change", "communit", "config", "content", "contribut", "develop", "example", "getting",
    "install", "licen", "prerequisite", "quick", "requirement", "run", "script", "security", "setup", "sponsor",
    "support", "test", "usage",
];
/// How paragraphs start that are markup, announcements or a template's.
#[rustfmt::skip]
const OTHER_STARTS: &[&str] = &[
    "..", ":", "|", "=", "[!", "[[", "@", "image:", "note:", "warning:", "important:", "copyright", "spdx",
    "licensed ", "this project was bootstrapped", "this template", "todo:", "please ", "see ", "read the ", "eslint",
    "-*-", "pylint", "flake8", "shellcheck",
];
#[rustfmt::skip]
const OTHER_SUBJECTS: &[&str] = &[
    "sponsor", "code of conduct", "all rights reserved", "licensed under", "mit license", "public license",
    "style license", "license file", "stand with",
];
/// A text that has one of these is still a project generator's, and says nothing of the project.
#[rustfmt::skip]
const TEMPLATES: &[&str] = &[
    "bootstrapped with [", "To make it easy for you to get started with GitLab", "This template provides a minimal setup",
    "This project was generated with [Angular", "This project was generated using [Angular",
    "Django's command-line utility", "TODO: Give a short introduction",
];

/// A run of text, with how much of it is links.
#[derive(Default)]
struct Paragraph {
    text: String,
    linked: usize,
}

/// The first paragraph that describes the subject, past badges, logos, sponsors and tables of contents.
pub(crate) fn introduction(path: &str, text: &str) -> Option<String> {
    let is_markdown = path.to_ascii_lowercase().ends_with(".md");
    let text = if is_markdown { text.to_owned() } else { as_markdown(text) };
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut paragraph, mut html) = (Paragraph::default(), String::new());
    let (mut unread, mut links, mut headings) = (0, 0, 0);
    // The level of the heading whose section, with those inside it, is about something else.
    let mut aside: Option<HeadingLevel> = None;
    for (event, range) in Parser::new_ext(&text, options).into_offset_iter() {
        let mut finished = Vec::new();
        match event {
            Event::Start(
                Tag::Image { .. }
                | Tag::CodeBlock(_)
                | Tag::List(_)
                | Tag::Table(_)
                | Tag::MetadataBlock(_),
            ) => unread += 1,
            Event::End(
                TagEnd::Image
                | TagEnd::CodeBlock
                | TagEnd::List(_)
                | TagEnd::Table
                | TagEnd::MetadataBlock(_),
            ) => unread -= 1,
            _ if unread > 0 => {}
            Event::Start(Tag::Link { .. }) => links += 1,
            Event::End(TagEnd::Link) => links -= 1,
            Event::Text(text) | Event::Code(text) => paragraph.push(&text, links > 0),
            Event::SoftBreak | Event::HardBreak => paragraph.push(" ", false),
            Event::Html(text) => html.push_str(&text),
            Event::End(TagEnd::HtmlBlock) => finished = html_paragraphs(&std::mem::take(&mut html)),
            Event::End(TagEnd::Paragraph) => finished.push(std::mem::take(&mut paragraph)),
            Event::End(TagEnd::Heading(level)) => {
                let heading = std::mem::take(&mut paragraph).text.to_lowercase();
                let is_other =
                    |word: &str| OTHER_SECTIONS.iter().any(|other| word.starts_with(other));
                // The title may be `test-runner`.
                let is_aside = headings > 0 && heading.split_whitespace().any(is_other);
                aside = aside.filter(|outer| *outer < level).or(is_aside.then_some(level));
                headings += 1;
            }
            _ => {}
        }
        if let Some(found) =
            finished.iter().filter(|_| aside.is_none()).find_map(Paragraph::description)
        {
            // Above the template's text, it is the project's own.
            let template = TEMPLATES.iter().filter_map(|mark| text.find(mark)).min();
            return template.is_none_or(|start| start >= range.end).then_some(found);
        }
    }
    None
}

/// What the comment or docstring at the top of a source file says it is.
pub(crate) fn head_comment(text: &str) -> Option<String> {
    let (mut comment, mut closing) = (String::new(), None);
    for line in text
        .lines()
        .map(str::trim)
        .skip_while(|line| line.starts_with("#!") || line.starts_with("<?"))
    {
        let opened = [("\"\"\"", "\"\"\""), ("/*", "*/")]
            .into_iter()
            .find(|(open, _)| closing.is_none() && line.starts_with(open));
        let rest = opened.map_or(line, |(open, _)| &line[open.len()..]);
        closing = closing.or(opened.map(|(_, close)| close));
        if let Some(close) = closing {
            let (inside, after) = rest
                .split_once(close)
                .map_or((rest, None), |(inside, after)| (inside, Some(after)));
            comment.extend([
                inside.trim_start_matches(['*', '!', ' ']),
                if after.is_some() { "\n\n" } else { "\n" },
            ]);
            closing = closing.filter(|_| after.is_none());
        } else if let Some(inside) =
            ["//!", "// ", "# "].iter().find_map(|mark| line.strip_prefix(mark))
        {
            comment.extend([inside.trim(), "\n"]);
        } else if matches!(line, "" | "//" | "#") {
            comment.push('\n');
        } else {
            break;
        }
    }
    // A licence goes on for paragraphs that do not name it.
    let after_licence =
        comment.rfind("under the License").or(comment.rfind("THE SOFTWARE")).unwrap_or(0);
    let rest = &comment[after_licence..];
    introduction("", if after_licence > 0 { rest.split_once("\n\n")?.1 } else { rest })
}

/// Whether `other` says much that `known` does not.
pub(crate) fn adds_to(known: &str, other: &str) -> bool {
    let known = known.to_lowercase();
    let words: Vec<String> = other
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 3)
        .map(str::to_lowercase)
        .collect();
    words.iter().filter(|word| !known.contains(*word)).count() * 2 > words.len()
}

/// On one line, as whole sentences where they fit, with a full stop.
pub(crate) fn sentences(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let Some((limit, _)) = text.char_indices().nth(MAX_CHARACTERS) else {
        // A last sentence with a colon leads to an example.
        let led_to = text.rfind(". ").filter(|_| text.ends_with(':'));
        let text = text[..led_to.unwrap_or(text.len())].trim_end_matches([':', ',', ' ']);
        return if text.ends_with(['.', '!', '?', '。']) {
            text.into()
        } else {
            format!("{text}.")
        };
    };
    match text[..limit].rfind(". ") {
        Some(end) => text[..=end].into(),
        None => format!("{}…", &text[..text[..limit].rfind(' ').unwrap_or(limit)]),
    }
}

impl Paragraph {
    fn push(&mut self, text: &str, is_linked: bool) {
        self.text.push_str(text);
        self.linked += if is_linked { text.len() } else { 0 };
    }

    fn description(&self) -> Option<String> {
        let lower = self.text.trim().to_lowercase();
        let words =
            lower.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic)).count();
        // Chinese and Japanese have no spaces.
        let is_sentence = words >= 3
            || lower.chars().filter(|c| *c >= '\u{3040}' && c.is_alphabetic()).count() >= 6;
        let is_other = OTHER_STARTS.iter().any(|start| {
            lower.trim_start_matches(|c: char| !c.is_ascii()).trim().starts_with(start)
        }) || OTHER_SUBJECTS
            .iter()
            .any(|subject| lower.split(". ").next().is_some_and(|first| first.contains(subject)))
            || lower.contains("![");
        (is_sentence && !is_other && self.linked * 2 < lower.len()).then(|| sentences(&self.text))
    }
}

/// reStructuredText and plain text, near enough to Markdown for its parser.
fn as_markdown(text: &str) -> String {
    let is_rule = |line: &str| {
        line.len() > 2
            && line.starts_with(['=', '-', '~', '^', '*', '#'])
            && line.bytes().all(|byte| byte == line.as_bytes()[0])
    };
    let lines: Vec<&str> =
        text.lines().map(|line| if is_rule(line.trim_end()) { "---" } else { line }).collect();
    // `name <url>`_ becomes `name`.
    let text = lines.join("\n");
    let mut parts: Vec<&str> = text.split(">`_").collect();
    let last = parts.pop().unwrap_or_default();
    let linked = parts.iter().flat_map(|part| {
        [part.rsplit_once('<').map_or(*part, |(before, _)| before.trim_end()), "`"]
    });
    linked.chain([last]).collect()
}

/// The text of a block of HTML, without its comments, headings and tables.
fn html_paragraphs(html: &str) -> Vec<Paragraph> {
    if html.trim_start().starts_with("<!--") || html.contains("<td") {
        return Vec::new();
    }
    let (mut paragraphs, mut current, mut is_linked) = (Vec::new(), Paragraph::default(), false);
    for (tag, text) in html.split('<').filter_map(|piece| piece.split_once('>')) {
        match &*tag.split_whitespace().next().unwrap_or_default().to_ascii_lowercase() {
            name @ ("a" | "/a") => is_linked = name == "a",
            "/h1" | "/h2" | "/summary" | "/style" => current = Paragraph::default(),
            "p" | "/p" | "div" | "/div" | "br" | "br/" | "h1" | "h2" | "h3" | "/h3" => {
                paragraphs.push(std::mem::take(&mut current))
            }
            _ => {}
        }
        current.push(&text.replace("&nbsp;", " ").replace("&amp;", "&"), is_linked);
    }
    paragraphs.push(current);
    paragraphs
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAID: &str = "Presses apples into cider.";

    #[test]
    fn a_readme_is_read_past_all_that_is_not_its_introduction() {
        for (path, text) in [
            (
                "README.md",
                "# test-press\n\n[![Build is passing now](a.svg)](b) ![c d e](f)\n\nPresses **apples** into\n[cider](x).",
            ),
            (
                "README.md",
                "---\ntitle: a b c d\n---\n<!-- one two three -->\n\n# Press\n\n> [!NOTE]\n> Version 2 is out now.\n\nPresses apples into cider",
            ),
            (
                "README.md",
                "<p align=center><img src=a>\n<h1>The Big Press</h1>\n<p>Presses apples into cider<br/>by us</p>",
            ),
            (
                "README.md",
                "# Press\n\n[Home page](a) · [The docs](b)\n\n## Our sponsors\n\nBuy more ladders today.\n\n## Table of contents\n\n- [About it all](#a)\n\n## About\n\nPresses apples into cider.",
            ),
            (
                "README.rst",
                "=====\nPress\n=====\n\n.. image:: https://example.com/a b\n   :target: b c\n\n|build| |docs| |chat|\n\nAbout\n~~~~~\n\nPresses `apples <https://example.com>`_ into cider.\n",
            ),
        ] {
            assert_eq!(introduction(path, text).as_deref(), Some(SAID), "{text}");
        }
        for text in [
            "# Press\n\n## Install\n\n### macOS\n\nRun the usual command.",
            "This is a Next.js project bootstrapped with [it](a).\n\n## Learn More\n\nTake a look at these.",
        ] {
            assert_eq!(introduction("README.md", text), None);
        }
        assert!(introduction("README.md", "Todo lists, with a license check.").is_some());
    }

    #[test]
    fn a_head_comment_is_read_past_the_licence() {
        for text in [
            "//! Presses apples into cider.\n\nuse a;",
            "#!/usr/bin/env python\n# Copyright 2020 The Authors\n\n\"\"\"\nPress\n~~~~~\n\nPresses apples into cider.\n\"\"\"\n",
            "/*\n * Copyright 2020\n *\n * Unless required by law, see the limitations\n * under the License.\n */\n\n// Presses apples into cider.\npackage press",
        ] {
            assert_eq!(head_comment(text).as_deref(), Some(SAID), "{text}");
        }
        assert_eq!(head_comment("use a;\n// Presses apples into cider."), None);
    }
}
