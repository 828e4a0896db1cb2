//! JSON Schemas as clients really treat them.

mod coerce;
mod portable;

pub(crate) use coerce::coerce;
pub(crate) use portable::{Direction, portable};
