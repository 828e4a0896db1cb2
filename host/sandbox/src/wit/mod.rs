//! The generated bindings stay in here, with one adapter for each published version of the WIT.

mod convert;
pub(crate) mod v0_1;
