//! The server capability: the tools of another MCP server, and what its process may touch.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use toml_edit::{TableLike, value};
use toolbay_os::is_under_any;

use super::{Remedy, Rules, Unmet, granted_if, levels_up_to};
use crate::http::HostPattern;
use crate::{
    Access, Action, Endpoint, Grant, GrantEditError, HttpTerms, Need, OwnFiles, Rights,
    WorkspacePolicy,
};

pub(super) struct Server(pub Access);

impl Rules for Server {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        let need = "write access, as its server does not mark it read-only";
        Remedy { names_module: false, ..Remedy::new(need, format!("server = \"{}\"", self.0)) }
    }

    fn parts(&self) -> Vec<Need> {
        levels_up_to(self.0, Need::Server)
    }

    fn question(&self) -> String {
        format!("offer a server's tools that {}", self.0)
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.server.unwrap_or(Access::Read) >= self.0
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("server", value(self.0.to_string()));
        Ok(())
    }
}

impl Rights {
    /// The rights of the process that serves a call of a server. One process serves all its tools, so
    /// it has the whole grant. Any other call keeps the rights that it has.
    #[must_use]
    pub fn of_server_process(&self) -> Self {
        let mut action = Action::clone(self.action());
        if self.policy().policy().server(&action.module).is_some() {
            let sampling = (self.grant().sampling == Some(true)).then_some(Need::Sampling);
            let hosts = Need::Http(vec![HostPattern::any()]);
            let needs = [Need::Files(Access::Write), hosts].into_iter().chain(sampling).collect();
            (action.needs, action.read_only) = (action.needs.union(&needs), false);
        }
        self.for_action(Arc::new(action))
    }
}

impl WorkspacePolicy {
    /// Stands for all that a server's process is started with here. A process may serve a call only
    /// while this stays the same. None if the persona does not have the server.
    pub fn server_terms(&self, module: &str) -> Option<String> {
        let (policy, persona) = (self.policy(), self.persona());
        let settings = policy.server(module).filter(|_| persona.has_module(module))?;
        let credentials = settings.credentials().into_iter().map(|name| policy.credential(name));
        let grant = persona.grant(module);
        let terms = json!([settings, grant, persona.deny_paths]);
        let is_confined = matches!(&settings.endpoint, Endpoint::Local(local) if local.confine);
        let given = json!(grant);
        let (writes, OwnFiles { hidden, frozen, .. }) =
            (given["write"].is_array(), &*policy.own_files);
        // A new file in a folder that is hidden already, such as an adopted secret, changes nothing.
        let is_outermost =
            |path: &&PathBuf| !path.parent().is_some_and(|it| is_under_any(it, hidden));
        let masked = (is_confined && (writes || given["read"].is_array())).then(|| {
            (Vec::from_iter(hidden.iter().filter(is_outermost)), writes.then_some(frozen))
        });
        let pins = self.pins_fingerprint(module);
        Some(format!("{terms} {:?} {pins:?} {masked:?}", Vec::from_iter(credentials)))
    }
}
