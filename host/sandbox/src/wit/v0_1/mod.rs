//! The adapter for `toolbay:plugin@0.1.0`.

mod exports;
mod git;
mod imports;

use strum::IntoEnumIterator;
use toolbay_policy::Capability;
use wasmtime::component::{HasSelf, InstancePre, Linker};

use self::bindings::PluginPre;
use self::bindings::toolbay::plugin as wit;
use super::adapter::Adapter;
use crate::capability::{files, http};
use crate::guest::Guest;

#[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit/0.1.0",
        world: "plugin",
        imports: {
            "toolbay:plugin/git": async | trappable,
            "toolbay:plugin/data": async | trappable,
            "toolbay:plugin/search": async | trappable,
            "toolbay:plugin/model": async | trappable,
            "toolbay:plugin/cluster": async | trappable,
            "toolbay:plugin/toolbox": async | trappable,
            "toolbay:plugin/web": async | trappable,
            "toolbay:plugin/host.local-time": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        with: {
            "toolbay:plugin/git.repository": toolbay_git::Repository,
            "toolbay:plugin/data.lock": crate::capability::data::Lock,
        },
    });
}

/// Links all that a plugin of this version can import.
pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    // All of WASI, sockets too: language runtimes import what they never use. A guest's context
    // allows none of it but clocks and random bytes.
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wit::host::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    Capability::iter().try_for_each(|capability| match capability {
        Capability::Files => files::link(linker),
        Capability::Git => wit::git::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Data => wit::data::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Cluster => wit::cluster::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Http => {
            http::link(linker)?;
            wit::web::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
        }
        Capability::Search => wit::search::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Model => wit::model::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Tools => wit::toolbox::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
    })
}

pub(super) fn adapt(linked: InstancePre<Guest>) -> wasmtime::Result<Box<dyn Adapter>> {
    Ok(Box::new(PluginPre::new(linked)?))
}
