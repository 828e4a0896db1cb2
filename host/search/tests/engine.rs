//! What cannot be seen through the program: the battery, and that cancelled work ends.
#![allow(clippy::unwrap_used, reason = "tests")]

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use globset::GlobSet;
use toolbay_policy::Places;
use toolbay_search::{Engine, Index, Mode, Query, Rules, SearchError, Status};

fn index_on_battery(home: &Path) -> Index {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/assets");
    assert!(assets.is_dir(), "the model is not installed; `make test` does that");
    let root = toolbay_os::canonical(home).unwrap().join("app");
    std::fs::create_dir(&root).unwrap();
    // Not a language with a grammar, because this program cannot be the parser's worker.
    std::fs::write(root.join("a.txt"), "login\n").unwrap();

    let engine =
        Engine::start_with_power(&Places { assets, ..Places::under(home) }, Arc::default(), || {
            true
        })
        .unwrap();
    let index = engine.open(&root, |_| {}).unwrap();
    let (app_globs, ignore) = (GlobSet::empty(), GlobSet::empty());
    index.set_rules(Some(Rules {
        app_globs,
        ignore,
        visibility: Arc::new(|_, _| true),
        fingerprint: String::new(),
    }));
    index
}

fn wait_for(index: &Index, awaited: bool, condition: impl Fn(&Status) -> bool) -> Status {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let status = index.status(awaited);
        if condition(&status) {
            return status;
        }
        assert!(Instant::now() < deadline, "{status:?}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn on_battery_files_are_indexed_but_embedding_waits_until_it_is_asked_for() {
    let home = tempfile::tempdir().unwrap();
    let index = index_on_battery(home.path());
    let paused =
        wait_for(&index, false, |status| status.notes.concat().contains("paused on battery"));
    assert_eq!((paused.complete, paused.embedded, paused.embeddings_pending), (true, 0, 1));
    wait_for(&index, true, |status| status.embedded == 1);
}

#[test]
fn a_cancelled_search_does_not_go_on() {
    let home = tempfile::tempdir().unwrap();
    let index = index_on_battery(home.path());
    wait_for(&index, false, |status| status.complete);
    let visibility = Arc::new(|_: &Path, _| panic!("it went on to read the hits"));
    let query = Query {
        text: "login".into(),
        mode: Mode::Hybrid,
        app: None,
        files: None,
        limit: 10,
        min_score: 0.0,
        uses_history: false,
        visibility,
    };
    assert!(matches!(index.search(&query, &AtomicBool::new(true)), Err(SearchError::Cancelled)));
}
