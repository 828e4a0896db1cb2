//! The record of every call, refusal and change of authority. It holds no argument or result.

pub(crate) mod authority;
mod changes;
pub(crate) mod log;
pub(crate) mod record;

pub use self::changes::{Change, read_changes, read_last_changes};
pub use self::log::{read, read_last, read_refusals};
pub use self::record::{Confirmation, Record};
