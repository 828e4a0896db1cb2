//! The cluster capability: the call's rights decide on each request, and the host signs in.

mod connection;
mod error;
mod kubeconfig;
mod sign_in;
mod tokens;

use std::collections::HashMap;
use std::sync::Arc;

use toolbay_os::{blocking, detect_wait};
use toolbay_policy::cluster::{ApprovedRequest, Rules};
use toolbay_policy::{Rights, suggestion};

use self::connection::Endpoint;
use self::error::ClusterError;
use super::error::{Result, denied};
use crate::Call;
use crate::guest::Guest;

pub(crate) use self::connection::{Request, Response};
pub use self::kubeconfig::{Kubeconfig, KubeconfigError};

const MAX_REQUEST_BYTES: usize = 4 << 20;
const MAX_REQUESTS: u32 = 1000;
const UNDECLARED: &str = "this tool has no cluster: its plugin does not declare the need.";

#[derive(Default)]
pub(crate) struct State {
    /// A kubeconfig is read once in each call, so that an edit applies to the next.
    endpoints: HashMap<String, Arc<Endpoint>>,
    requests: u32,
}

impl Guest {
    /// The namespace of the cluster's context, or else the first that is granted.
    pub(crate) async fn default_namespace(&mut self, name: &str) -> Result<String> {
        let call = self.call.clone().ok_or_else(|| denied(UNDECLARED))?;
        let rules = rules_for(&call.rights(), name)?;
        let usual = self.endpoint(&call, &rules).await?.namespace().to_owned();
        let instead = rules.namespaces.filter(|granted| !granted.contains(&usual));
        Ok(instead.into_iter().flatten().next().unwrap_or(usual))
    }

    pub(crate) async fn send_to_cluster(
        &mut self,
        name: &str,
        request: Request,
    ) -> Result<Response> {
        let call = self.call.clone().ok_or_else(|| denied(UNDECLARED))?;
        let (mut rules, mut approved) = approve(&call.rights(), name, &request)?;
        self.clusters.requests = self.clusters.requests.saturating_add(1);
        if self.clusters.requests > MAX_REQUESTS || request.body.len() > MAX_REQUEST_BYTES {
            let mebibytes = MAX_REQUEST_BYTES >> 20;
            return Err(denied(format!(
                "a call sends at most {MAX_REQUESTS} requests, of {mebibytes} MiB each."
            )));
        }

        let mut response = loop {
            let endpoint = self.endpoint(&call, &rules).await?;
            let (client, has_waited) = detect_wait(endpoint.sign_in()).await;
            if has_waited {
                (rules, approved) = approve(&*call.authority.renew().await, name, &request)?;
                if endpoint.cluster != rules.cluster {
                    continue;
                }
            }
            if let Some(response) = endpoint.send(client?, &approved.path, &request).await? {
                break response;
            }
        };
        // What is in no namespace, such as nodes, is not found in this one.
        if approved.is_narrowed && response.status == 404 {
            return Err(denied(rules.outside_namespaces()));
        }
        if approved.has_secrets {
            response.body = tokens::withheld_from(&response.body).map_err(denied)?;
        }
        Ok(response)
    }

    async fn endpoint(&mut self, call: &Call, rules: &Rules) -> Result<Arc<Endpoint>> {
        let name = &rules.cluster.name;
        if self.clusters.endpoints.get(name).is_none_or(|known| known.cluster != rules.cluster) {
            let (cluster, rights, environment) =
                (rules.cluster.clone(), call.rights(), call.environment.clone());
            let read =
                blocking(move || Endpoint::new(cluster, rights.workspace(), environment)).await;
            let endpoint = read.map_err(|cause| ClusterError::Unusable(name.clone(), cause))?;
            self.clusters.endpoints.insert(name.clone(), Arc::new(endpoint));
        }
        Ok(self.clusters.endpoints[name].clone())
    }
}

fn rules_for(rights: &Rights, name: &str) -> Result<Rules> {
    let granted = rights.clusters();
    if let Some(rules) = granted.iter().find(|rules| rules.cluster.name == name) {
        return Ok(rules.clone());
    }
    let names: Vec<&str> = granted.iter().map(|rules| rules.cluster.name.as_str()).collect();
    if names.is_empty() {
        return Err(denied(UNDECLARED));
    }
    let hint = suggestion(name, names.iter().copied());
    Err(denied(format!("no cluster {name:.60} is granted.{hint} These are: {}.", names.join(", "))))
}

fn approve(rights: &Rights, name: &str, request: &Request) -> Result<(Rules, ApprovedRequest)> {
    let rules = rules_for(rights, name)?;
    let headers = request.headers.iter().map(|(name, _)| name.as_str());
    let approved = rules.decide(&request.method, &request.path, headers).map_err(denied)?;
    // A JSON patch could copy a token to a field that is not withheld, or test for one.
    let is_json_patch =
        request.headers.iter().any(|(_, value)| value.to_lowercase().contains("json-patch"));
    if approved.has_secrets && is_json_patch {
        return Err(denied("a Secret takes no JSON patch. Use a merge patch."));
    }
    Ok((rules, approved))
}
