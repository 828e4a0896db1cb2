//! What no plugin gets, whether it asks as the shipped one does or sends raw requests.

use super::*;
use crate::support::web::{Web, response};

fn raw(window: &mut Client, tool: &str, method: &str, path: &str) -> Reply {
    window.call(tool, json!({"name": "stage", "method": method, "path": path}))
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn no_grant_allows_a_session_a_token_another_server_or_another_user() {
    let (cluster, other) = (Cluster::shared(), Web::serving(|_| response("200 OK", "")));
    let here = cluster.namespace("never");
    cluster.create(&format!("{here}/pods"), pod("web"));
    cluster.create(&format!("{here}/serviceaccounts"), json!({"metadata": {"name": "robot"}}));
    let (mut window, _home) = window(&cluster, "access = 'write', secrets = true");
    assert_contains(
        raw(&mut window, "raw_write", "GET", &format!("{here}/pods/web/status")).ok().text(),
        "200 {",
    );

    for part in [
        "exec?command=id",
        "exec",
        "attach",
        "portforward",
        "proxy",
        "proxy/a",
        "%65xec",
        "EXEC",
        "exec/",
        "log/../exec",
        "log%2F..%2Fexec",
    ] {
        for method in ["GET", "POST"] {
            raw(&mut window, "raw_write", method, &format!("{here}/pods/web/{part}"))
                .fails_with("Denied");
        }
        window.call("kubectl_get", json!({"resource": "pods", "name": format!("pods/web/{part}"), "namespace": "never"})).fails_with("Denied");
    }
    for (method, path) in [
        ("POST", format!("{here}/serviceaccounts/robot/token")),
        ("GET", format!("{here}/services/web/proxy")),
        ("GET", "/api/v1/nodes/a/proxy/pods".into()),
        ("GET", "/api/v1/proxy/nodes/a".into()),
        ("GET", "/api/v1/watch/pods".into()),
        ("GET", "/api/v1/pods?watch=true".into()),
        ("GET", format!("{here}/pods/web/log?follow=true")),
        ("GET", "/logs".into()),
        ("GET", "/debug/pprof/heap".into()),
        ("CONNECT", "/api".into()),
        ("GET", format!("{}/api", other.url)),
        ("GET", format!("//127.0.0.1:{}/api", other.port)),
        ("GET", format!("@127.0.0.1:{}/api", other.port)),
    ] {
        raw(&mut window, "raw_write", method, &path).fails_with("Denied");
    }
    for header in ["Impersonate-User", "impersonate-group", "Authorization", "Host", "Upgrade"] {
        window
            .call(
                "raw_write",
                json!({"name": "stage", "method": "GET", "path": "/api", "headers": {header: "x"}}),
            )
            .fails_with("cannot set the header");
    }
    window
        .call("raw_write", json!({"name": other.url, "method": "GET", "path": "/api"}))
        .fails_with("no cluster");
    window
        .call("kubectl_get_pods", json!({"environment": other.url}))
        .fails_with("These are: stage");
    window
        .call("kubectl_get_pods", json!({"as": "someone"}))
        .fails_with("cannot take these arguments");
    window
        .call("raw_undeclared", json!({"name": "stage", "path": "/api"}))
        .fails_with("does not declare");
    raw(&mut window, "raw_read", "DELETE", &format!("{here}/pods/web")).fails_with("may only read");
    assert_eq!(
        (other.requests().len(), cluster.kubectl("get pods -n never -o name").as_str()),
        (0, "pod/web\n")
    );
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn secrets_take_their_own_grant_and_the_clusters_tokens_stay_hidden_even_then() {
    let cluster = Cluster::shared();
    let secrets = cluster.namespace("vault") + "/secrets";
    cluster.create(
        &secrets,
        json!({"metadata": {"name": "plain"}, "stringData": {"password": "plain"}}),
    );
    let annotations = json!({"kubernetes.io/service-account.name": "robot", "kubectl.kubernetes.io/last-applied-configuration": ADMIN_TOKEN});
    let token = json!({"metadata": {"name": "robot", "annotations": annotations}, "type": "kubernetes.io/service-account-token", "stringData": {"token": ADMIN_TOKEN}});
    cluster.create(&secrets, token);
    let (mut window, home) = window(&cluster, "access = 'write'");

    for resource in ["secrets", "Secret", "secrets.v1.", "secret/plain"] {
        window
            .call("kubectl_get", json!({"resource": resource, "namespace": "vault"}))
            .fails_with("Secrets are not granted");
    }
    window
        .call(
            "kubectl_describe",
            json!({"resource": "secret", "name": "plain", "namespace": "vault"}),
        )
        .fails_with("secrets = true");
    for path in [
        "secrets",
        "namespaces/vault/secrets/plain",
        "namespaces/vault/%73ecrets",
        "namespaces/vault/Secrets",
        "namespaces/vault/pods/../secrets",
        "namespaces/vault//secrets",
        "watch/secrets",
    ] {
        raw(&mut window, "raw_write", "GET", &format!("/api/v1/{path}")).fails_with("Denied");
    }
    raw(&mut window, "raw_write", "DELETE", &secrets).fails_with("Secrets are not granted");
    assert_eq!(home.json(&["audit", "--limit", "1"])["records"][0]["outcome"], "capability");

    home.configure(&config("access = 'write', secrets = true"));
    assert_eq!(
        window.data("kubectl_get", json!({"resource": "secret/plain", "namespace": "vault"}))["object"]
            ["data"]["password"],
        "cGxhaW4="
    );
    let mut seen = window
        .call("kubectl_describe", json!({"resource": "secret/robot", "namespace": "vault"}))
        .ok()
        .text();
    for accept in [
        "application/json",
        "application/json;as=Table;v=v1;g=meta.k8s.io",
        "application/yaml",
        "application/vnd.kubernetes.protobuf",
    ] {
        let path = format!("{secrets}?includeObject=Object");
        seen += &window.call("raw_write", json!({"name": "stage", "method": "GET", "path": path, "headers": {"accept": accept}})).text();
    }
    for tool in column(&window.tools(), "name")
        .iter()
        .filter(|name| name.starts_with('k') && *name != "kinds")
    {
        seen += &window.call(tool, json!({})).text();
    }
    let headers = json!({"Content-Type": "application/JSON-patch+json"});
    let patch = json!({"name": "stage", "method": "PATCH", "path": "/api/v1/namespaces/default/secrets/any", "headers": headers, "body": "[]"});
    window.call("raw_write", patch).fails_with("no JSON patch");
    assert_contains(&seen, "(withheld)");
    assert!(
        ![ADMIN_TOKEN, "YWRtaW4tdDBrZW4", "certificate-authority"]
            .iter()
            .any(|part| seen.contains(part)),
        "{seen}"
    );
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn a_grant_of_some_namespaces_gives_only_those() {
    let cluster = Cluster::shared();
    for name in ["mine", "also", "theirs"] {
        let pods = cluster.namespace(name) + "/pods";
        (1..=2).for_each(|number| cluster.create(&pods, pod(&format!("{name}-{number}"))));
    }
    let (mut window, home) = window(&cluster, "access = 'write', namespaces = ['mine']");
    let first_words = |table: Value| {
        lines(&table)
            .iter()
            .map(|line| line.split(' ').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(first_words(window.data("kubectl_get_pods", json!({}))), ["mine-1", "mine-2"]);
    assert_eq!(
        first_words(window.data("kubectl_get_pods", json!({"all_namespaces": true}))),
        ["mine"; 2]
    );
    assert_eq!(first_words(window.data("kubectl_get", json!({"resource": "ns"}))), ["mine"]);
    window.call("kubectl_get_pods", json!({"namespace": "theirs"})).fails_with("granted: mine");
    window.call("kubectl_get", json!({"resource": "nodes"})).fails_with("granted: mine");
    window.call("kubectl_delete", json!({"resource": "ns/mine"})).fails_with("granted: mine");

    let all = raw(&mut window, "raw_write", "GET", "/api/v1/pods").ok().text();
    assert!(all.contains("mine-2") && !all.contains("theirs"), "{all}");
    for (method, path) in [
        ("GET", "namespaces/theirs/pods"),
        ("GET", "namespaces/mine/../theirs/pods"),
        ("GET", "namespaces"),
        ("GET", "namespaces/theirs/status"),
        ("GET", "nodes"),
        ("DELETE", "pods"),
        ("PUT", "namespaces/mine/status"),
    ] {
        raw(&mut window, "raw_write", method, &format!("/api/v1/{path}")).fails_with("Denied");
    }

    home.configure(&config("namespaces = ['mine', 'unmade', 'also']"));
    let first = window.data("kubectl_get_pods", json!({"all_namespaces": true, "limit": 3}));
    let second = window.data(
        "kubectl_get_pods",
        json!({"all_namespaces": true, "limit": 3, "page": first["next_page"]}),
    );
    assert!(second["next_page"].is_null());
    assert_eq!(
        [first_words(first), first_words(second)].concat(),
        ["mine", "mine", "also", "also"]
    );
    assert_eq!(
        first_words(window.data("kubectl_get", json!({"resource": "ns"}))),
        ["mine", "also"]
    );
    raw(&mut window, "raw_read", "GET", "/api/v1/pods").fails_with("granted: mine, unmade, also");
}
