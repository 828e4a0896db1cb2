//! `pyproject.toml`, `setup.cfg`, `setup.py`, `requirements.txt`, and a built package's metadata.

use super::{Facts, keys, parse_toml, strings};
use crate::layout;
use crate::reader::Reader;

pub(super) fn read<'a>(reader: &mut Reader<'a>, facts: &mut Facts<'a>) -> Option<()> {
    let is_python = reader.paths().any(|path| is_manifest(path) || path == "pyproject.toml");
    if !is_python {
        return None;
    }
    if let Some(manifest) = reader.parse("pyproject.toml", parse_toml) {
        for table in [&manifest["project"], &manifest["tool"]["poetry"]] {
            facts.described_as(table["description"].as_str());
            facts.keywords.extend(strings(&table["keywords"]).into_iter().map(str::to_owned));
            let listed = table["dependencies"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|entry| entry.as_str());
            facts.dependencies.extend(listed.map(requirement).chain(keys(&table["dependencies"])));
            facts.programs.extend(
                strings(&table["scripts"]).into_iter().filter_map(|target| file_of(reader, target)),
            );
        }
    }
    for path in reader.paths().filter(|path| is_manifest(path)).take(5) {
        let text = reader.read(path, 16 << 10).unwrap_or_default();
        if path == "setup.py" {
            facts.described_as(described_in_setup(&text));
        }
        // In metadata, the README follows the first empty line.
        let has_body = matches!(layout::name(path), "METADATA" | "PKG-INFO");
        for line in text.lines().map(str::trim).take_while(|line| !(has_body && line.is_empty())) {
            let (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
            match key.trim() {
                _ if path == "requirements.txt" => facts.dependencies.push(requirement(line)),
                "Summary" => facts.described_as(Some(value)),
                "description" if path == "setup.cfg" => facts.described_as(Some(value)),
                "Requires-Dist" if !value.contains("extra") => {
                    facts.dependencies.push(requirement(value))
                }
                _ => facts.programs.extend(
                    line.split(['=', '"', '\''])
                        .filter(|part| part.contains(':'))
                        .filter_map(|target| file_of(reader, target)),
                ),
            }
        }
    }

    let is_top = |path: &&str| {
        layout::depth(path.trim_start_matches("src/")) == 1 && layout::is_source(path)
    };
    facts
        .programs
        .extend(reader.paths().filter(is_top).filter(|path| path.ends_with("/__main__.py")));
    let is_published = reader
        .paths()
        .any(|path| path == "pyproject.toml" || is_manifest(path) && path != "requirements.txt");
    facts.libraries.extend(
        reader.paths().filter(is_top).filter(|path| is_published && path.ends_with("/__init__.py")),
    );
    if layout::tests(&reader.app.files).iter().any(|path| path.ends_with(".py")) {
        facts.tested_with(if reader.existing("manage.py").is_some() {
            "python manage.py test"
        } else {
            "pytest"
        });
    }
    Some(())
}

/// The string that is given as `description`, and not as `long_description`.
fn described_in_setup(code: &str) -> Option<&str> {
    let mut keywords =
        code.match_indices("description").filter(|(at, _)| !code[..*at].ends_with('_'));
    keywords.find_map(|(at, keyword)| {
        let value = code[at + keyword.len()..]
            .trim_start()
            .strip_prefix('=')?
            .trim_start_matches([' ', '\n', '(']);
        let quote = value.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        value.trim_start_matches(quote).split(quote).next()
    })
}

/// One that is read by lines.
fn is_manifest(path: &str) -> bool {
    matches!(path, "setup.cfg" | "setup.py" | "PKG-INFO" | "requirements.txt")
        || path.split_once(".dist-info/").is_some_and(|(folder, name)| {
            !folder.contains('/') && matches!(name, "METADATA" | "entry_points.txt")
        })
}

/// The file of `package.module:function`.
pub(super) fn file_of<'a>(reader: &Reader<'a>, target: &str) -> Option<&'a str> {
    let module = target.split(':').next()?.trim().replace('.', "/");
    let places =
        [format!("{module}.py"), format!("{module}/__main__.py"), format!("{module}/__init__.py")];
    places
        .iter()
        .find_map(|path| reader.existing(path).or_else(|| reader.existing(&format!("src/{path}"))))
}

fn requirement(line: &str) -> String {
    line.trim()
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
        .next()
        .unwrap_or_default()
        .to_lowercase()
}
