//! Kubeconfigs as tools really write them, each held against kubectl.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::*;
use crate::support::web::{Web, response};

const CONFIG: &str = "default_persona = 'devops'
    [clusters.c]\ncontext = 'admin'\nkubeconfig = ['~/.kube/missing', '~/.kube/config']";

fn list(home: &Home, kubeconfig: &Value) -> Reply {
    write(home.root.join(".kube/config"), kubeconfig.to_string());
    home.window(home.folder("app")).call("kubectl_get", json!({"resource": "services"}))
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn empty_values_and_a_missing_file_count_as_absent() {
    let (cluster, home) = (Cluster::shared(), Home::new(CONFIG));
    let user = json!({"token": ADMIN_TOKEN, "client-key-data": "", "client-certificate-data": "", "tokenFile": ""});
    let mut kubeconfig = cluster.kubeconfig(&[("admin", user)]);
    kubeconfig["contexts"][0]["context"]["namespace"] = "".into();
    kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"] = "".into();
    eventually("the default namespace has its service", || {
        list(&home, &kubeconfig).ok().text().contains("kubernetes")
    });
    let file = home.root.join(".kube/config").display().to_string();
    assert_contains(cluster.kubectl(&format!("--kubeconfig {file} get services")), "kubernetes");

    write(home.root.join("first"), "apiVersion: v1\nkind: Config\ncurrent-context: ''\n");
    let mut add = home.toolbay(&["cluster", "add", "second"]);
    let files = format!("{}/first:{file}", home.root.display());
    assert_contains(succeed(add.env("KUBECONFIG", files)), "is the context admin");
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn what_cannot_be_used_is_named_with_its_cause() {
    let (cluster, home) = (Cluster::shared(), Home::new(CONFIG));
    let good = cluster.kubeconfig(&[("admin", json!({"token": ADMIN_TOKEN}))]);
    let with_cluster = |key: &str, value: String| {
        let mut changed = good.clone();
        changed["clusters"][0]["cluster"][key] = value.into();
        changed
    };
    list(&home, &with_cluster("server", cluster.url.replace("https://", "")))
        .fails_with("has no scheme");

    let (certificate, key) = cluster.authority.issue("holder", None);
    let leaf = with_cluster("certificate-authority-data", BASE64_STANDARD.encode(&certificate));
    list(&home, &leaf).fails_with("must be the issuer");

    let mut old = CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap().to_vec();
    let version = old.windows(5).position(|field| field == [0xa0, 3, 2, 1, 2]).unwrap() + 4;
    old[version] = 0;
    let old = BASE64_STANDARD.encode(old);
    let old = format!("-----BEGIN CERTIFICATE-----\n{old}\n-----END CERTIFICATE-----\n");
    let [old, key] = [old, key].map(|pem| BASE64_STANDARD.encode(pem));
    let user = json!({"client-certificate-data": old, "client-key-data": key});
    list(&home, &cluster.kubeconfig(&[("admin", user)])).fails_with("X.509 version 1");
}

#[test]
fn a_busy_server_is_asked_again_if_it_says_to_wait_a_little() {
    for (pause, tries, text) in [("1", 2, "it is forbidden"), ("3600", 1, "it is busy")] {
        let (home, count) = (Home::new(CONFIG), AtomicUsize::new(0));
        let status = |message: &str| json!({"kind": "Status", "message": message}).to_string();
        let server = Web::serving(move |_| match count.fetch_add(1, Ordering::Relaxed) {
            later if later > 0 && pause == "1" => response("403 No", status("it is forbidden")),
            _ => response(&format!("429 Busy\r\nretry-after: {pause}"), status("it is busy")),
        });
        let kubeconfig = json!({
            "clusters": [{"name": "c", "cluster": {"server": server.url}}],
            "contexts": [{"name": "admin", "context": {"cluster": "c"}}],
        });
        list(&home, &kubeconfig).fails_with(text);
        let requests = server.requests();
        let repeated = requests.iter().filter(|it| it.target() == requests[0].target());
        assert_eq!(repeated.count(), tries);
    }
}
