//! Holding a value against a declared schema.

use std::sync::{Arc, OnceLock};

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// How a value fails its schema.
#[derive(Debug, Clone, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Mismatch {
    #[error("its schema is invalid: {0}")]
    InvalidSchema(Arc<ValidationError<'static>>),
    /// The first few violations. They name places, and quote no value.
    #[error("{}", .0.join("; "))]
    Violations(Vec<String>),
}

/// A schema as a plugin declared it. A tool's listed form is looser, so this one is enforced.
#[derive(Debug)]
pub struct Contract {
    schema: Value,
    /// Compiled on first use: most tools are never called.
    validator: OnceLock<Result<Validator, Mismatch>>,
}

impl Contract {
    /// An invalid schema shows in the first check.
    pub fn new(schema: Value) -> Self {
        Self { schema, validator: OnceLock::new() }
    }

    /// It fails if the schema is invalid.
    pub(crate) fn validator(&self) -> Result<&Validator, Mismatch> {
        let compile = || {
            jsonschema::validator_for(&self.schema)
                .map_err(|error| Mismatch::InvalidSchema(error.into()))
        };
        self.validator.get_or_init(compile).as_ref().map_err(Mismatch::clone)
    }

    /// Whether a value conforms.
    pub fn check(&self, value: &Value) -> Result<(), Mismatch> {
        let validator = self.validator()?;
        if validator.is_valid(value) {
            return Ok(());
        }
        let describe = |error: ValidationError<'_>| match error.instance_path().as_str().get(1..) {
            Some(place) => error.masked_with(place).to_string(),
            None => error.masked().to_string(),
        };
        Err(Mismatch::Violations(validator.iter_errors(value).take(3).map(describe).collect()))
    }
}
