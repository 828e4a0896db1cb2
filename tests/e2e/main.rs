//! End-to-end tests: the real program, real components and real repositories, over real stdio.
#![allow(clippy::unwrap_used, reason = "tests")]

mod architecture;
mod authoring;
mod capsules;
mod cli;
mod configuration;
mod conformance;
mod content;
mod daemon;
mod data;
mod faults;
mod files;
mod files_property;
mod filter;
mod git;
mod http;
mod installing;
mod isolation;
mod kubernetes;
mod limits;
mod memory;
mod operators;
mod plugins;
mod protocol;
mod revocation;
mod schedule;
mod search;
mod session;
mod skills;
mod stats;
mod streamable_http;
mod support;
mod workbooks;
mod workspaces;
