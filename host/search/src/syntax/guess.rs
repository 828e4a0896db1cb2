//! Definitions by the look of single lines, for what no grammar has parsed.

use super::{Definition, Kind};

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "class", "def", "defmodule", "defp", "enum", "fn", "fun", "func", "function", "interface", "message",
    "module", "object", "protocol", "record", "service", "struct", "sub", "trait", "type",
];
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "abstract", "async", "case", "data", "default", "export", "final", "internal", "local", "open", "override",
    "partial", "private", "protected", "pub", "pub(crate)", "public", "sealed", "static", "suspend", "unsafe",
];
const PROSE_ENDINGS: [&str; 5] = [".md", ".mdx", ".rst", ".txt", ".adoc"];

pub(crate) fn definitions(path: &str, lines: &[&str]) -> Vec<Definition> {
    lines.iter().enumerate().filter_map(|(number, line)| definition(path, number, line)).collect()
}

pub(super) fn definition(path: &str, number: usize, line: &str) -> Option<Definition> {
    let is_prose = PROSE_ENDINGS.iter().any(|ending| path.ends_with(ending));
    // A heading is a good place to cut, but defines nothing.
    let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let name =
        if is_prose { is_heading.then_some(None)? } else { Some(defined_name(line)?.to_owned()) };
    let keyword = line.split_whitespace().find(|word| !MODIFIERS.contains(word));
    let keyword = keyword.filter(|word| KEYWORDS.contains(word) && !line.contains('*'));
    Some(Definition {
        lines: number..number + 1,
        name,
        name_line: number,
        kind: keyword.map_or(Kind::Function, kind_of),
        parent: None,
        depth: 0,
        is_minor: false,
        is_guessed: true,
    })
}

fn kind_of(keyword: &str) -> Kind {
    match keyword {
        "class" | "object" | "record" => Kind::Class,
        "struct" | "message" => Kind::Struct,
        "interface" | "trait" | "protocol" | "service" => Kind::Interface,
        "module" | "defmodule" => Kind::Module,
        "enum" => Kind::Enum,
        "type" => Kind::Type,
        _ => Kind::Function,
    }
}

/// The name after a keyword such as `def`, or before the parameters of a C-like signature.
pub(crate) fn defined_name(line: &str) -> Option<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = line.split_whitespace().skip_while(|word| MODIFIERS.contains(word));
    let first = words.next()?;
    let name = match line.split_once('(') {
        Some((head, _))
            if !KEYWORDS.contains(&first)
                || head.split_whitespace().count() > 2 && !head.contains([':', '=', '<']) =>
        {
            let is_declared =
                line.starts_with(char::is_alphabetic) || !line.trim_start().starts_with(first);
            let is_signature = is_declared
                && head.trim().contains(' ')
                && !head.contains('=')
                && !line.ends_with([';', '.']);
            head.rsplit(|c| !is_name(c)).next().filter(|_| is_signature)?
        }
        _ if KEYWORDS.contains(&first) && !line.ends_with([';', ',']) => {
            words.next()?.trim_start_matches("self.").split(|c| !is_name(c)).next()?
        }
        _ => return None,
    };
    Some(name).filter(|name| !name.is_empty())
}

/// A comment, attribute or decorator.
pub(crate) fn is_preamble(line: &str) -> bool {
    let line = line.trim_start();
    ["//", "/*", "* ", "*/", "# ", "#[", "@", "-- "].iter().any(|start| line.starts_with(start))
        || matches!(line, "*" | "#")
}

#[cfg(test)]
mod tests {
    #[test]
    fn tells_signatures_from_other_lines() {
        for (line, name) in [
            ("  def self.find(id)", Some("find")),
            ("data class User(val id: Int)", Some("User")),
            ("    public async Task<int> Load(int id)", Some("Load")),
            ("static struct page *alloc_page(int order)", Some("alloc_page")),
            ("\tstruct page *page;", None),
            ("    return load(id)", None),
            ("total = sum(items)", None),
            ("#define SHIFT(x) 1", None),
        ] {
            assert_eq!(super::defined_name(line), name, "{line}");
        }
    }
}
