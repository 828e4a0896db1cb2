//! The record of every call and refusal. It holds no argument and no result.

pub(crate) mod log;
pub(crate) mod record;

pub use self::log::{read, read_last};
pub use self::record::{Confirmation, Record};
