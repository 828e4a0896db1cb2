//! Linking the imports that every version has.

use strum::IntoEnumIterator;
use toolbay_policy::Capability;
use wasmtime::component::{HasSelf, Linker};

use super::bindings::toolbay::plugin as wit;
use crate::guest::Guest;

pub(super) fn link_common(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    wit::host::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    Capability::iter().try_for_each(|capability| match capability {
        Capability::Git => wit::git::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Data => wit::data::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Cluster => wit::cluster::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Http => wit::web::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Search => wit::search::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Model => wit::model::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        Capability::Tools => wit::toolbox::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest),
        // Files are WASI's. Sampling is part of `client`, which came with 0.2.
        Capability::Files | Capability::Sampling | Capability::Server => Ok(()),
    })
}
