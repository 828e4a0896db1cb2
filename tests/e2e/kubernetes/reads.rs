//! Reading, held against kubectl.

use super::*;
use crate::support::web::{Web, response};

/// Its rows without their last column, the age.
fn printed(cluster: &Cluster, arguments: &str) -> Vec<String> {
    let line =
        |line: &str| line.split_whitespace().collect::<Vec<_>>().split_last().unwrap().1.join(" ");
    cluster.kubectl(&format!("get {arguments} --no-headers")).lines().map(line).collect()
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn three_thousand_pods_come_in_pages_that_agree_with_kubectl() {
    let cluster = Cluster::shared();
    let pods = cluster.namespace("many") + "/pods";
    for number in 0..3000 {
        let mut pod = pod(&format!("web-{number:04}"));
        pod["metadata"]["labels"]["tenth"] = (number % 10 == 0).to_string().into();
        cluster.create(&pods, pod);
    }
    let (mut window, _home) = window(&cluster, "");

    let first = window.call("kubectl_get_pods", json!({"namespace": "many"})).ok().text();
    assert_contains(&first, "There are 2900 more");
    assert!(first.len() < 8000, "{}", first.len());
    for (selector, count) in [("app=web", 3000), ("tenth=true", 300)] {
        let (mut rows, mut page) = (Vec::new(), json!(""));
        while page.is_string() {
            let table = window.data(
                "kubectl_get_pods",
                json!({"namespace": "many", "selector": selector, "limit": 9999, "page": page}),
            );
            assert!(lines(&table).len() <= 500);
            rows.extend(lines(&table));
            page = table["next_page"].clone();
        }
        assert_eq!(
            (rows.len(), rows),
            (count, printed(&cluster, &format!("pods -n many -l {selector}")))
        );
    }
    window
        .call("kubectl_get_pods", json!({"namespace": "many", "page": "2"}))
        .fails_with("next_page");

    let health = window.data("k8s_namespace_health", json!({"namespace": "many"}));
    assert_eq!(
        (&health["pods"], column(&health["problems"], "count")),
        (&json!({"Pending": 3000}), vec!["3000".into()])
    );
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn a_custom_resource_is_found_by_every_name_and_agrees_with_kubectl() {
    let cluster = Cluster::shared();
    cluster.namespace("custom");
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        "additionalPrinterColumns": [
            {"name": "Teeth", "type": "integer", "jsonPath": ".spec.teeth"},
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
            {"name": "Metal", "type": "string", "jsonPath": ".spec.metal", "priority": 1},
        ],
    });
    let names =
        json!({"plural": "gears", "singular": "gear", "kind": "Gear", "shortNames": ["gr"]});
    let spec = json!({"group": "mill.example", "scope": "Namespaced", "names": names, "versions": [version]});
    cluster.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        json!({"metadata": {"name": "gears.mill.example"}, "spec": spec}),
    );
    eventually("the kind is served", || cluster.kubectl("api-resources").contains("gears"));
    let status = json!({"conditions": [{"type": "Ready", "status": "False", "reason": "Jammed"}]});
    let gear = json!({"apiVersion": "mill.example/v1", "kind": "Gear", "metadata": {"name": "spur"}, "spec": {"teeth": 12, "metal": "brass"}, "status": status});
    cluster.create("/apis/mill.example/v1/namespaces/custom/gears", gear);

    let (mut window, _home) = window(&cluster, "");
    let mut get = |resource: &str, wide: bool| {
        window
            .data("kubectl_get", json!({"resource": resource, "namespace": "custom", "wide": wide}))
    };
    let expected = printed(&cluster, "gears -n custom");
    for resource in
        ["gears", "Gear", "gr", "gears.mill.example", "gear.v1.mill.example", "gears.mill"]
    {
        assert_eq!(lines(&get(resource, false)), expected, "{resource}");
    }
    assert_eq!(lines(&get("gr", true)), ["spur 12 brass"]);
    let whole: Value =
        serde_json::from_str(&cluster.kubectl("get gr spur -n custom -o json")).unwrap();
    assert_eq!(get("gr/spur", false)["object"], whole);
    assert_contains(
        cluster.kubectl("get gr spur -n custom -o json --show-managed-fields"),
        "managedFields",
    );
    assert!(lines(&get("ns", false)).contains(&"custom Active".into()));

    let described = window
        .data("kubectl_describe", json!({"resource": "gr", "name": "spur", "namespace": "custom"}));
    assert_eq!(
        (&described["object"], &described["problems"][0]["detail"]),
        (&whole, &json!("Jammed"))
    );
    assert_eq!(
        window.data("kubectl_api_resources", json!({"contains": "mill"}))["resources"][0]["short_names"],
        json!(["gr"])
    );
    window
        .call("kubectl_get", json!({"resource": "gears.other"}))
        .fails_with("has no resource gears.other");
    window.call("kubectl_get", json!({"resource": "all"})).fails_with("deployments");
    window.call("kubectl_get", json!({"resource": "gr", "name": "worm"})).fails_with("not found");
    window.call("kubectl_get", json!({"resource": "gr", "selector": "a b c"})).fails_with("400");
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn a_log_agrees_with_kubectl_and_a_long_one_is_cut_to_its_end() {
    let cluster = Cluster::shared();
    // The one hop that is not real: there is no kubelet.
    let kubelet = Web::secure(&cluster.authority, |request| {
        let lines = request.target().split("tailLines=").nth(1).unwrap().parse().unwrap();
        response(
            "200 OK",
            (0..lines)
                .map(|number: u32| format!("{number} é {}\n", request.target()))
                .collect::<String>(),
        )
    });
    let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.port}}});
    cluster.create("/api/v1/nodes", json!({"metadata": {"name": "logger"}, "status": status}));
    let mut talker = pod("talker");
    talker["spec"]["nodeName"] = "logger".into();
    talker["spec"]["containers"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "side", "image": "side:1"}));
    cluster.create(&(cluster.namespace("logs") + "/pods"), talker);

    let (mut window, _home) = window(&cluster, "");
    let mut logs = |mut arguments: Value| {
        (arguments["namespace"], arguments["pod_name"]) = ("logs".into(), "talker".into());
        window.call("kubectl_logs", arguments)
    };
    let expected = cluster.kubectl("logs talker -n logs -c side --tail 3 --previous --since 1h30m");
    assert_eq!(
        logs(json!({"container": "side", "tail": 3, "previous": true, "since": "1h30m"}))
            .ok()
            .text(),
        expected
    );
    assert!(logs(json!({})).ok().text().starts_with("[This is the container app, of: app, side.]\n0 é /containerLogs/logs/talker/app?tailLines=100\n"));
    let long = logs(json!({"container": "app", "tail": -1})).ok().text();
    assert!(long.starts_with("[The log was cut to its last 64 KiB") && long.len() < 66_000);
    assert!(long.lines().last().unwrap().starts_with("4999 é"));
    logs(json!({"since": "lately"})).fails_with("such as 30s");
    logs(json!({"container": "none"})).fails_with("none is not valid");

    let path = "/api/v1/namespaces/logs/pods/talker/log?container=app&tailLines=400000";
    assert_contains(
        window.call("raw_read", json!({"name": "stage", "method": "GET", "path": path})).text(),
        "cut from 16385 KiB",
    );
}
