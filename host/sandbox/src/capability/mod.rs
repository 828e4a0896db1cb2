//! What guests can import. Each capability is linked once, and asks the call's permit when used.

pub(crate) mod cluster;
pub(crate) mod data;
pub(crate) mod files;

pub(crate) mod host;
pub(crate) mod http;
pub(crate) mod model;

pub mod search;
pub mod toolbox;

use wasmtime::component::Linker;

use crate::guest::Guest;

pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    // All of WASI, sockets too: language runtimes import what they never use. A guest's context
    // allows none of it but clocks and random bytes.
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    files::link(linker)?;
    crate::bindings::toolbay::plugin::git::add_to_linker::<_, wasmtime::component::HasSelf<_>>(
        linker,
        |guest| guest,
    )?;
    http::link(linker)?;
    cluster::link(linker)?;
    data::link(linker)?;
    search::link(linker)?;
    model::link(linker)?;
    toolbox::link(linker)?;
    host::link(linker)
}
