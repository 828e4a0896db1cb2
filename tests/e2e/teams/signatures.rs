//! `signed_by`, with what the real cosign makes.

use std::fs;

use super::*;

/// With no network, and so with no transparency log.
const OFFLINE: &str = "--yes --signing-config signing.json --trusted-root roots.json";

fn cosign(home: &Home, words: &str) {
    let mut command = home.command(checkout().join("target/cosign/bin/cosign"));
    succeed(command.env("COSIGN_PASSWORD", "").args(words.split_whitespace()));
}

/// It has the keys `team` and `other`.
fn signer() -> Home {
    let home = Home::new("");
    cosign(&home, "signing-config create --out signing.json");
    cosign(&home, "trusted-root create --out roots.json");
    for name in ["team", "other"] {
        cosign(&home, &format!("generate-key-pair --output-key-prefix {name}"));
    }
    home
}

/// The same component with one more section, which changes only its digest. No test compiles it.
fn altered(plugin: &str) -> Vec<u8> {
    [&fs::read(guest(plugin)).unwrap()[..], b"\0\x07\x06forged"].concat()
}

#[test]
#[ignore = "needs cosign, which `make cosign` installs"]
fn a_file_loads_only_with_its_keys_cosign_bundle() {
    let home = signer();
    let file = home.root.join("echo.wasm");
    let sign = |key: &str| {
        cosign(
            &home,
            &format!(
                "sign-blob {OFFLINE} --key {key}.key --bundle echo.wasm.sigstore.json echo.wasm"
            ),
        );
    };
    fs::copy(guest("echo"), &file).unwrap();
    let add = ["plugin", "add", "echo.wasm", "--signed-by", "team.pub"];
    assert_contains(home.refused(&add), "it is not signed");
    home.configure("[plugins.echo]\npath = '~/echo.wasm'\nsigned_by = '~/team.pub'\n[personas.developer]\nadd_modules = ['echo']");
    assert_contains(warnings(&home), "it is not signed");
    home.window(home.repo("app")).call("git_status", json!({})).ok();

    sign("other");
    assert_contains(warnings(&home), "its signature does not fit the key");
    assert!(!echoes(&home));
    sign("team");
    assert!(echoes(&home));
    home.ok(&add);

    // The key is replaced, and then stands beside the new one, in a file saved on Windows.
    let [team, other] =
        ["team.pub", "other.pub"].map(|key| fs::read_to_string(home.root.join(key)).unwrap());
    write(home.root.join("team.pub"), &other);
    assert!(!echoes(&home));
    write(home.root.join("team.pub"), format!("\u{feff}{other}{team}").replace('\n', "\r\n"));
    assert!(echoes(&home));

    home.ok(&["daemon", "stop"]);
    write(&file, altered("echo"));
    assert_contains(warnings(&home), "the bytes have been altered");
    assert!(!echoes(&home));
    let is_compiled = |bytes: Vec<u8>| {
        let mut cached = fs::read_dir(home.toolbay.join("cache/plugins-v1")).unwrap().flatten();
        let digest = toolbay_policy::digest(bytes);
        cached.any(|entry| entry.file_name().to_string_lossy().contains(&digest))
    };
    assert!(is_compiled(fs::read(guest("echo")).unwrap()) && !is_compiled(altered("echo")));
}

#[test]
#[ignore = "needs cosign and Debian's docker-registry"]
fn a_policy_takes_from_a_registry_only_what_its_key_has_signed_with_cosign() {
    let signer = signer();
    let registry = Registry::start(&signer);
    let old_format =
        "--yes --new-bundle-format=false --use-signing-config=false --tlog-upload=false";
    for (name, signing, refusal) in [
        ("good", Some(("team", OFFLINE)), None),
        ("older", Some(("team", old_format)), None),
        ("unsigned", None, Some("it is not signed")),
        ("foreign", Some(("other", OFFLINE)), Some("does not fit the key")),
    ] {
        let pushed = registry.push(&signer, &guest("echo"), &format!("team/{name}:1"));
        if let Some((key, options)) = signing {
            cosign(
                &signer,
                &format!("sign {options} --allow-http-registry --key {key}.key {pushed}"),
            );
        }
        let (key, digest) = (signer.root.join("team.pub"), digest_of("echo"));
        let sources = format!("[sources]\nsigned_by = '{}'\n", key.display());
        let plugin = format!(
            "[plugins.echo]\nsource = '{pushed}'\ndigest = '{digest}'\n[personas.developer]\nadd_modules = ['echo']"
        );
        let homes = [
            (&*format!("{sources}{plugin}"), &["plugin", "sync"][..]),
            (&sources, &["plugin", "add", &pushed]),
        ]
        .map(|(policy, command)| {
            let home = member(policy, "");
            match refusal {
                Some(why) => assert_contains(home.refused(command), why),
                None => _ = home.ok(command),
            }
            assert_eq!(echoes(&home), refusal.is_none(), "{name}");
            home
        });
        if refusal.is_none() {
            check_that_signatures_vouch_for_no_other_bytes(&homes[1]);
        }
    }
}

fn check_that_signatures_vouch_for_no_other_bytes(home: &Home) {
    let [old, new] =
        [fs::read(guest("echo")).unwrap(), altered("echo")].map(toolbay_policy::digest);
    let copy =
        |digest: &str, end: &str| home.toolbay.join(format!("data/.plugins/echo-{digest}.{end}"));
    let signatures = fs::read_to_string(copy(&old, "wasm.signatures.json")).unwrap();
    write(copy(&new, "wasm"), altered("echo"));
    home.configure(&home.config().replace(&old, &new));
    for forged in [signatures.clone(), signatures.replace(&old, &new)] {
        write(copy(&new, "wasm.signatures.json"), forged);
        assert_contains(warnings(home), "its signature does not fit the key");
    }
}
