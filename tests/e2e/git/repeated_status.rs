//! A status starts from the last one. It must still agree with git straight after any change.

use std::cell::RefCell;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::agreement;
use crate::support::*;

/// Shell commands. Any of them may fail, because of those before it.
const CHANGES: &[&str] = &[
    "date +%N >> app/a/1",
    "date +%N >> app/b/2",
    "date +%N >> lib/1",
    "echo 1 > app/a/1",
    "echo 1 > app/a/saved && mv app/a/saved app/a/1",
    "chmod +x app/a/2",
    "chmod -x app/a/2",
    "rm app/b/2",
    "ln -sf 1 app/a/3",
    "ln app/a/4 app/a/link",
    "date +%N >> app/a/link",
    "echo new > app/a/new",
    "rm app/a/new",
    "echo new > app/note.log",
    "mkdir -p app/fresh/inner",
    "echo new > app/fresh/inner/file",
    "rm app/fresh/inner/file",
    "rm -rf app/fresh",
    "git init --quiet app/nested",
    "rm -rf app/nested/.git",
    "mkdir -p app/built/deep && echo new > app/built/deep/file",
    "mv app/b app/c",
    "mv app/c app/b",
    "rm -r app/b && echo file > app/b",
    "rm app/b",
    "date +%N >> app/c/1",
    "date +%N >> app/built/kept",
    "echo '*.log' >> .gitignore",
    "echo fresh > app/.gitignore",
    ": > app/.gitignore",
    "echo new >> .git/info/exclude",
    ": > .git/info/exclude",
    "mkdir -p ~/.config/git && echo new > ~/.config/git/ignore",
    "rm ~/.config/git/ignore",
    "git config core.fileMode false",
    "git config core.fileMode true",
    "git config status.showUntrackedFiles all",
    "git config --unset status.showUntrackedFiles",
    "git add app/a",
    "git commit --quiet --message=Step",
    "git reset --quiet --soft start",
    "git reset --quiet --hard start",
    "for n in $(seq 40); do date +%N >> lib/$n; done",
];

fn repository(home: &Home) -> Repo<'_> {
    let repo = home.repo("shop");
    for (folder, count) in [("app/a", 5), ("app/b", 5), ("lib", 40)] {
        (1..=count).for_each(|n| repo.write(format!("{folder}/{n}"), format!("{n}\n")));
    }
    repo.commit("Start", &[("app/built/kept", "kept\n")]);
    repo.commit("Ignore a folder with a tracked file", &[(".gitignore", "built/\n")]);
    repo.git("config diff.renames false");
    repo.git("tag start");
    repo
}

fn shell(home: &Home, repo: &Repo, command: &str) {
    home.command("sh").args(["-c", command]).current_dir(&repo.path).output().unwrap();
}

/// The judge must not refresh the index, because that alone would make toolbay scan everything.
fn check(window: &mut Client, repo: &Repo) {
    let status = window.data("git_status", json!({}));
    let letter = |change: &Value| change["status"].as_str().unwrap()[..1].to_uppercase();
    let mut ours = Vec::new();
    for side in ["staged", "unstaged"] {
        let line = |it: &Value| format!("{side} {} {}", letter(it), it["path"].as_str().unwrap());
        ours.extend(status[side].as_array().unwrap().iter().map(line));
    }
    let untracked = status["untracked"].as_array().unwrap().iter();
    ours.extend(untracked.map(|path| format!("untracked {}", path.as_str().unwrap())));

    let mut theirs = Vec::new();
    for line in repo.lines("--no-optional-locks status --short -- .") {
        let (staged, unstaged, path) = (&line[..1], &line[1..2], &line[3..]);
        if staged == "?" {
            theirs.push(format!("untracked {path}"));
            continue;
        }
        let sides = [("staged", staged), ("unstaged", unstaged)].into_iter();
        let sides = sides.filter(|(_, letter)| *letter != " ");
        theirs.extend(sides.map(|(side, letter)| format!("{side} {letter} {path}")));
    }
    ours.sort();
    theirs.sort();
    assert_eq!(ours, theirs);
}

#[test]
fn it_agrees_with_git_after_each_change() {
    let home = Home::new("");
    let whole = repository(&home);
    let part = Repo::at(&home, whole.path.join("app"));
    let windows = RefCell::new([&whole, &part].map(|repo| (home.window(repo), repo)));
    let config = Config {
        cases: 25,
        rng_seed: RngSeed::Fixed(25),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&vec(select(CHANGES), 20), |changes| {
        shell(&home, &whole, "git reset --quiet --hard start; git clean --quiet -ffdx");
        for change in changes {
            shell(&home, &whole, change);
            windows.borrow_mut().iter_mut().for_each(|(window, repo)| check(window, repo));
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_change_in_a_submodule_shows_at_once() {
    let home = Home::new("");
    home.repo("inner").commit("Start", &[("file", "one\n")]);
    let repo = repository(&home);
    repo.git("submodule --quiet add ../inner vendor");
    repo.commit("Add a submodule", &[]);
    let mut window = home.window(&repo);
    assert_eq!(window.data("git_status", json!({}))["unstaged"], json!([]));
    repo.write("vendor/file", "two\n");
    assert_eq!(column(&agreement::status(&mut window, &repo)["unstaged"], "path"), ["vendor"]);
}

#[test]
fn each_call_hides_what_its_own_persona_denies() {
    let home = Home::new("");
    let repo = repository(&home);
    repo.write("lib/1", "edited\n");
    let mut window = home.window(&repo);
    assert_eq!(column(&window.data("git_status", json!({}))["unstaged"], "path"), ["lib/1"]);
    home.configure("[personas.developer]\ndeny_paths = ['lib/']");
    assert_eq!(window.data("git_status", json!({}))["unstaged"], json!([]));
}

#[test]
fn an_edit_through_a_hard_link_from_outside_shows_at_once() {
    let home = Home::new("");
    let repo = repository(&home);
    let link = home.root.join("link");
    std::fs::hard_link(repo.path.join("lib/1"), &link).unwrap();
    let mut window = home.window(&repo);
    for content in ["1\n", "edited\n", "1\n", "again\n"] {
        std::fs::write(&link, content).unwrap();
        check(&mut window, &repo);
    }
}

/// This is the documented limit. It also shows that the other tests are about a status that was kept.
#[cfg(target_os = "linux")]
#[test]
fn an_edit_through_a_new_hard_link_outside_shows_only_with_the_next_whole_scan() {
    let home = Home::new("");
    let repo = repository(&home);
    let mut window = home.window(&repo);
    let mut unstaged = || column(&window.data("git_status", json!({}))["unstaged"], "path");
    assert!(unstaged().is_empty() && unstaged().is_empty());
    let link = home.root.join("link");
    std::fs::hard_link(repo.path.join("lib/1"), &link).unwrap();
    std::fs::write(link, "edited\n").unwrap();
    assert!(unstaged().is_empty());
    std::fs::create_dir(repo.path.join("folder")).unwrap();
    assert_eq!(unstaged(), ["lib/1"]);
}
