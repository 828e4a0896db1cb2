//! Asking the user on the terminal: a confirmation, or a plugin's form.

use std::io::{self, BufRead, BufReader, Write};

use serde_json::{Map, Value};
use toolbay_os::Terminal;
use toolbay_types::question::{Form, FormAnswer};

use crate::output::{plain, printable};

/// Without a terminal, or once its input has ended, the form counts as closed.
pub fn ask_on_terminal(form: &Form) -> FormAnswer {
    let answer = Terminal::of_this_process().map(|Terminal { input, output }| {
        Dialog { input: BufReader::new(input), output }.fill_in(form)
    });
    answer.and_then(Result::ok).unwrap_or(FormAnswer::Cancel)
}

struct Dialog<Input, Output> {
    input: Input,
    output: Output,
}

impl<Input: BufRead, Output: Write> Dialog<Input, Output> {
    fn fill_in(&mut self, Form { message, schema }: &Form) -> io::Result<FormAnswer> {
        writeln!(self.output, "{}\n", printable(message))?;
        let fields = schema["properties"].as_object().cloned().unwrap_or_default();
        let question = if fields.is_empty() { "Go ahead? [y/N]" } else { "Fill it in? [y/N]" };
        if truth_of(&self.read(question)?) != Some(true) {
            return Ok(FormAnswer::Decline);
        }
        let mut content = Map::new();
        for (name, field) in fields {
            let required = schema["required"].as_array();
            let is_required =
                required.is_some_and(|names| names.iter().any(|other| *other == name));
            content.extend(self.field(&name, &field, is_required)?.map(|value| (name, value)));
        }
        Ok(FormAnswer::Accept { content: Some(content) })
    }

    /// Asks until the answer is of the field's type.
    fn field(&mut self, name: &str, field: &Value, is_required: bool) -> io::Result<Option<Value>> {
        let (kind, choices) = (field["type"].as_str().unwrap_or("string"), choices_of(field));
        let expected = match kind {
            "array" => format!("any of {}, with commas between", choices.join(", ")),
            _ if !choices.is_empty() => format!("one of {}", choices.join(", ")),
            "boolean" => "y or n".into(),
            "string" => "text".into(),
            other => other.into(),
        };
        let label = field["title"].as_str().unwrap_or(name);
        let about =
            field["description"].as_str().map(|text| format!("{text}; ")).unwrap_or_default();
        let default = field.get("default").map(|value| format!(" [{}]", plain(value)));
        loop {
            let typed = self.read(&format!(
                "{label} ({about}{expected}){}:",
                default.as_deref().unwrap_or("")
            ))?;
            if typed.is_empty() && (default.is_some() || !is_required) {
                return Ok(field.get("default").cloned());
            }
            if let Some(value) = parse(&typed, kind, &choices).filter(|_| !typed.is_empty()) {
                return Ok(Some(value));
            }
        }
    }

    fn read(&mut self, prompt: &str) -> io::Result<String> {
        write!(self.output, "{} ", printable(prompt))?;
        let mut line = String::new();
        if self.input.read_line(&mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(line.trim().into())
    }
}

/// The values of a choice, in any of MCP's five spellings.
fn choices_of(field: &Value) -> Vec<String> {
    let choice = field.get("items").unwrap_or(field);
    let options =
        ["enum", "oneOf", "anyOf"].iter().filter_map(|key| choice[key].as_array()).flatten();
    options.map(|option| plain(option.get("const").unwrap_or(option))).collect()
}

fn parse(typed: &str, kind: &str, choices: &[String]) -> Option<Value> {
    let chosen = |typed: &str| {
        let same = choices.iter().find(|choice| *choice == typed);
        same.or_else(|| choices.iter().find(|choice| choice.eq_ignore_ascii_case(typed))).cloned()
    };
    match kind {
        "array" => typed.split(',').map(|item| chosen(item.trim())).collect(),
        _ if !choices.is_empty() => chosen(typed).map(Value::from),
        "boolean" => truth_of(typed).map(Value::from),
        "integer" => typed.parse::<i64>().ok().map(Value::from),
        "number" => typed.parse::<serde_json::Number>().ok().map(Value::from),
        _ => Some(typed.into()),
    }
}

fn truth_of(typed: &str) -> Option<bool> {
    match typed.to_lowercase().as_str() {
        "y" | "yes" | "true" => Some(true),
        "n" | "no" | "false" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_field_is_asked_until_its_answer_fits() {
        let properties = json!({
            "name": {"type": "string"},
            "age": {"type": "integer", "default": 30},
            "score": {"type": "number"},
            "note": {"type": "string"},
            "size": {"type": "string", "oneOf": [{"const": "small"}, {"const": "large"}]},
            "tags": {"type": "array", "items": {"enum": ["a", "b"]}},
            "public": {"type": "boolean"},
        });
        let schema = json!({"properties": properties, "required": ["name"]});
        let input = &b"Y\n\nAda\r\n\nhigh\n9.5\n\nhuge\nLarge\na, b\nno\n"[..];
        let form = Form { message: "Who?".into(), schema };
        let answer = Dialog { input, output: Vec::new() }.fill_in(&form).unwrap();
        let content = json!({
            "name": "Ada", "age": 30, "score": 9.5, "size": "large", "tags": ["a", "b"], "public": false,
        });
        assert_eq!(json!(answer), json!({"action": "accept", "content": content}));
    }
}
