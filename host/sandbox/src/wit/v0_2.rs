//! The adapter for `toolbay:plugin@0.2.0`.

mod checkout;
mod client;
mod documents;
#[path = "common/exports.rs"]
mod exports;
#[path = "common/git.rs"]
mod git;
mod git_functions;
#[path = "common/imports.rs"]
mod imports;
#[path = "common/link.rs"]
mod link;
mod lock;
mod scripting;

use wasmtime::component::{HasSelf, InstancePre, Linker};

use self::bindings::toolbay::plugin as wit;
use super::adapter::Adapter;
use crate::guest::Guest;

super::bindings::bindings!(
    "../../wit/0.2.0",
    "toolbay:plugin/catalog",
    "toolbay:plugin/checkout",
    "toolbay:plugin/grep",
    "toolbay:plugin/python",
    "toolbay:plugin/client.ask"
);

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    link::link_common(linker)?;
    wit::catalog::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    wit::checkout::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    wit::extraction::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    wit::grep::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    wit::python::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    wit::client::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

pub(super) fn adapt(linked: InstancePre<Guest>) -> wasmtime::Result<Box<dyn Adapter>> {
    Ok(Box::new(bindings::PluginPre::new(linked)?))
}
