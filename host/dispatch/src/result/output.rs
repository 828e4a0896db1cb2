//! Checking what a tool has answered, and cutting it to size.

use serde_json::Value;

use super::limit::{DEFAULT_BYTES, Limit};
use super::reply::{Content, Reply};
use super::shrink::shrink;
use crate::content::{Block, Message, ResultError};
use crate::context::RequestContext;
use crate::failure::Failure;
use crate::outcome::Outcome;
use crate::tool::Tool;

/// What a tool has answered. It is neither checked nor cut yet.
pub enum Output {
    /// Text.
    Text(String),
    /// What the tool claims is a JSON object.
    Json(String),
    /// An object that the host has made.
    Object(Value),
    /// What the tool claims is a JSON list of content blocks.
    Blocks(String),
    /// The same, and the structure that the tool gives beside them.
    BlocksAndObject(String, Value),
}

/// A result that was too long.
pub(super) struct Cut {
    /// All of it, as text.
    pub whole: String,
    /// How much of that text's start the caller gets.
    pub shown: usize,
}

type Fitted = (Content, Option<Cut>);

#[derive(Debug, thiserror::Error)]
#[error("{name} gave an unusable result: {cause}.\nThis is a bug in the module {module}.")]
struct UnusableResult {
    name: String,
    module: String,
    cause: ResultError,
}

impl RequestContext {
    /// A tool's answer, as this caller gets it.
    pub(crate) fn reply(&self, tool: &Tool, output: Output) -> Result<Reply, Failure> {
        let unusable = |cause: ResultError| {
            let (name, module) = (tool.name.clone(), tool.module.clone());
            Failure::failed(Outcome::BadResult, UnusableResult { name, module, cause })
        };
        let limit = self.result_limit();
        let (content, cut) = output.fit(limit).map_err(unusable)?;
        let fits = |value: &Value| value.to_string().len() <= limit.cut;
        match (tool.check_result(content.structured()), cut) {
            (checked, None) => checked.map(|()| Reply::new(content)).map_err(unusable),
            // Code would take the part for the whole, and might write it back.
            (_, Some(_)) if self.window.caller.is_script => Ok(self.error_reply(format!(
                "The call has succeeded, but its result has more than {limit}. Ask for less."
            ))),
            (Ok(()), Some(cut)) if content.structured().is_none_or(fits) => {
                Ok(self.with_cut_notice((content, Some(cut))))
            }
            // It cannot be cut and keep its schema, and only an error may do without one.
            (_, Some(cut)) => {
                let preface =
                    "The call has succeeded, but its result is too long to keep its schema:";
                Ok(self.error_reply(format!("{preface}\n{}", cut.whole)))
            }
        }
    }

    /// A result that says that the call has failed.
    pub(crate) fn error_reply(&self, message: String) -> Reply {
        self.with_cut_notice(fit_text(message, self.result_limit())).into_error()
    }

    fn with_cut_notice(&self, (content, cut): Fitted) -> Reply {
        Reply::new(content).with_notice(cut.map(|cut| {
            let (size, limit) = (cut.whole.len().div_ceil(1024), self.result_limit());
            let rest = self.keep(cut).map(|how| format!(" {how}")).unwrap_or_default();
            format!(
                "This result was cut from {size} KiB to the limit of {limit}. Ask for less: a \
                 narrower path, range, filter or limit. A cursor in it passes over what was cut.{rest}"
            )
        }))
    }
}

impl Output {
    fn fit(self, limit: Limit) -> Result<Fitted, ResultError> {
        let (value, cut) = match self {
            Self::Text(text) => return Ok(fit_text(text, limit)),
            Self::Blocks(json) => {
                return fit_blocks(&json, limit)
                    .map(|(blocks, cut)| (Content::Blocks(blocks), cut));
            }
            // A client shows one or the other, so each has the whole limit.
            Self::BlocksAndObject(json, value) if value.is_object() => {
                let (blocks, cut) = fit_blocks(&json, limit)?;
                let (value, cut_of_value) = fit_value(value, limit)?;
                return Ok((Content::Both(blocks, value), cut.or(cut_of_value)));
            }
            Self::BlocksAndObject(..) => return Err(ResultError::NotObject),
            Self::Json(json) if json.len() <= limit.whole => (serde_json::from_str(&json)?, None),
            // It may fit without its spaces and needless escapes.
            Self::Json(json) if json.len() <= DEFAULT_BYTES => {
                fit_value(serde_json::from_str(&json)?, limit)?
            }
            // Parsed whole, it would take many times its size.
            Self::Json(json) => cut_json(json, limit)?,
            Self::Object(value) => fit_value(value, limit)?,
        };
        if !value.is_object() {
            return Err(ResultError::NotObject);
        }
        Ok((Content::Structured(value), cut))
    }
}

fn fit_text(whole: String, limit: Limit) -> Fitted {
    if whole.len() <= limit.whole {
        return (Content::Text(whole), None);
    }
    let shown = whole.floor_char_boundary(limit.cut);
    (Content::Text(whole[..shown].into()), Some(Cut { whole, shown }))
}

/// The blocks' texts are cut as one text would be.
fn fit_blocks(json: &str, limit: Limit) -> Result<(Vec<Block>, Option<Cut>), ResultError> {
    let mut blocks: Vec<Block> =
        Message::parse_all(json)?.into_iter().map(|message| message.block).collect();
    let texts: Vec<&mut String> = blocks.iter_mut().filter_map(Block::text_mut).collect();
    let whole = texts.iter().map(|text| text.as_str()).collect::<Vec<_>>().join("\n");
    if whole.len() <= limit.whole {
        return Ok((blocks, None));
    }
    let shown = whole.floor_char_boundary(limit.cut);
    let mut start = 0;
    for text in texts {
        let left = shown.saturating_sub(start);
        start += text.len() + 1;
        text.truncate(left);
    }
    Ok((blocks, Some(Cut { whole, shown })))
}

fn fit_value(value: Value, limit: Limit) -> serde_json::Result<(Value, Option<Cut>)> {
    let json = value.to_string();
    if json.len() <= limit.whole { Ok((value, None)) } else { cut_json(json, limit) }
}

fn cut_json(whole: String, limit: Limit) -> serde_json::Result<(Value, Option<Cut>)> {
    let value = shrink(serde_json::from_str(&whole)?, limit.cut)?;
    let same = whole.bytes().zip(value.to_string().bytes()).take_while(|(a, b)| a == b).count();
    Ok((value, Some(Cut { shown: whole.floor_char_boundary(same), whole })))
}
