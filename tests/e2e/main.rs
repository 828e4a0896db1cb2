//! End-to-end tests: the real program, real components and real repositories, over real stdio.
#![allow(clippy::unwrap_used, reason = "tests")]

mod capsules;
mod cli;
mod configuration;
mod daemon;
mod data;
mod files;
mod files_property;
mod filter;
mod git;
mod http;
mod kubernetes;
mod limits;
mod memory;
mod plugins;
mod protocol;
mod schedule;
mod search;
mod session;
mod skills;
mod stats;
mod support;
mod workbooks;
mod workspaces;
