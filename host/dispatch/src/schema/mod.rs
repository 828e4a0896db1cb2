//! JSON Schemas as clients really treat them.

pub(crate) mod coerce;
pub(crate) mod contract;
pub(crate) mod portable;
