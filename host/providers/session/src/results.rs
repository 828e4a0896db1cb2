//! `result_read`.

use schemars::JsonSchema;
use serde::Deserialize;
use toolbay_dispatch::{Failure, Next};

use crate::request::Request;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    /// From the notice of the result that was cut.
    id: String,
    /// The byte to start at.
    #[serde(default)]
    offset: usize,
}

pub(super) async fn read(request: Request, Read { id, offset }: Read) -> Result<Next, Failure> {
    request.context.read_result(id.trim(), offset).map(Next::Done)
}
