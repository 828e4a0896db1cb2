//! `Dockerfile`.

use super::{Facts, python};
use crate::layout;
use crate::reader::Reader;

pub(super) fn read<'a>(reader: &mut Reader<'a>, facts: &mut Facts<'a>) -> Option<()> {
    let path =
        ["Dockerfile", "Containerfile"].into_iter().find_map(|name| reader.existing(name))?;
    let text = reader.read(path, 32 << 10)?.replace("\\\n", " ");
    for (instruction, rest) in
        text.lines().filter_map(|line| line.trim().split_once(char::is_whitespace))
    {
        match &*instruction.to_ascii_uppercase() {
            "EXPOSE" => facts.listens = true,
            "LABEL" => facts.described_as(
                rest.split_once("description=\"").and_then(|(_, rest)| rest.split('"').next()),
            ),
            "CMD" | "ENTRYPOINT" => {
                // Not the configuration that it is given.
                let is_program = |path: &&str| {
                    layout::language(path).is_some()
                        || layout::folder(path) == "bin"
                        || *path == "entrypoint"
                };
                let words = rest
                    .split(['[', ']', '"', '\'', ',', ' '])
                    .filter(|word| !word.is_empty() && !word.starts_with('-'));
                facts.programs.extend(words.filter_map(|word| {
                    copied_from(reader, word)
                        .filter(is_program)
                        .or_else(|| python::file_of(reader, word))
                }));
            }
            _ => {}
        }
    }
    if facts.programs.is_empty()
        && facts.libraries.is_empty()
        && layout::usual_entry_points(reader.app).is_empty()
    {
        facts.programs.push(path);
    }
    Some(())
}

/// The app's file that a path in the image ends with.
fn copied_from<'a>(reader: &Reader<'a>, path: &str) -> Option<&'a str> {
    let mut ends =
        std::iter::successors(Some(path), |path| path.split_once('/').map(|(_, rest)| rest));
    ends.find_map(|end| reader.existing(end))
}
