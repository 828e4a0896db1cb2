//! What the tools that run in the host share.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolbay_types::ToolManifest;

use crate::Reply;
use crate::dispatch::Failure;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoArguments {}

pub(crate) fn manifest<Arguments: JsonSchema>(
    name: &str,
    description: &str,
    examples: [&str; 3],
) -> ToolManifest {
    let mut schema = schemars::schema_for!(Arguments);
    schema.remove("title");
    ToolManifest {
        name: name.into(),
        description: description.into(),
        input_schema: schema.to_value(),
        examples: examples.map(str::to_owned).into(),
        ..ToolManifest::default()
    }
}

pub(crate) fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, Failure> {
    serde_json::from_value(arguments)
        .map_err(|error| Failure::failed("arguments", error.to_string()))
}

pub(crate) fn reply(result: Value) -> Result<Reply, Failure> {
    Reply::object(result).map_err(|problem| Failure::failed("bad_result", problem))
}
