//! The Kubernetes plugin and the cluster capability, against a real API server.

mod changes;
mod cluster;
mod confinement;
mod health;
mod kubeconfigs;
mod reads;
mod sign_in;

use self::cluster::{ADMIN_TOKEN, Cluster};
use crate::support::*;

/// The cluster is `stage`. The plugin and the probe both get the grant.
fn config(grant: &str) -> String {
    format!(
        "default_persona = 'oncall'\n[clusters.stage]\ncontext = 'admin'\n{{probe}}\n\
         [personas.oncall]\nmodules = ['k8s', 'probe', 'skills']\nmax_listed_tools = 100\n\
         grants.k8s.clusters.stage = {{ {grant} }}\ngrants.probe.clusters.stage = {{ {grant} }}"
    )
}

fn window(cluster: &Cluster, grant: &str) -> (Client, Home) {
    let home = Home::new(&config(grant));
    write(
        home.root.join(".kube/config"),
        cluster.kubeconfig(&[("admin", json!({"token": ADMIN_TOKEN}))]).to_string(),
    );
    (home.window(home.folder("app")), home)
}

fn pod(name: &str) -> Value {
    json!({"metadata": {"name": name, "labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "web:1"}]}})
}

fn deployment(name: &str, replicas: u32) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod(name)["spec"]});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

/// A table's rows as kubectl prints them, without the age, which goes on.
fn lines(table: &Value) -> Vec<String> {
    let columns = table["columns"].as_array().unwrap();
    let line = |row: &Value| {
        let cells =
            row.as_array().unwrap().iter().zip(columns).filter(|(_, column)| *column != "Age");
        cells.map(|(cell, _)| cell.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    table["rows"].as_array().unwrap().iter().map(line).collect()
}
