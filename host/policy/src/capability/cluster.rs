//! The cluster capability: requests to the Kubernetes clusters that the user has named.

use toml_edit::{InlineTable, TableLike, value};

use super::{Remedy, Rules, Unmet, granted_if, levels_up_to};
use crate::cluster::{self, EVERY_CLUSTER};
use crate::{Access, Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy};

pub(super) struct Cluster(pub Access);

impl Rules for Cluster {
    fn check(&self, grant: &Grant, workspace: &WorkspacePolicy) -> Result<(), Unmet> {
        if workspace.policy().clusters.is_empty() {
            return Err(Unmet::NoCluster);
        }
        granted_if(reachable(grant, workspace, self.0).any(|rules| rules.access == self.0))
    }

    fn remedy(&self) -> Remedy {
        let remedy =
            Remedy::new(format!("to {} a cluster", self.0), format!("access = \"{}\"", self.0));
        Remedy { subtable: ".clusters.<name>", ..remedy }
    }

    fn parts(&self) -> Vec<Need> {
        levels_up_to(self.0, Need::Cluster)
    }

    fn question(&self) -> String {
        format!("{} every named Kubernetes cluster, without Secrets", self.0)
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.clusters.iter().flatten().any(|(_, cluster)| cluster.access() >= Some(self.0))
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        let clusters = table.entry("clusters").or_insert(value(InlineTable::new()));
        clusters[EVERY_CLUSTER]["access"] = value(self.0.to_string());
        Ok(())
    }
}

fn reachable(
    grant: &Grant,
    workspace: &WorkspacePolicy,
    access: Access,
) -> impl Iterator<Item = cluster::Rules> {
    workspace.policy().clusters.iter().filter_map(move |cluster| {
        let granted = grant.clusters.as_ref()?;
        granted.get(&cluster.name).or(granted.get(EVERY_CLUSTER))?.rules(cluster, access)
    })
}

impl Rights {
    /// The clusters that the call may reach.
    pub fn clusters(&self) -> Vec<cluster::Rules> {
        let Some(Need::Cluster(access)) = self.need(Capability::Cluster) else { return Vec::new() };
        reachable(self.grant(), self.policy(), access).collect()
    }
}
