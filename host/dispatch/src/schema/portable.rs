//! Rewrites a schema into the part of JSON Schema that every MCP client accepts: no `$ref`, no
//! alternatives at the top, no lists of types, no number formats, no bare booleans, `properties`
//! on every object and `items` on every array.
//!
//! Where that cannot say the same, the result says less, so a conforming value still conforms.

use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

/// Inlining references can multiply a schema's size. Past these, a part becomes "anything".
const MAX_PARTS: usize = 2000;
const MAX_DEPTH: usize = 32;
const MAX_GROWTH: usize = 8;
const SPARE_BYTES: usize = 32 << 10;

/// Keywords that hold no subschema, and so pass through as they are.
#[rustfmt::skip]
const PLAIN_KEYWORDS: &[&str] = &[
    "title", "description", "default", "examples", "deprecated", "type", "enum", "const", "required",
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems",
    "contentMediaType",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// Null is left out: a client can omit the parameter instead.
    Input,
    Output,
}

pub(crate) fn portable(schema: &Value, direction: Direction) -> Schema {
    let bytes_left = MAX_GROWTH * schema.to_string().len() + SPARE_BYTES;
    let mut rewriter =
        Rewriter { root: schema, direction, parts_left: MAX_PARTS, bytes_left, path: Vec::new() };
    let mut top = rewriter.rewrite(schema);
    for keyword in ["allOf", "anyOf"] {
        let Some(Value::Array(alternatives)) = top.shift_remove(keyword) else { continue };
        // The model still has to learn of their parameters.
        let parameters =
            alternatives.iter().filter_map(|schema| schema["properties"].as_object()).flatten();
        if let (Direction::Input, Some(Value::Object(own))) = (direction, top.get_mut("properties"))
        {
            for (name, schema) in parameters {
                own.entry(name).or_insert_with(|| schema.clone());
            }
        }
    }
    top
}

struct Rewriter<'a> {
    root: &'a Value,
    direction: Direction,
    parts_left: usize,
    bytes_left: usize,
    /// The schemas being rewritten, outermost first.
    path: Vec<&'a Value>,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, schema: &'a Value) -> Schema {
        let is_cycle = self.path.iter().any(|outer| std::ptr::eq(*outer, schema));
        let affordable =
            self.parts_left > 0 && self.bytes_left > 0 && self.path.len() < MAX_DEPTH && !is_cycle;
        let Some(keywords) = schema.as_object().filter(|_| affordable) else {
            return Schema::new();
        };
        self.parts_left -= 1;
        self.path.push(schema);

        let root = self.root;
        let target = schema["$ref"]
            .as_str()
            .and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        let inlined_bytes = target.map_or(0, |target| target.to_string().len());
        self.bytes_left = self.bytes_left.saturating_sub(inlined_bytes);
        let mut result = target.map(|target| self.rewrite(target)).unwrap_or_default();
        for (keyword, value) in keywords {
            if let Some((keyword, value)) = self.rewrite_keyword(keyword, value, keywords) {
                result.insert(keyword.into(), value);
            }
        }
        self.path.pop();
        self.simplify(result)
    }

    fn rewrite_keyword(
        &mut self,
        keyword: &'a str,
        value: &'a Value,
        siblings: &Schema,
    ) -> Option<(&'a str, Value)> {
        // These two mean "the rest", which would grow when their siblings are dropped.
        let has_patterns = siblings.contains_key("patternProperties");
        let has_prefix = siblings.contains_key("prefixItems");
        Some(match (keyword, value) {
            ("properties", Value::Object(members)) => (
                keyword,
                members.iter().map(|(name, schema)| (name, self.rewrite(schema))).collect(),
            ),
            ("anyOf" | "oneOf" | "allOf", Value::Array(alternatives)) => {
                let keyword = if keyword == "oneOf" { "anyOf" } else { keyword };
                (keyword, alternatives.iter().map(|schema| self.rewrite(schema)).collect())
            }
            ("items", _) if !has_prefix => (keyword, self.rewrite(value).into()),
            ("additionalProperties", Value::Bool(false)) if !has_patterns => {
                (keyword, value.clone())
            }
            ("additionalProperties", Value::Object(_)) if !has_patterns => {
                (keyword, self.rewrite(value).into())
            }
            ("default", Value::Null) => return None,
            _ if PLAIN_KEYWORDS.contains(&keyword) => (keyword, value.clone()),
            _ => return None,
        })
    }

    /// Turns a list of types into alternatives, and a single alternative into itself.
    fn simplify(&self, mut schema: Schema) -> Schema {
        if let Some(Value::Array(kinds)) = schema.get("type").cloned() {
            schema.shift_remove("type");
            let alternatives = kinds.into_iter().map(|kind| {
                let own: &[&str] = match kind.as_str() {
                    Some("object") => &["properties", "required", "additionalProperties"],
                    Some("array") => &["items"],
                    Some("integer" | "number") => &["format"],
                    _ => &[],
                };
                let own = own.iter().filter_map(|keyword| schema.shift_remove_entry(*keyword));
                complete([("type".to_owned(), kind)].into_iter().chain(own).collect())
            });
            let alternatives: Value = alternatives.collect();
            schema.entry("anyOf").or_insert(alternatives);
        }
        if self.direction == Direction::Input {
            for (keyword, null) in [("anyOf", json!({"type": "null"})), ("enum", Value::Null)] {
                if let Some(Value::Array(options)) =
                    schema.get_mut(keyword).filter(|options| options[1] != Value::Null)
                {
                    options.retain(|option| *option != null);
                }
            }
        }
        if let Some([Value::Object(only)]) =
            schema.get("anyOf").and_then(Value::as_array).cloned().as_deref()
        {
            schema.shift_remove("anyOf");
            schema = only.clone().into_iter().chain(schema).collect();
        }
        complete(schema)
    }
}

/// Gives a type the keyword that clients expect of it, and takes the one that they reject.
fn complete(mut schema: Schema) -> Schema {
    match schema.get("type").and_then(Value::as_str) {
        Some("object") => _ = schema.entry("properties").or_insert_with(|| json!({})),
        Some("array") => _ = schema.entry("items").or_insert_with(|| json!({})),
        Some("integer" | "number") => _ = schema.shift_remove("format"),
        _ => {}
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::Direction::{Input, Output};
    use super::*;

    #[test]
    fn rewrites_what_some_client_rejects() {
        let optional = json!({"type": ["integer", "null"], "format": "uint32", "default": null});
        for (direction, given, expected) in [
            (Input, optional.clone(), json!({"type": "integer"})),
            (Output, optional, json!({"anyOf": [{"type": "integer"}, {"type": "null"}]})),
            (Input, json!(true), json!({})),
            (Input, json!({"type": "array"}), json!({"type": "array", "items": {}})),
            (
                Input,
                json!({"type": "object", "additionalProperties": true}),
                json!({"type": "object", "properties": {}}),
            ),
            (Input, json!({"enum": ["a", "b", null]}), json!({"enum": ["a", "b"]})),
            (
                Input,
                json!({"$ref": "#/$defs/word", "description": "d"}),
                json!({"type": "string", "description": "d"}),
            ),
            (Input, json!({"$ref": "#/$defs/tree"}), json!({"type": "array", "items": {}})),
            (Input, json!({"$ref": "https://example.com/s"}), json!({})),
        ] {
            let definitions = json!({"word": {"type": "string"}, "tree": {"type": "array", "items": {"$ref": "#/$defs/tree"}}});
            let schema =
                json!({"type": "object", "properties": {"a": given}, "$defs": definitions});
            let rewritten = Value::Object(portable(&schema, direction));
            assert_eq!(
                rewritten,
                json!({"type": "object", "properties": {"a": expected}}),
                "{given}"
            );
        }
    }

    #[test]
    fn alternatives_at_the_top_become_parameters() {
        let with =
            |name: &str| json!({"properties": {name: {"type": "string"}}, "required": [name]});
        let rewritten =
            portable(&json!({"type": "object", "oneOf": [with("a"), with("b")]}), Input);
        let properties = json!({"a": {"type": "string"}, "b": {"type": "string"}});
        assert_eq!(Value::Object(rewritten), json!({"type": "object", "properties": properties}));
    }

    #[test]
    fn references_cannot_multiply_without_bound() {
        let level =
            |n: usize| json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{}", n + 1)}); 10]});
        let definitions: Schema = (0..12).map(|n| (n.to_string(), level(n))).collect();
        let schema = json!({"type": "object", "properties": {"a": level(0)}, "$defs": definitions});
        assert!(Value::Object(portable(&schema, Input)).to_string().len() < 100_000);

        let parts: Schema =
            (0..1000).map(|n| (n.to_string(), json!({"$ref": "#/$defs/a"}))).collect();
        let schema = json!({"properties": parts, "$defs": {"a": {"title": "a".repeat(100_000)}}});
        assert!(Value::Object(portable(&schema, Input)).to_string().len() < 2_000_000);
    }
}
