//! The parsers and the path logic, on seeded random input. `PROPTEST_CASES` sets how much.
#![allow(clippy::unwrap_used, clippy::disallowed_methods, reason = "tests")]

use std::path::{Component, Path};
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use toolbay_policy::*;

fn joined(
    parts: &'static [&'static str],
    separator: &'static str,
    most: usize,
) -> impl Strategy<Value = String> {
    vec(select(parts), 0..most).prop_map(move |parts| parts.join(separator))
}

fn rights(config: &str, needs: &str) -> Rights {
    let policy = Arc::new(Policy::parse(config, &Places::under(Path::new("/home"))).unwrap());
    let needs = serde_json::from_str(needs).unwrap();
    let action = Action { name: "t".into(), module: "git".into(), needs, ..Action::default() };
    policy
        .for_workspace(None, None)
        .authorize(&action.into(), Route::Direct, Confirmed::No)
        .unwrap()
        .redeem()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_normal_path_has_only_names_and_stays_as_it_is(path in joined(&["a", "é", ".", "..", "", "~", "..."], "/", 12)) {
        let normal = paths::normalize(&Path::new("/").join(path));
        let mut names = normal.components().skip_while(|part| *part != Component::RootDir).skip(1);
        prop_assert!(normal.has_root() && names.all(|part| matches!(part, Component::Normal(_))));
        prop_assert_eq!(paths::normalize(&normal), normal);
    }

    #[test]
    fn a_url_passes_only_to_the_granted_host(
        start in select(&["https://", "http://", "HTTPS://", "https:/", "https:"][..]),
        rest in joined(&["api.example.com", "API.example.com", "other.test", "@", ".", ":", "443", "8443", "/", "\\", "#", "?", "%2e", "\t"], "", 5),
    ) {
        let config = "[credentials.c]\nscheme = 'bearer'\nenv = 'C'\n[personas.developer.grants.git]\nhttp = [{ host = 'api.example.com', credential = 'c' }]";
        if let Ok(url) = url::Url::parse(&format!("{start}{rest}")) && let Ok(approved) = rights(config, r#"{"http": ["*"]}"#).http().decide("GET", &url) {
            prop_assert_eq!((url.host_str().unwrap().trim_end_matches('.'), url.port()), ("api.example.com", None));
            prop_assert!(approved.credential.is_none() || url.scheme() == "https");
        }
    }

    #[test]
    fn a_cluster_path_reaches_no_secret_session_or_other_namespace(
        start in select(&["/api/v1", "/api/v1/namespaces", "/api/v1/namespaces/shop", "/apis/apps/v1"][..]),
        rest in joined(&["namespaces", "shop", "other", "pods", "secrets", "Secrets", "%73ecrets", "exec", "log", "watch", "..", "%2e%2e", "", "a%2Fb", "?watch=1"], "/", 6),
    ) {
        let rights = rights("[clusters.c]\n[personas.developer.grants.git.clusters.c]\nnamespaces = ['shop']", r#"{"cluster": "read"}"#);
        if let Ok(approved) = rights.clusters()[0].decide("GET", &format!("{start}/{rest}"), std::iter::empty()) {
            let sent = approved.path.to_lowercase();
            let parts: Vec<&str> = sent.split('?').next().unwrap().split('/').skip(if sent.starts_with("/apis") { 4 } else { 3 }).collect();
            prop_assert!(parts.is_empty() || parts.starts_with(&["namespaces", "shop"]), "{sent}");
            // Secrets are of the core group. Another group may have a resource of that name.
            let is_secret = sent.starts_with("/api/") && parts.get(2) == Some(&"secrets");
            prop_assert!(!is_secret && parts.get(4) != Some(&"exec") && !parts.contains(&"..") && !sent.contains("watch="), "{sent}");
        }
    }

    #[test]
    fn any_configuration_is_read_or_refused_and_a_switch_changes_only_its_module(
        text in joined(&[
            "[personas.developer]", "[personas.mine] # a", "[personas]", "developer.add_modules = ['k8s']", "modules = ['git', 'k8s']", "modules = [\n'git', # b\n'k8s' # c\n]",
            "add_modules = ['git', 'git']", "remove_modules = [\"git\"] # d", "# e", "personas = { developer = { modules = [] } }", "deny_paths = ['[', '!']", "[[workspaces]]", "path = ''",
        ], "\n", 5),
        module in select(&["git", "k8s", "memory"][..]),
        is_on: bool,
    ) {
        let home = tempfile::tempdir().unwrap();
        let places = Places::under(home.path());
        std::fs::write(&places.config, format!("{text}\n")).unwrap();
        if let Ok(mut file) = ConfigFile::open(&places) {
            let has = |policy: Policy| ["git", "k8s", "memory"].map(|name| policy.personas().next().unwrap().has_module(name));
            let mut expected = has(file.policy().unwrap());
            expected[["git", "k8s", "memory"].iter().position(|name| *name == module).unwrap()] = is_on;
            file.switch_module("developer", module, is_on).unwrap();
            prop_assert_eq!(has(file.policy().unwrap()), expected);
            for comment in ["# a", "# b", "# c", "# d", "# e"] {
                prop_assert_eq!(file.document.to_string().matches(comment).count(), text.matches(comment).count());
            }
        }
    }
}
