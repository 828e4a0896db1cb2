//! An IDE's settings file, in which only servers' entries change. Comments, order and line ends stay.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, TableLike};
use toolbay_policy::table_or_insert;

use super::ide::Ide;

const ENTRY: &str = "toolbay";
const BOM: char = '\u{feff}';

pub struct Settings {
    ide: Ide,
    /// As it is on disk; empty if there is no file.
    pub text: String,
    /// toolbay's entry, or null.
    pub entry: Value,
    /// Every server's entry.
    pub servers: Map<String, Value>,
}

/// What the editors themselves accept.
fn parse_json(text: &str) -> anyhow::Result<CstRootNode> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    Ok(CstRootNode::parse(text, &options)?)
}

/// Any settings file of an IDE as data: TOML by its name, else JSON. Null if it is unusable.
pub(super) fn read_whole(file: &Path) -> Value {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let text = text.trim_start_matches(BOM);
    let parsed = match file.extension().is_some_and(|extension| extension == "toml") {
        true => toml::from_str(text).ok(),
        false => parse_json(text).ok().and_then(|root| root.value()?.to_serde_value()),
    };
    parsed.unwrap_or_default()
}

/// Of two members with one name, an IDE would use the last, and an edit would change the first.
fn member(object: &CstObject, name: &str) -> anyhow::Result<Option<CstObject>> {
    let count = object
        .properties()
        .iter()
        .filter(|property| {
            property.name().and_then(|name| name.decoded_value().ok()).as_deref() == Some(name)
        })
        .count();
    ensure!(count <= 1, "it has {name} twice; merge the two");
    object
        .get(name)
        .map(|property| {
            property.object_value().with_context(|| format!("its {name} is not an object"))
        })
        .transpose()
}

impl Settings {
    pub fn read(ide: Ide, file: &Path) -> anyhow::Result<Self> {
        let text = match std::fs::read_to_string(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text?,
        };
        Self::parse(ide, text)
    }

    fn parse(ide: Ide, text: String) -> anyhow::Result<Self> {
        let content = text.trim_start_matches(BOM);
        let servers = if ide == Ide::Codex {
            toml::from_str::<Value>(content)?[ide.key()].clone()
        } else {
            let root =
                parse_json(content)?.object_value_or_create().context("it is not a JSON object")?;
            let servers = member(&root, ide.key())?;
            servers.as_ref().map(|servers| member(servers, ENTRY)).transpose()?;
            servers.and_then(|servers| servers.to_serde_value()).unwrap_or_default()
        };
        let (entry, servers) =
            (servers[ENTRY].clone(), servers.as_object().cloned().unwrap_or_default());
        Ok(Self { ide, text, entry, servers })
    }

    /// The text with these keys set in the entry, or with none, without the entry.
    pub fn with(&self, keys: Option<&Map<String, Value>>) -> anyhow::Result<String> {
        self.edit(ENTRY, keys)
    }

    /// The text with these keys set in the entry, and without some other servers.
    pub fn replacing(&self, others: &[&str], keys: &Map<String, Value>) -> anyhow::Result<String> {
        others.iter().try_fold(self.with(Some(keys))?, |text, other| {
            Self::parse(self.ide, text)?.edit(other, None)
        })
    }

    fn edit(&self, name: &str, keys: Option<&Map<String, Value>>) -> anyhow::Result<String> {
        let content = self.text.trim_start_matches(BOM);
        let mut edited = if self.ide == Ide::Codex {
            self.edit_toml(content, name, keys)?
        } else {
            self.edit_json(content, name, keys)?
        };
        if content.contains("\r\n") {
            edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Ok(self.text[..self.text.len() - content.len()].to_owned() + &edited)
    }

    fn edit_json(
        &self,
        text: &str,
        name: &str,
        keys: Option<&Map<String, Value>>,
    ) -> anyhow::Result<String> {
        let root = parse_json(text)?;
        let servers = root.object_value_or_set().object_value_or_set(self.ide.key());
        match keys {
            Some(keys) => set_json(&servers.object_value_or_set(name), keys, &self.entry),
            None => member(&servers, name)?
                .and(servers.get(name))
                .into_iter()
                .for_each(|entry| entry.remove()),
        }
        Ok(root.to_string())
    }

    fn edit_toml(
        &self,
        text: &str,
        name: &str,
        keys: Option<&Map<String, Value>>,
    ) -> anyhow::Result<String> {
        let mut document: DocumentMut = text.parse()?;
        let servers = table(document.as_table_mut(), self.ide.key())?;
        match keys {
            Some(keys) => set_toml(table(servers, name)?, keys, &self.entry)?,
            None => {
                // A comment above it may be about what came before, so it stays where it is.
                let removed = servers.remove(name);
                let above = removed.as_ref().and_then(|entry| {
                    Some(entry.as_table()?.decor().prefix()?.as_str()?.replace('\r', ""))
                });
                if let Some(above) = above.filter(|above| above.contains('#')) {
                    let (mut edited, text) = (document.to_string(), text.replace("\r\n", "\n"));
                    let place = edited
                        .bytes()
                        .zip(text.bytes())
                        .take_while(|(a, b)| a == b)
                        .count()
                        .min(text.find(&above).unwrap_or(0));
                    edited.insert_str(edited.floor_char_boundary(place), &above);
                    return Ok(edited);
                }
            }
        }
        Ok(document.to_string())
    }
}

fn set_json(object: &CstObject, keys: &Map<String, Value>, known: &Value) {
    for (key, value) in keys.iter().filter(|(key, value)| known[*key] != **value) {
        let text = |value: &Value| CstInputValue::from(value.as_str().unwrap_or_default());
        let input = match value {
            Value::Object(members) => {
                set_json(&object.object_value_or_set(key), members, &known[key]);
                continue;
            }
            Value::Array(items) => CstInputValue::Array(items.iter().map(text).collect()),
            other => text(other),
        };
        match object.get(key) {
            Some(property) => property.set_value(input),
            None => drop(object.append(key, input)),
        }
    }
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> anyhow::Result<&'a mut dyn TableLike> {
    table_or_insert(parent, key).with_context(|| format!("its {key} is not a table"))
}

fn set_toml(
    entry: &mut dyn TableLike,
    keys: &Map<String, Value>,
    known: &Value,
) -> anyhow::Result<()> {
    for (key, value) in keys.iter().filter(|(key, value)| known[*key] != **value) {
        let mut new: toml_edit::Value = match value {
            Value::Object(members) => {
                set_toml(table(entry, key)?, members, &known[key])?;
                continue;
            }
            Value::Array(items) => {
                // A list that only grows keeps its layout, and the items that are not strings.
                let kept = known[key].as_array().filter(|kept| items.starts_with(kept));
                if let Some((kept, list)) =
                    kept.zip(entry.get_mut(key).and_then(Item::as_array_mut))
                {
                    list.extend(items[kept.len()..].iter().filter_map(Value::as_str));
                    continue;
                }
                items.iter().filter_map(Value::as_str).collect()
            }
            other => other.as_str().unwrap_or_default().into(),
        };
        match entry.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => drop(entry.insert(key, new.into())),
        }
    }
    Ok(())
}
