use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Unplaceable::*;
use super::*;

fn placed(text: &str) -> Result<String, Unplaceable> {
    WindowsPath::parse(text).map(|path| path.to_string())
}

#[test]
fn every_spelling_of_a_path_becomes_the_same() {
    let on_a_drive = [
        r"C:\app\.env",
        r"c:/app/.env",
        r"C:\app/src\..\.\\.env",
        r"C:\..\..\app\.env",
        r"\\?\C:\app\.env",
        r"//?/c:/app/.env",
        r"/c:/app/.env",
    ];
    let on_a_share = [
        r"\\files\team\app",
        r"//files/team/app/",
        r"\\files\team\..\..\app",
        r"\\?\UNC\files\team\app",
        r"/UNC/files/team/app",
    ];
    for (spellings, one) in [(&on_a_drive[..], r"C:\app\.env"), (&on_a_share, r"\\files\team\app")]
    {
        for spelling in spellings {
            assert_eq!(placed(spelling).as_deref(), Ok(one), "{spelling}");
        }
    }
}

#[test]
fn a_path_that_may_lead_elsewhere_is_refused() {
    for (path, reason) in [
        (r"app\a", NoDrive),
        (r"\app", NoDrive),
        (r"C:", NoDrive),
        (r"C:app\a", NoDrive),
        (r"\\files", NoDrive),
        (r"\\files\\app", NoDrive),
        (r"\\.\C:\app", Device),
        (r"\\.\pipe\a", Device),
        (r"\\files\pipe\a", Device),
        (r"\??\C:\app", Device),
        (r"\\?\GLOBALROOT\Device\HarddiskVolume1\app", Device),
        (r"\\?\Volume{0}\app", Device),
        (r"C:\app\nul", Device),
        (r"C:\app\Con .txt", Device),
        (r"C:\app\com¹.a.b", Device),
        (r"C:\app\CONOUT$", Device),
        (r"C:\app\.env::$DATA", Stream),
        (r"C:\app\.git::$INDEX_ALLOCATION\config", Stream),
        (r"C:\app\D:\a", Stream),
        (r"C:\app\.env.", DroppedEnding),
        (r"C:\app\.git \config", DroppedEnding),
        (r"\\?\C:\app\.env ", DroppedEnding),
        (r"C:\app\...\a", DroppedEnding),
        (r"C:\app\.. \a", DroppedEnding),
        (r"\\files\..\app", DroppedEnding),
        (r"C:\app\.en>", Character),
        ("C:\\app\\.env\0a", Character),
        (r"\\localhost\src\app", OwnShare),
        (r"\\127.0.0.2\src\app", OwnShare),
        (r"\\?\UNC\laptop\c$\app", OwnShare),
    ] {
        assert_eq!(placed(path), Err(reason), "{path}");
    }
}

#[test]
fn ordinary_names_are_not_mistaken() {
    for name in ["console.log", "com10", "null.rs", " a", "a b.c", ".a", "C$", "café"] {
        assert_eq!(check_name(name), Ok(name));
    }
    for (name, is_short) in [
        ("ENV~1", true),
        ("git~1", true),
        ("SE1F2A~1.KEY", true),
        ("SECR~A1B.TXT", true),
        ("notes~", false),
        ("a.rs~", false),
        ("~$report.docx", false),
        ("a-long-name~1", false),
    ] {
        assert_eq!(may_be_short_name(name), is_short, "{name}");
    }
}

#[test]
fn a_guest_sees_one_tree_with_only_slashes() {
    for (seen, real) in [
        ("/", Ok("/")),
        ("/c:", Ok(r"C:\")),
        ("//C:/app", Ok(r"C:\app")),
        ("/UNC/files", Ok("/UNC/files")),
        ("/UNC/files/team", Ok(r"\\files\team\")),
        ("//files/team/a", Err(NoDrive)),
        ("/etc/passwd", Err(NoDrive)),
        (r"/C:/app/..\other", Err(Backslash)),
    ] {
        assert_eq!(of_guest_path(seen), real.map(String::from), "{seen}");
    }
}

#[test]
fn a_root_is_read_as_each_client_writes_it() {
    for (uri, path) in [
        ("file:///c%3A/my%20app", Ok(r"C:\my app")),
        ("file:///C:/app/", Ok(r"C:\app")),
        ("file://localhost/C:/app", Ok(r"C:\app")),
        ("file:///c%3A/a%5C..%5Capp", Ok(r"C:\app")),
        ("file://files/team/app", Ok(r"\\files\team\app")),
        ("file://app", Err(NoDrive)),
        ("file:///c%3A/app%2E", Err(DroppedEnding)),
        ("file://laptop/c%24/app", Err(OwnShare)),
    ] {
        assert_eq!(of_uri(&uri.parse().unwrap()), path.map(String::from), "{uri}");
    }
}

#[test]
fn only_the_workspaces_own_share_is_looked_at() {
    let is_other = |path, base| {
        WindowsPath::parse(path).unwrap().is_on_another_share(&WindowsPath::parse(base).unwrap())
    };
    assert!(is_other(r"\\files\team\a", r"C:\app") && is_other(r"\\files\hr\a", r"\\files\team\a"));
    assert!(!is_other(r"\\FILES\Team\b", r"\\files\team\a") && !is_other(r"D:\a", r"C:\app"));
}

fn any_path() -> impl Strategy<Value = String> {
    let start = r"(C:|c:|/d:|\\\\\?\\C:|\\\\\?\\UNC\\s\\t|\\\\s\\t|//s/t|/UNC/s/t|\\\\\.|/|)";
    let name = r"(app|\.env|\.|\.\.|nul|AUX\.c|C:|[a. :~$?é]{0,3})[. ]?(:s)?";
    let step = (r"[/\\]{1,2}", prop_oneof![3 => r"app|\.env|\.|\.\.", 1 => name]);
    (start, prop::collection::vec(step, 0..6)).prop_map(|(start, steps)| {
        steps.into_iter().fold(start, |path, (separator, name)| path + &separator + &name)
    })
}

/// What Windows makes of a path before it opens it, as "File path formats on Windows systems" has it.
fn as_windows_reads(path: &str) -> String {
    let root_parts = if path.starts_with(r"\\") { 4 } else { 1 };
    let mut parts: Vec<&str> = path.split(['/', '\\']).take(root_parts).collect();
    for name in path.split(['/', '\\']).skip(root_parts) {
        let file = name.split(':').next().unwrap().trim_end_matches(['.', ' ']);
        match name {
            ".." if parts.len() > root_parts => _ = parts.pop(),
            _ if file.is_empty() => {}
            _ => parts.push(file),
        }
    }
    parts.join(r"\")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

    #[test]
    fn windows_opens_the_very_path_that_was_judged(text in any_path()) {
        if let Ok(path) = placed(&text) {
            prop_assert_eq!(as_windows_reads(&path), path.trim_end_matches('\\'));
            prop_assert_eq!(placed(&path), Ok(path));
        }
    }

    #[test]
    fn a_path_is_the_same_after_a_guest_has_seen_it(text in any_path()) {
        if let Ok(path) = WindowsPath::parse(&text) {
            let seen = path.in_guest_tree();
            prop_assert!(seen.starts_with('/') && !seen.contains('\\'));
            prop_assert_eq!(of_guest_path(&seen), Ok(path.to_string()));
        }
    }

    #[test]
    fn a_name_that_passes_leads_one_step_down(name in r"[a./\\: ~C]{1,5}") {
        if check_name(&name).is_ok() {
            let inner = format!(r"C:\app\{name}");
            prop_assert_eq!(placed(&inner), Ok(inner.clone()));
            prop_assert_eq!(as_windows_reads(&inner).matches('\\').count(), 2);
        }
    }

    #[test]
    fn any_text_is_placed_or_refused(text in r"[/\\?.:]{0,4}\PC{0,12}") {
        prop_assert!(placed(&text).ok().is_none_or(|path| !path.contains('/')));
    }
}
