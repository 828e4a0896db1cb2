//! Capsules: for each app, what it is for, where it starts and how it is tested.
//!
//! A [`CapsuleJob`](job::CapsuleJob) builds one through the capsule plugin, and never waits for a
//! model. If the plugin asks for a summary that is not known, the queue gets it when the rate
//! allows, and has the capsule built again. A capsule is served only under the same persona and
//! settings that it was built under.

mod activity;
mod build;
pub(crate) mod capsule;
mod capsule_file;
mod deferred;
pub(crate) mod entries;
pub(crate) mod job;
pub(crate) mod queue;
