//! The code of a `compute` step, with its templates taken out.

use crate::template::Templates;

/// Python in which each `{{ expression }}` has become a name. The interpreter gives that name the
/// expression's value after parsing, so no value can become code.
pub(crate) struct Code {
    pub source: String,
    /// `_template_N_` stands for the one at position N.
    pub expressions: Vec<String>,
}

impl Code {
    pub fn new(source: String) -> Self {
        Self { source, expressions: Vec::new() }
    }

    /// Python has double braces of its own, as in f-strings. Only those around an expression of the
    /// skill's variables are a template, and `{{name}}` with no spaces is not.
    pub fn take_templates(&mut self, templates: &Templates, is_variable: impl Fn(&str) -> bool) {
        let is_template = |expression: &str| {
            let names = templates.names_in_expressions(&expression.into()).unwrap_or_default();
            !expression.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
                && names.iter().any(|name| is_variable(name))
                && names.iter().all(|name| is_variable(name) || templates.knows(name))
        };
        let mut parts = self.source.split("{{");
        let mut source = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once("}}") {
                Some((expression, rest))
                    if !expression.contains('\n') && is_template(expression) =>
                {
                    source += &format!("_template_{}_{rest}", self.expressions.len());
                    self.expressions.push(expression.into());
                }
                _ => source += &format!("{{{{{part}"),
            }
        }
        self.source = source;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_expressions_of_the_skills_variables_are_templates() {
        for (source, expected) in [
            ("a = '{{ inputs.a }} {{inputs.b | upper}}'", "a = '_template_0_ _template_1_'"),
            ("a = {{ len(inputs.a) }}", "a = _template_0_"),
            ("f'{{local}} {{ {inputs} }} {{{a}}}'", "f'{{local}} {{ {inputs} }} {{{a}}}'"),
            ("'{{ 1 }}{{inputs}}' + '{{ inputs'", "'{{ 1 }}{{inputs}}' + '{{ inputs'"),
        ] {
            let mut code = Code::new(source.into());
            code.take_templates(&Templates::new(), |name| name.starts_with("inputs"));
            assert_eq!(code.source, expected);
        }
    }
}
