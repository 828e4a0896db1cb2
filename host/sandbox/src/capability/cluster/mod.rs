//! The cluster capability: the permit decides on each request, and the host signs in.

mod connection;
mod kubeconfig;
mod sign_in;
mod tokens;

use std::collections::HashMap;
use std::sync::Arc;

use toolbay_policy::cluster::Rules;
use toolbay_policy::{Access, suggestion};
use wasmtime::component::{HasSelf, Linker};

use self::connection::Endpoint;
pub use self::kubeconfig::Kubeconfig;
use crate::Call;
use crate::bindings::toolbay::plugin::cluster::{self, Grant, Request, Response};
use crate::guest::Guest;

const MAX_REQUEST_BYTES: usize = 4 << 20;
const MAX_REQUESTS: u32 = 1000;

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    cluster::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

#[derive(Default)]
pub(crate) struct State {
    /// A kubeconfig is read once in each call, so that an edit applies to the next.
    endpoints: HashMap<String, Arc<Endpoint>>,
    requests: u32,
}

impl Guest {
    fn deny(&mut self, why: &str) -> String {
        self.refusal.insert(format!("Denied: {why}")).clone()
    }

    fn cluster_rules(&self) -> Vec<Rules> {
        self.call.as_ref().map(|call| call.rights.clusters()).unwrap_or_default()
    }

    fn cluster(&mut self, name: &str) -> Result<(Arc<Call>, Rules), String> {
        self.refusal = None;
        let granted = self.cluster_rules();
        let rules = granted.iter().find(|rules| rules.cluster.name == name);
        if let Some(found) = self.call.clone().zip(rules.cloned()) {
            return Ok(found);
        }
        let names: Vec<&str> = granted.iter().map(|rules| rules.cluster.name.as_str()).collect();
        let why = if names.is_empty() {
            "this tool has no cluster: its plugin does not declare the need.".into()
        } else {
            format!(
                "no cluster {name:.60} is granted.{} These are: {}.",
                suggestion(name, names.iter().copied()),
                names.join(", ")
            )
        };
        Err(self.deny(&why))
    }

    async fn endpoint(&mut self, call: &Arc<Call>, rules: &Rules) -> Result<Arc<Endpoint>, String> {
        let name = &rules.cluster.name;
        if !self.clusters.endpoints.contains_key(name) {
            let (call, cluster) = (call.clone(), rules.cluster.clone());
            let read = tokio::task::spawn_blocking(move || Endpoint::new(cluster, &call)).await;
            let endpoint = read.map_err(|error| error.to_string()).flatten();
            let endpoint =
                endpoint.map_err(|why| format!("The cluster {name} cannot be used: {why}"))?;
            self.clusters.endpoints.insert(name.clone(), Arc::new(endpoint));
        }
        Ok(self.clusters.endpoints[name].clone())
    }

    async fn send_to_cluster(
        &mut self,
        name: &str,
        mut request: Request,
    ) -> Result<Response, String> {
        let (call, rules) = self.cluster(name)?;
        let headers = request.headers.iter().map(|(name, _)| name.as_str());
        let approved = rules
            .decide(&request.method, &request.path, headers)
            .map_err(|why| self.deny(&why.to_string()))?;
        self.clusters.requests = self.clusters.requests.saturating_add(1);
        if self.clusters.requests > MAX_REQUESTS || request.body.len() > MAX_REQUEST_BYTES {
            return Err(self.deny(&format!(
                "a call sends at most {MAX_REQUESTS} requests, of {} MiB each.",
                MAX_REQUEST_BYTES >> 20
            )));
        }
        // It could copy a token to a field that is not withheld, or test for one.
        if approved.has_secrets
            && request.headers.iter().any(|(_, value)| value.to_lowercase().contains("json-patch"))
        {
            return Err(self.deny("a Secret takes no JSON patch. Use a merge patch."));
        }
        request.path = approved.path;
        let mut response = self.endpoint(&call, &rules).await?.send(&request).await?;
        // What is in no namespace, such as nodes, is not found in this one.
        if approved.is_narrowed && response.status == 404 {
            return Err(self.deny(&rules.outside_namespaces().to_string()));
        }
        if approved.has_secrets {
            response.body = tokens::withheld_from(&response.body).map_err(|why| self.deny(why))?;
        }
        Ok(response)
    }
}

impl cluster::Host for Guest {
    async fn granted(&mut self) -> wasmtime::Result<Vec<Grant>> {
        let describe = |rules: &Rules| Grant {
            name: rules.cluster.name.clone(),
            writable: rules.access == Access::Write,
            namespaces: rules.namespaces.clone(),
            secrets: rules.secrets,
        };
        Ok(self.cluster_rules().iter().map(describe).collect())
    }

    async fn default_namespace(
        &mut self,
        name: String,
    ) -> wasmtime::Result<Result<String, String>> {
        let chosen = async {
            let (call, rules) = self.cluster(&name)?;
            let usual = self.endpoint(&call, &rules).await?.namespace().to_owned();
            let instead = rules.namespaces.filter(|granted| !granted.contains(&usual));
            Ok(instead.into_iter().flatten().next().unwrap_or(usual))
        };
        Ok(chosen.await)
    }

    async fn send(
        &mut self,
        name: String,
        request: Request,
    ) -> wasmtime::Result<Result<Response, String>> {
        Ok(self.send_to_cluster(&name, request).await)
    }
}
