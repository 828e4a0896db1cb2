//! The module `schedule`: jobs that run a skill or a tool at set times, or when a poll finds
//! something.
//!
//! A job is bound to the workspace and the persona that made it. It has no authority of its own:
//! the gate decides on each of its calls under that persona, as the configuration then has it.

mod condition;
mod draft;
mod error;
mod job;
mod provider;
mod run;
mod runner;
mod store;
#[cfg(test)]
mod tests;
mod timing;
mod tools;

pub use provider::Schedule;
