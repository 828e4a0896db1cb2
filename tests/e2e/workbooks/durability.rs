//! Nothing is lost when windows write at once, or the daemon is killed.

use std::collections::BTreeMap;
use std::time::Instant;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

#[test]
fn two_workspaces_adding_two_hundred_files_each_at_once_lose_none() {
    let desk = Desk::new(RESEARCHER);
    let add_all = |name: &str| {
        let mut window = desk.window(name);
        let add = |number| json!({"workbook_id": "wax", "filename": format!("{name}{number}.md"), "content": name});
        (0..200)
            .map(|number| window.data("add_workbook_file", add(number))["file"]["docId"].take())
            .collect::<Vec<_>>()
    };
    let added = std::thread::scope(|scope| {
        ["a", "b"]
            .map(|name| scope.spawn(move || add_all(name)))
            .map(|thread| thread.join().unwrap())
    })
    .concat();
    let stored = column(&desk.stored("workbooks/wax/workbook.json")["documents"], "docId");
    assert!(stored.len() == 402 && added.iter().all(|id| stored.iter().any(|other| id == other)));
}

#[test]
fn a_kill_at_any_point_of_an_add_a_move_or_a_rename_leaves_every_document_with_its_id() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    // All have one size, so that nothing but the journal can tell them apart.
    let content = |number: usize| format!("{number:04}");
    let mut known: BTreeMap<String, String> = BTreeMap::new();
    let mut runner = TestRunner::deterministic();
    window.data(
        "move_workbook_file",
        json!({"workbook_id": "bees", "file_path": "d1", "target_workbook_id": "wax"}),
    );
    let started = Instant::now();
    window.data(
        "move_workbook_file",
        json!({"workbook_id": "wax", "file_path": "d1", "target_workbook_id": "bees"}),
    );
    let usual = started.elapsed();

    for round in 0..45 {
        let files = window.data("list_all_workbook_files", json!({}))["files"].take();
        let files = files.as_array().unwrap();
        let ids = column(&json!(files), "docId");
        assert!(
            known.keys().all(|id| ids.iter().filter(|other| *other == id).count() == 1),
            "round {round}: {files:?}"
        );
        for file in files {
            let path = desk
                .data
                .join("workbooks")
                .join(file["workbookId"].as_str().unwrap())
                .join(file["path"].as_str().unwrap());
            let text = std::fs::read_to_string(path).unwrap();
            assert_eq!(
                *known.entry(file["docId"].as_str().unwrap().into()).or_insert(text.clone()),
                text
            );
            assert!(!text.is_empty());
        }

        let (share, choice) = (0.0..1.3, 0..files.len()).new_tree(&mut runner).unwrap().current();
        let (workbook, id) = (&files[choice]["workbookId"], &files[choice]["docId"]);
        let target = if workbook == "wax" { "bees" } else { "wax" };
        let daemon = desk.home.daemon().unwrap();
        let call = match round % 3 {
            0 => window.send_call("add_workbook_file", json!({"workbook_id": workbook, "filename": format!("{round}.txt"), "content": content(round)})),
            1 => window.send_call("move_workbook_file", json!({"workbook_id": workbook, "file_path": id, "target_workbook_id": target, "folder_name": round.to_string()})),
            _ => window.send_call("rename_workbook_file", json!({"workbook_id": workbook, "file_path": id, "new_name": format!("renamed{round}.txt")})),
        };
        std::thread::sleep(usual.mul_f64(share));
        kill(daemon);
        // An add that was acknowledged must be there.
        if let (0, Some(id)) = (
            round % 3,
            window.answer(call)["result"]["structuredContent"]["file"]["docId"].as_str(),
        ) {
            known.insert(id.into(), content(round));
        }
    }
}

#[test]
fn a_move_between_workbooks_that_stopped_after_any_step_is_finished_by_the_next_call() {
    for done in 0..=3 {
        let desk = Desk::new(RESEARCHER);
        let (mut bees, file) = (desk.stored("workbooks/bees/workbook.json"), "documents/map.md");
        let moved = bees["documents"].as_array_mut().unwrap().remove(0);
        let renames = [
            [format!("workbooks/bees/{file}"), format!("workbooks/wax/{file}")],
            [".toolbay/staging/1".into(), "workbooks/wax/workbook.json".into()],
            [".toolbay/staging/2".into(), "workbooks/bees/workbook.json".into()],
        ];
        plant(
            &desk.data.join(".toolbay"),
            &[
                ("staging/1", &json!({"name": "Wax", "documents": [moved]}).to_string()),
                ("staging/2", &bees.to_string()),
                ("journal.json", &json!({"version": 1, "renames": renames}).to_string()),
            ],
        );
        renames[..done].iter().for_each(|[from, to]| {
            std::fs::rename(desk.data.join(from), desk.data.join(to)).unwrap()
        });
        assert_eq!(desk.window("a").doc_id("wax", "map.md"), "d1");
        assert_eq!(desk.stored("workbooks/bees/workbook.json"), bees);
    }
}

#[test]
fn a_journal_neither_overwrites_a_later_edit_nor_blocks_the_rest_when_it_cannot_be_finished() {
    for (target, replaced) in [
        (
            "workbooks/bees/workbook.json",
            json!({"workbooks/bees/workbook.json": "00000000-0000-5000-8000-000000000000"}),
        ),
        ("workbooks/bees/workbook.json/impossible", json!({})),
    ] {
        let desk = Desk::new(RESEARCHER);
        let renames = [
            [".toolbay/staging/1", "workbooks/bees/documents/new.md"],
            [".toolbay/staging/2", target],
        ];
        let journal = json!({"version": 1, "renames": renames, "replaced": replaced}).to_string();
        plant(
            &desk.data.join(".toolbay"),
            &[("staging/1", ""), ("staging/2", r#"{"name": "Stale"}"#), ("journal.json", &journal)],
        );
        let listed = desk.window("a").data("list_workbooks", json!({}))["workbooks"][0].take();
        let count = if target.ends_with("impossible") { 3 } else { 4 };
        assert_eq!(json!([listed["name"], listed["fileCount"]]), json!(["Bee Keeping", count]));
        assert!(!desk.data.join(".toolbay/journal.json").exists());
    }
}
