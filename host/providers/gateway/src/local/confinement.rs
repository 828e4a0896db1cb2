//! Putting together the guard, the network and the view of one confined process.

use toolbay_os::{Confiner, Launch};
use toolbay_policy::http::HostPattern;

use super::guard::Guard;
use super::installation::Finder;
use super::invocation::Invocation;
use super::network::Network;
use super::own_folders::OwnFolders;
use super::view::View;
use crate::error::Cause;
use crate::start::Start;

/// What a confined process gets, besides its own installation.
pub(super) struct Confinement {
    pub confiner: Confiner,
    pub own_folders: OwnFolders,
    /// Whether it sees the folders of its grant.
    pub has_granted_folders: bool,
    pub hosts: Vec<HostPattern>,
    /// More variables for its environment.
    pub variables: Vec<(&'static str, String)>,
}

/// A process that is ready to start, and what decides on its requests.
pub(super) struct Confined {
    pub launch: Launch,
    pub guard: Guard,
    pub network: Network,
}

impl Confinement {
    /// This blocks.
    pub fn apply(self, start: &Start, invocation: Invocation) -> Result<Confined, Cause> {
        let guard = Guard::new(start.rights.clone());
        let network = Network::new(self.confiner, self.hosts).map_err(Cause::not_started)?;
        let finder = Finder::new(&invocation.search_path, start.rights.workspace());
        let installation = finder.find(&invocation.program, &invocation.arguments);
        let mut view = View::new(self.confiner, &guard, &installation);
        if self.has_granted_folders {
            view.add_grant();
        }
        let launch =
            invocation.confined(start, view, &self.own_folders, &network, self.variables)?;
        Ok(Confined { launch, guard, network })
    }
}
