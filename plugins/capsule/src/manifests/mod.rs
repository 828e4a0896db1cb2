//! What an app's manifests declare. Each ecosystem adds to the same facts.

mod cargo;
mod docker;
mod go;
mod maven;
mod npm;
mod python;

use serde_json::Value;

use crate::reader::Reader;

#[derive(Default)]
pub(crate) struct Facts<'a> {
    pub description: Option<String>,
    /// Files that start a program.
    pub programs: Vec<&'a str>,
    /// Files that other code imports.
    pub libraries: Vec<&'a str>,
    pub dependencies: Vec<String>,
    pub keywords: Vec<String>,
    pub test_command: Option<String>,
    /// It opens a port.
    pub listens: bool,
    /// It gathers other packages.
    pub has_members: bool,
}

impl<'a> Facts<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Self {
        let mut facts = Self::default();
        for read in [cargo::read, go::read, maven::read, python::read, npm::read, docker::read] {
            read(reader, &mut facts);
        }
        // The folder may be a package itself, with its manifest further up.
        facts
            .libraries
            .extend(["__init__.py", "lib.rs"].iter().filter_map(|path| reader.existing(path)));
        let has_test_target = |text: &str| text.lines().any(|line| line.starts_with("test:"));
        if facts.test_command.is_none()
            && reader.read("Makefile", 32 << 10).is_some_and(|text| has_test_target(&text))
        {
            facts.tested_with("make test");
        }
        facts
    }

    /// The first description counts, unless it is one that a project generator leaves.
    fn described_as(&mut self, description: Option<&str>) {
        let is_real = |text: &&str| {
            let text = text.trim().to_lowercase();
            text != "todo"
                && text.chars().any(char::is_alphabetic)
                && ![
                    "add your description",
                    "demo project for",
                    "todo:",
                    "unknown",
                    "${",
                    "<",
                    "[!",
                    "#",
                ]
                .iter()
                .any(|start| text.starts_with(start))
        };
        self.description =
            self.description.take().or(description.filter(is_real).map(crate::prose::sentences));
    }

    fn tested_with(&mut self, command: &str) {
        self.test_command.get_or_insert_with(|| command.to_owned());
    }
}

fn parse_toml(text: &str) -> Result<Value, toml::de::Error> {
    toml::from_str(text)
}

/// Every string in a value, at any depth.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => members.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn keys(value: &Value) -> impl Iterator<Item = String> {
    value.as_object().into_iter().flatten().map(|(key, _)| key.to_lowercase())
}
