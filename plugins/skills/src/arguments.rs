//! From a step's templates to the arguments that its tool's schema wants.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use toolbay_sdk::Result;
use toolbay_yaml::{loss_warning, losses, quote_hash_words};

use crate::inputs::converted;
use crate::skill::parse_yaml;
use crate::template::Templates;

/// Private-use characters, which stand around the number of a value while its surroundings are parsed.
const OPEN: char = '\u{e000}';
const CLOSE: char = '\u{e001}';

/// `warnings` is told of any value that the YAML around it drops.
pub(crate) fn render(
    templates: &Templates,
    args: &Map<String, Value>,
    schema: &Value,
    warnings: &mut BTreeSet<String>,
) -> Result<Value> {
    let argument = |(name, template): (&String, &Value)| {
        let schema = &schema["properties"][name];
        let value = match (schema["type"].as_str(), template) {
            (_, Value::String(template)) if schema["contentMediaType"] == "application/yaml" => {
                as_yaml(templates, template, warnings)?
            }
            (Some("string"), _) => templates.render(template)?,
            _ => templates.render_typed(template)?,
        };
        let value = match schema["type"].as_str() {
            Some("string") if value.is_object() || value.is_array() => value.to_string().into(),
            Some(kind)
                if kind != "string"
                    && value.as_str().is_some_and(|text| text.trim().is_empty()) =>
            {
                Value::Null
            }
            // What does not fit is left for the host to refuse.
            Some(kind) => converted(&value, kind).unwrap_or(value),
            None => value,
        };
        Ok((name.clone(), value))
    };
    args.iter().map(argument).collect()
}

/// The template gives the structure, and no value can add to it: a quote or a colon in one stays text.
fn as_yaml(
    templates: &Templates,
    template: &str,
    warnings: &mut BTreeSet<String>,
) -> Result<Value> {
    let (text, ranges) = templates.text_with_values(template)?;
    if ranges.is_empty() {
        return Ok(text.into());
    }
    let (mut skeleton, mut values, mut done) = (String::new(), Vec::new(), 0);
    for range in ranges {
        skeleton += &text[done..range.start];
        let is_quoted = skeleton.ends_with(['"', '\'']);
        skeleton += &format!("{OPEN}{}{CLOSE}", values.len());
        done = range.end;
        values.push((&text[range], is_quoted));
    }
    skeleton += &text[done..];
    let is_one_line = !skeleton.trim().contains('\n');
    let is_text = |rest: &str| rest.starts_with(char::is_alphanumeric) || rest.contains(OPEN);
    let source = quote_hash_words(&skeleton, is_text);
    let mut lost = losses(&source);
    let structure = match parse_yaml(&source) {
        _ if is_one_line && skeleton.contains(" #") => skeleton.trim().into(),
        Ok(structure) if structure.is_object() || structure.is_array() => {
            // The other comments are the author's own.
            lost.retain(|part| part.contains(OPEN) || !part.starts_with('#'));
            let lost: Vec<String> = lost.iter().map(|part| fill(part, &values)).collect();
            warnings.extend(loss_warning(&lost));
            structure
        }
        Ok(scalar) if lost.is_empty() => scalar,
        Err(error) if !is_one_line => {
            return Err(format!("the argument is not valid YAML: {error}").into());
        }
        _ => skeleton.trim().into(),
    };
    // JSON is YAML that means the same to every reader.
    Ok(filled(structure, &values).to_string().into())
}

fn value_of<'a>(number: &str, values: &[(&'a str, bool)]) -> Option<(&'a str, bool)> {
    values.get(number.parse::<usize>().ok()?).copied()
}

fn fill(text: &str, values: &[(&str, bool)]) -> String {
    let mut parts = text.split(OPEN);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        let (number, rest) = part.split_once(CLOSE).unwrap_or(("", part));
        done + value_of(number, values).map_or("", |(value, _)| value) + rest
    })
}

fn filled(structure: Value, values: &[(&str, bool)]) -> Value {
    match structure {
        Value::String(text) => {
            match text
                .strip_prefix(OPEN)
                .and_then(|rest| value_of(rest.strip_suffix(CLOSE)?, values))
            {
                Some((value, false)) => unquoted(value),
                _ => fill(&text, values).into(),
            }
        }
        Value::Array(items) => items.into_iter().map(|item| filled(item, values)).collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(name, member)| (fill(&name, values), filled(member, values)))
            .collect(),
        other => other,
    }
}

/// A value that stands alone has the type that it spells exactly, as a number or the output of `tojson` does.
fn unquoted(text: &str) -> Value {
    match (text, serde_json::from_str::<Value>(text)) {
        ("True" | "False", _) => (text == "True").into(),
        (_, Ok(Value::Number(number))) if number.to_string() != text => text.into(),
        (_, parsed) => parsed.unwrap_or_else(|_| text.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_fit_their_schema_and_values_stay_text() {
        let mut templates = Templates::new();
        let odd = "say \"hi\"\nadmin: true # {{ 7 * 7 }}";
        templates.define(
            "v",
            &json!({"odd": odd, "n": 5, "yes": true, "list": ["a"], "version": "1.10"}),
        );
        let yaml = json!({"contentMediaType": "application/yaml"});
        let as_json = |value: Value| json!(value.to_string());
        for (schema, template, expected) in [
            (json!({"type": "integer"}), json!("{{ v.n }}0"), json!(50)),
            (json!({"type": "integer"}), json!("{{ v.missing }}"), json!(null)),
            (json!({"type": "boolean"}), json!("{% if v.yes %}True{% endif %}"), json!(true)),
            (json!({"type": "string"}), json!("{{ v.n }}"), json!("5")),
            (json!({"type": "string"}), json!(123), json!("123")),
            (json!({"type": "array"}), json!("{{ v.list }}"), json!(["a"])),
            (json!({"type": "object"}), json!({"a": "{{ v.odd }}"}), json!({"a": odd})),
            (
                yaml.clone(),
                json!("a: \"{{ v.odd }}\"\nb: {{ v.odd }}!\n"),
                as_json(json!({"a": odd, "b": format!("{odd}!")})),
            ),
            (
                yaml.clone(),
                json!("a: {{ v.n }}\nb: '{{ v.n }}'\nc: {{ v.version }}"),
                as_json(json!({"a": 5, "b": "5", "c": "1.10"})),
            ),
            (yaml.clone(), json!("{{ v.odd }}"), as_json(json!(odd))),
            (
                yaml.clone(),
                json!("a: see #{{ v.n }}\nb: 1"),
                as_json(json!({"a": "see #5", "b": 1})),
            ),
            (yaml.clone(), json!("# {{ v.n }}\nDone"), as_json(json!("# 5\nDone"))),
            (yaml, json!("see #{{ v.n }}"), as_json(json!("see #5"))),
        ] {
            let args = Map::from_iter([("x".into(), template.clone())]);
            let (schema, mut warnings) = (json!({"properties": {"x": schema}}), BTreeSet::new());
            let rendered = render(&templates, &args, &schema, &mut warnings).unwrap();
            assert_eq!((&rendered["x"], warnings.len()), (&expected, 0), "{template}");
        }
    }
}
