//! What the operations take and return.

mod reads;
mod writes;

pub use reads::*;
pub use writes::*;
