//! The plugins that are embedded in the program.

use std::io;

use toolbay_policy::Places;
use toolbay_sandbox::{Binary, LoadError, Sandbox};

/// A plugin that is embedded in the program.
#[derive(Debug, Clone, Copy)]
pub struct Shipped {
    /// Its module's name.
    pub module: &'static str,
    /// The component.
    pub component: &'static [u8],
    /// Its SHA-256.
    pub digest: &'static str,
    /// What the component's `manifest` export returns, so that listing need not compile it.
    pub manifest: &'static str,
}

impl Shipped {
    /// Compiles plugins into the assets, so that no home's first call waits for the compiler. This blocks.
    pub fn install(all: &[Self], places: &Places) -> io::Result<()> {
        let binaries: Result<Vec<_>, _> = all.iter().map(Self::binary).collect();
        Sandbox::new(&places.cache, &places.assets)?.install(&binaries.map_err(io::Error::other)?)
    }

    pub(crate) fn binary(&self) -> Result<Binary, LoadError> {
        Binary::embedded(self.component, self.digest)
    }
}
