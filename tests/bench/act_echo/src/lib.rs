//! `examples/echo`, written for ACT.

use act_sdk::prelude::*;

#[act_component]
mod component {
    use super::*;

    #[act_tool(description = "Returns the text unchanged.", read_only)]
    fn echo(text: String) -> ActResult<String> {
        Ok(text)
    }
}
