//! End-to-end tests: the real program, real components and real repositories, over real stdio.
#![allow(clippy::unwrap_used, reason = "tests")]
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some tests are for Linux alone"))]

mod architecture;
mod asking;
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
mod gateway;
mod git;
mod http;
mod installing;
mod isolation;
mod kubernetes;
mod limits;
mod memory;
mod navigation;
mod operators;
mod plugins;
mod portable;
mod protocol;
mod released_plugins;
mod results;
mod revocation;
mod roots;
mod schedule;
mod search;
mod session;
mod skills;
mod stats;
mod streamable_http;
mod support;
mod teams;
mod workbooks;
mod workspaces;
