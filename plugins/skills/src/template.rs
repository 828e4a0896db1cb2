//! Jinja templates, expressions and conditions. What they produce is never evaluated again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::Chars;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, OutputSpanKind, UndefinedBehavior, Value, filters};
use serde_json::Value as Json;
use toolbay_sdk::Result;

use crate::step_result::StepResult;

/// About a second's work.
const FUEL: u64 = 20_000_000;
/// The engine limits brackets, but compiles `a + b + c` with one level of its stack for each operator.
const MAX_OPERATORS: usize = 500;

/// The engine, and the variables of one run.
pub(crate) struct Templates {
    engine: Environment<'static>,
    pub variables: BTreeMap<String, Value>,
}

/// The expression of a template that is nothing else.
pub(crate) fn lone_expression(template: &str) -> Option<&str> {
    let inner = template.trim().strip_prefix("{{")?.strip_suffix("}}")?;
    Some(inner).filter(|inner| {
        !inner.contains("{{")
            && !inner.contains("{%")
            && !inner.starts_with('-')
            && !inner.ends_with('-')
    })
}

/// The first part of a name with dots.
pub(crate) fn variable_of(dotted: &str) -> &str {
    dotted.split('.').next().unwrap_or(dotted)
}

/// What a value of `set` means: an expression, bare or in braces, or else a template.
fn as_expression(text: &str) -> Option<&str> {
    lone_expression(text).or(Some(text).filter(|text| !text.contains("{{") && !text.contains("{%")))
}

/// A condition with braces around parts of it is one expression, so that no value is read as code.
fn condition_expression(condition: &str) -> Option<String> {
    if let Some(expression) = as_expression(condition) {
        return Some(expression.into());
    }
    let parentheses = [
        ("'{{", "(("),
        ("\"{{", "(("),
        ("}}'", ")|string)"),
        ("}}\"", ")|string)"),
        ("{{", "("),
        ("}}", ")"),
    ];
    (!condition.contains("{%")).then(|| {
        parentheses.iter().fold(condition.into(), |text: String, (from, to)| text.replace(from, to))
    })
}

/// Takes the code of one tag from the start of a text, less what is in quotes.
fn take_code(letters: &mut Chars<'_>) -> String {
    let (mut code, mut quote, mut braces) = (String::new(), None, 0_usize);
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (Some(_), '\\') => _ = letters.next(),
            (Some(open), _) => quote = Some(open).filter(|open| *open != letter),
            (None, '\'' | '"') => quote = Some(letter),
            (None, '{') => braces += 1,
            (None, '}') if braces == 0 => break,
            (None, '}') => braces -= 1,
            (None, _) => code.push(letter),
        }
    }
    code
}

/// Refuses a tag that is too long a chain for the engine.
fn check_length(text: &str, expression: Option<&str>) -> Result<()> {
    let mut tags = Vec::from_iter(expression.map(|code| take_code(&mut code.chars())));
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        if letter == '{' && letters.as_str().starts_with(['{', '%']) {
            letters.next();
            tags.push(take_code(&mut letters));
        }
    }
    let operators = |code: &String| {
        let words = code.split(|letter: char| !letter.is_alphabetic());
        code.matches(['+', '-', '*', '/', '%', '~', '|', '.', '(', '[', '<', '>']).count()
            + words.filter(|word| ["and", "or", "not", "if", "is", "in"].contains(word)).count()
    };
    let branches = tags.iter().filter(|code| code.contains("elif")).count();
    if tags.iter().map(operators).chain([branches]).any(|length| length > MAX_OPERATORS) {
        return Err(format!(
            "an expression has more than {MAX_OPERATORS} operators. Split it with `set`"
        )
        .into());
    }
    Ok(())
}

fn map_texts(value: &Json, change: &mut impl FnMut(&str) -> Result<Json>) -> Result<Json> {
    match value {
        Json::String(text) => change(text),
        Json::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Json::Object(members) => members
            .iter()
            .map(|(name, member)| Ok((name.clone(), map_texts(member, change)?)))
            .collect(),
        other => Ok(other.clone()),
    }
}

fn explain(source: &str) -> impl Fn(minijinja::Error) -> toolbay_sdk::Error {
    move |error| {
        let line = source
            .lines()
            .nth(error.line().unwrap_or(1).saturating_sub(1))
            .unwrap_or(source)
            .trim();
        format!(
            "{}: {}, in {line:.120}",
            error.kind(),
            error.detail().unwrap_or("it cannot be evaluated")
        )
        .into()
    }
}

impl Templates {
    pub fn new() -> Self {
        let mut engine = Environment::new();
        engine.set_fuel(Some(FUEL));
        engine.set_recursion_limit(50);
        engine.set_undefined_behavior(UndefinedBehavior::Chainable);
        engine.set_syntax(
            SyntaxConfig::builder()
                .keep_trailing_newline(true)
                .build()
                .expect("the delimiters are the default"),
        );
        engine.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        let length = |value: &Value| {
            value
                .downcast_object_ref::<StepResult>()
                .map_or_else(|| filters::length(value), |result| Ok(result.text.chars().count()))
        };
        engine.add_filter("length", length);
        engine.add_filter("truncate", minijinja_contrib::filters::truncate);
        engine.add_function("len", length);
        engine.add_function("str", |value: &Value| value.to_string());
        Self { engine, variables: BTreeMap::new() }
    }

    pub fn define(&mut self, name: &str, value: &Json) {
        self.variables.insert(name.into(), Serde(value).into());
    }

    pub fn knows(&self, name: &str) -> bool {
        self.variables.contains_key(name) || self.engine.globals().any(|(global, _)| global == name)
    }

    fn context(&self) -> Value {
        Value::from_pairs(self.variables.clone())
    }

    pub fn text(&self, template: &str) -> Result<String> {
        self.engine.render_str(template, self.context()).map_err(explain(template))
    }

    /// The same, with the parts that are the values of expressions.
    pub fn text_with_values(&self, template: &str) -> Result<(String, Vec<Range<usize>>)> {
        let rendered = self
            .engine
            .template_from_str(template)
            .and_then(|compiled| compiled.render_with_spans(self.context()));
        let (text, spans) = rendered.map_err(explain(template))?;
        Ok((
            text,
            spans
                .iter()
                .filter(|span| span.kind() == OutputSpanKind::Expression)
                .map(|span| span.output_range())
                .collect(),
        ))
    }

    /// Every text in a value, rendered.
    pub fn render(&self, value: &Json) -> Result<Json> {
        map_texts(value, &mut |template| Ok(self.text(template)?.into()))
    }

    /// The same, but a template that is one expression keeps that one's type.
    pub fn render_typed(&self, value: &Json) -> Result<Json> {
        map_texts(value, &mut |template| match lone_expression(template) {
            Some(expression) => Ok(serde_json::to_value(self.evaluate(expression)?)?),
            None => Ok(self.text(template)?.into()),
        })
    }

    fn evaluate(&self, expression: &str) -> Result<Value> {
        let compiled = self.engine.compile_expression_owned(expression.to_owned());
        compiled.and_then(|compiled| compiled.eval(self.context())).map_err(explain(expression))
    }

    /// An expression as a template shows it, and as a value. The value of `tojson` is what it spells.
    pub fn text_and_value(&self, expression: &str) -> Result<(String, Json)> {
        let text = self.text(&format!("{{{{{expression}}}}}"))?;
        let value = if expression.trim_end().ends_with("tojson") {
            serde_json::from_str(&text)?
        } else {
            serde_json::to_value(self.evaluate(expression)?)?
        };
        Ok((text, value))
    }

    /// A value of `set`.
    pub fn compute(&self, value: &Json) -> Result<Value> {
        let compute = |text: &str| {
            as_expression(text).map_or_else(
                || self.text(text).map(Value::from),
                |expression| self.evaluate(expression),
            )
        };
        match value {
            Json::String(text) => compute(text),
            nested => {
                Ok(Serde(map_texts(nested, &mut |text| Ok(serde_json::to_value(compute(text)?)?))?)
                    .into())
            }
        }
    }

    pub fn holds(&self, condition: &str) -> Result<bool> {
        let value = match condition_expression(condition) {
            Some(expression) => self.evaluate(&expression)?,
            None => self.text(condition)?.into(),
        };
        // In braces it stands for its text.
        let says_no =
            |text: &str| ["", "false", "none", "0"].contains(&text.trim().to_lowercase().as_str());
        Ok(value.is_true() && !(condition.contains('{') && value.as_str().is_some_and(says_no)))
    }

    /// The variables that a text reads, each with its dotted fields, or its syntax error.
    fn names(&self, text: &str, expression: Option<&str>) -> Result<Vec<String>> {
        check_length(text, expression)?;
        let names = match expression {
            Some(expression) => self
                .engine
                .compile_expression_owned(expression.to_owned())
                .map(|compiled| compiled.undeclared_variables(true)),
            None => self
                .engine
                .template_from_str(text)
                .map(|compiled| compiled.undeclared_variables(true)),
        };
        Ok(names.map_err(explain(text))?.into_iter().collect())
    }

    fn all_names(&self, value: &Json, expression: fn(&str) -> Option<&str>) -> Result<Vec<String>> {
        let mut names = Vec::new();
        map_texts(value, &mut |text| {
            names.extend(self.names(text, expression(text))?);
            Ok(Json::Null)
        })?;
        Ok(names)
    }

    pub fn names_in(&self, templates: &Json) -> Result<Vec<String>> {
        self.all_names(templates, |_| None)
    }

    pub fn names_in_expressions(&self, expressions: &Json) -> Result<Vec<String>> {
        self.all_names(expressions, as_expression)
    }

    pub fn names_in_condition(&self, condition: &str) -> Result<Vec<String>> {
        self.names(condition, condition_expression(condition).as_deref())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use toolbay_sdk::toolbox::Answer;

    use super::*;

    #[test]
    fn conditions_are_read_in_every_spelling() {
        let mut templates = Templates::new();
        templates
            .define("inputs", &json!({"on": true, "word": "false", "code": "1 or true", "n": 3}));
        let json = r#"{"branch":"main","clean":false}"#;
        templates.variables.insert(
            "status".into(),
            StepResult::of(Answer { text: json.into(), structured: Some(json.into()) }),
        );
        for (condition, expected) in [
            ("inputs.get('on', False) and status", true),
            ("inputs.get('off', False) or missing.deep.field", false),
            ("{{ inputs.word }}", false),
            ("{{ inputs.n }} > 2 and {{ inputs.on }}", true),
            ("'{{ inputs.n }}' == '3'", true),
            ("0 == {{ inputs.code }}", false),
            ("{% if inputs.n > 5 %}true{% else %}False{% endif %}", false),
            ("status.branch == 'main' and not status.clean", true),
            ("'main' in status and 'dev' not in status and 'MAIN' in status.upper()", true),
            ("status.get('main', 1) == 1 and status.main is undefined and len(status) == 31", true),
        ] {
            assert_eq!(templates.holds(condition).unwrap(), expected, "{condition}");
        }
    }
}
