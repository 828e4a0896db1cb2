//! What the server asks of dispatch.

pub(crate) mod content;
pub(crate) mod edits;
pub(crate) mod explanation;
pub(crate) mod overview;
mod root_arguments;
mod root_names;
pub(crate) mod roots;
pub(crate) mod tools;
