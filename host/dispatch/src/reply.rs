//! A tool's result, cut to a size that a model can take.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::content::{Block, Message, ResultError};

/// The most bytes of a result.
const MAX_BYTES: usize = 256 << 10;
/// The key under which a structured result carries what the host has to say.
pub(crate) const NOTICE_KEY: &str = "toolbay_notice";
/// How deep a cut goes into nested values.
const MAX_DEPTH: usize = 32;

/// The result of a call.
///
/// Some clients show the model only the text and others only the structure, so each is complete.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reply {
    content: Content,
    /// Whether the call was refused or failed.
    pub is_error: bool,
    notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Content {
    Text(String),
    Structured(Value),
    Blocks(Vec<Block>),
}

/// The text of a reply that is marked as an error.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ErrorReply(String);

impl Reply {
    /// A text. One that is too long loses its end.
    pub fn text(mut text: String) -> Self {
        let notices = Vec::from_iter(cut_notice(text.len()));
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        Self { content: Content::Text(text), is_error: false, notices }
    }

    /// A result that says that the call has failed.
    pub fn error(message: String) -> Self {
        Self { is_error: true, ..Self::text(message) }
    }

    /// Parses a JSON object. One that is too long loses the ends of its lists and strings.
    pub fn json(json: &str) -> Result<Self, ResultError> {
        let raw: &RawValue = serde_json::from_str(json)?;
        let value = shrink(raw, MAX_BYTES, 0)?;
        if !value.is_object() {
            return Err(ResultError::NotObject);
        }
        Ok(Self {
            content: Content::Structured(value),
            is_error: false,
            notices: Vec::from_iter(cut_notice(json.len())),
        })
    }

    /// Parses a list of content blocks, whose texts together are cut as one would be.
    pub fn blocks(json: &str) -> Result<Self, ResultError> {
        let mut blocks: Vec<Block> =
            Message::parse_all(json)?.into_iter().map(|message| message.block).collect();
        let mut length = 0;
        for text in blocks.iter_mut().filter_map(Block::text_mut) {
            let left = MAX_BYTES.saturating_sub(length);
            length += text.len();
            text.truncate(text.floor_char_boundary(left));
        }
        Ok(Self {
            content: Content::Blocks(blocks),
            is_error: false,
            notices: Vec::from_iter(cut_notice(length)),
        })
    }

    /// An object that the host has made, which is parsed only if it must be cut.
    pub fn object(value: Value) -> Result<Self, ResultError> {
        let json = value.to_string();
        if json.len() > MAX_BYTES {
            return Self::json(&json);
        }
        Ok(Self { content: Content::Structured(value), is_error: false, notices: Vec::new() })
    }

    /// The structure, if it has one.
    pub fn structured(&self) -> Option<&Value> {
        match &self.content {
            Content::Structured(value) => Some(value),
            Content::Text(_) | Content::Blocks(_) => None,
        }
    }

    /// For a tool or a job, which reads the result itself.
    pub fn into_result(self) -> Result<(String, Option<Value>), ErrorReply> {
        let is_error = self.is_error;
        let (texts, structured) = self.into_parts();
        if is_error {
            Err(ErrorReply(texts.join("\n")))
        } else {
            Ok((texts.join("\n"), structured))
        }
    }

    /// Whether it was too long, and has been cut.
    pub fn is_cut(&self) -> bool {
        !self.notices.is_empty()
    }

    pub(crate) fn with_notice(mut self, notice: Option<String>) -> Self {
        self.notices.extend(notice);
        self
    }

    /// The content, and the structure if there is one. Both have the host's notices.
    pub fn into_blocks(self) -> (Vec<Block>, Option<Value>) {
        let block = |text| Block::Text { text };
        let blocks = match self.content {
            Content::Text(text) => vec![block(text)],
            Content::Blocks(blocks) => blocks,
            Content::Structured(mut value) => {
                if !self.notices.is_empty() {
                    value[NOTICE_KEY] = self.notices.join("\n").into();
                }
                return (vec![block(value.to_string())], Some(value));
            }
        };
        (blocks.into_iter().chain(self.notices.into_iter().map(block)).collect(), None)
    }

    /// The same as text.
    pub fn into_parts(self) -> (Vec<String>, Option<Value>) {
        let (blocks, structured) = self.into_blocks();
        (blocks.into_iter().map(Block::into_text).collect(), structured)
    }
}

fn cut_notice(length: usize) -> Option<String> {
    (length > MAX_BYTES).then(|| {
        format!(
            "This result was cut from {} KiB to the limit of {} KiB. Ask for less: a narrower \
             path, range, filter or limit.",
            length.div_ceil(1024),
            MAX_BYTES >> 10
        )
    })
}

/// Parses about `budget` bytes' worth of a value, and keeps its shape.
fn shrink(raw: &RawValue, budget: usize, depth: usize) -> serde_json::Result<Value> {
    let json = raw.get();
    if json.len() <= budget {
        return serde_json::from_str(json);
    }
    Ok(match json.as_bytes()[0] {
        b'"' => {
            let mut text: String = serde_json::from_str(json)?;
            // In proportion, because escapes make the JSON longer than the text.
            text.truncate(text.floor_char_boundary(budget * text.len() / json.len()));
            text.into()
        }
        b'[' | b'{' if depth == MAX_DEPTH => Value::Null,
        b'[' => {
            let (mut kept, mut left) = (Vec::new(), budget);
            for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
                let rest = left.checked_sub(item.get().len() + 1);
                if rest.is_some() || kept.is_empty() {
                    kept.push(shrink(item, left, depth + 1)?);
                }
                let Some(rest) = rest else { break };
                left = rest;
            }
            kept.into()
        }
        b'{' => {
            // The smallest first, so that only the large members are cut.
            let mut members: IndexMap<String, &RawValue> = serde_json::from_str(json)?;
            members.sort_by_key(|_, member| member.get().len());
            let (mut kept, mut left) = (Map::new(), budget);
            for (position, (name, member)) in members.iter().enumerate() {
                let Some(rest) = left.checked_sub(name.len() + 4) else { break };
                let share = rest / (members.len() - position).min(4);
                kept.insert(name.clone(), shrink(member, share, depth + 1)?);
                left = rest.saturating_sub(member.get().len().min(share.max(24)));
            }
            kept.into()
        }
        _ => serde_json::from_str(json)?,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_structure_is_cut_but_keeps_its_shape() {
        let rows: Vec<Value> = (0..100_000).map(|n| json!({"n": n})).collect();
        let keys: Map<String, Value> = (0..100_000).map(|n| (n.to_string(), n.into())).collect();
        let long = json!({"rows": rows, "text": "é\n".repeat(1 << 20), "keys": keys, "total": 7});

        let (texts, value) = Reply::json(&long.to_string()).unwrap().into_parts();
        let value = value.unwrap();
        assert!(
            (MAX_BYTES * 9 / 10..MAX_BYTES + 200).contains(&texts[0].len()),
            "{}",
            texts[0].len()
        );
        assert_eq!((&value["total"], &value["rows"][100]), (&json!(7), &json!({"n": 100})));
        assert!(value["text"].as_str().unwrap().starts_with("é\né\n"));
        assert!(value[NOTICE_KEY].as_str().unwrap().contains("limit of 256 KiB"));
    }
}
