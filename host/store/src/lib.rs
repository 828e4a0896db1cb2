//! Versioned, durable files, and logs of bounded size. Everything here blocks.

mod log_file;
mod stamp;
mod telemetry;
mod versioned;

pub use log_file::LogFile;
pub use stamp::Stamp;
pub use telemetry::Telemetry;
pub use versioned::{Format, Store, StoreError};
