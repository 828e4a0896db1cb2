//! The tools that change things, and the trash.

use super::*;

#[test]
fn a_doc_id_and_unknown_fields_survive_every_move_and_rename() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    for (tool, arguments, workbook, path) in [
        (
            "rename_workbook_file",
            json!({"file_path": "map.md", "new_name": "Map.md"}),
            "bees",
            "Map.md",
        ),
        (
            "move_workbook_file",
            json!({"file_path": "d1", "folder_name": "new"}),
            "bees",
            "new/Map.md",
        ),
        (
            "rename_workbook_folder",
            json!({"folder_name": "new", "new_name": "plans"}),
            "bees",
            "plans/Map.md",
        ),
        ("rename_workbook", json!({"new_name": "Bees"}), "Bees", "plans/Map.md"),
        ("archive_workbook", json!({}), "bees", "plans/Map.md"),
        ("archive_workbook", json!({"archived": false}), "bees", "plans/Map.md"),
        (
            "move_workbook_file",
            json!({"file_path": "d1", "target_workbook_id": "wax"}),
            "wax",
            "Map.md",
        ),
    ] {
        let mut arguments = arguments;
        arguments["workbook_id"] = "bees".into();
        window.data(tool, arguments.clone());
        let file = window
            .data("get_file_metadata", json!({"workbook_id": workbook, "file_path": "d1"}))["file"]
            .take();
        assert_eq!(
            json!([file["path"], file["starred"]]),
            json!([format!("documents/{path}"), true]),
            "{tool}"
        );
        let is_archived = tool == "archive_workbook" && arguments["archived"].is_null();
        assert_eq!(desk.data.join("archive/bees/workbook.json").exists(), is_archived);
        assert_eq!(
            window.data("list_workbooks", json!({}))["workbooks"].as_array().unwrap().len(),
            2 - usize::from(is_archived)
        );
    }
    let stored = desk.stored("workbooks/bees/workbook.json");
    assert_eq!(
        json!([stored["colour"], column(&stored["documents"], "docId")]),
        json!(["amber", ["d2", "d3"]])
    );
    assert!(desk.data.join("workbooks/wax/documents/Map.md").is_file());
}

#[test]
fn nothing_is_overwritten_or_reached_outside() {
    let desk = Desk::new(RESEARCHER);
    plant(&desk.home.folder("a"), &[("notes/plan.bin", "\0\u{1}"), (".env", "SECRET")]);
    let mut window = desk.window("a");
    window.data("list_workbooks", json!({}));
    let before = snapshot(&desk.data.join("workbooks"));
    for (tool, mut arguments, why) in [
        ("add_workbook_file", json!({"filename": "MAP.md", "content": ""}), "already"),
        (
            "add_workbook_file",
            json!({"filename": "../workbook.json", "content": ""}),
            "cannot be a name",
        ),
        (
            "add_workbook_file",
            json!({"filename": "a", "content": "", "folder_name": ".."}),
            "cannot be a name",
        ),
        ("add_workbook_file", json!({"filename": "id_rsa", "content": ""}), "deny_paths"),
        (
            "add_workbook_file",
            json!({"filename": "a", "content": "", "folder_name": "map.md"}),
            "cannot be written",
        ),
        ("rename_workbook_folder", json!({"folder_name": "hives", "new_name": "Sales"}), "already"),
        ("create_workbook_folder", json!({"folder_name": "a/b"}), "cannot be a name"),
        ("import_workbook_file", json!({"source_path": ".env", "filename": "a"}), "deny_paths"),
        (
            "import_workbook_file",
            json!({"source_path": "../.gitconfig", "filename": "a"}),
            "outside",
        ),
    ] {
        arguments["workbook_id"] = "bees".into();
        window.call(tool, arguments).fails_with(why);
    }
    assert!(snapshot(&desk.data.join("workbooks")) == before);
    window.data(
        "import_workbook_file",
        json!({"workbook_id": "bees", "source_path": "notes/plan.bin", "folder_name": "empty"}),
    );
    assert_eq!(
        std::fs::read(desk.data.join("workbooks/bees/documents/empty/plan.bin")).unwrap(),
        [0, 1]
    );
}

#[test]
fn whatever_is_deleted_can_be_restored_with_its_ids() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    let all = |window: &mut Client| {
        (window.data("list_all_workbook_files", json!({})), window.data("list_contexts", json!({})))
    };
    let before = all(&mut window);
    let deletions = [
        ("delete_workbook_file", json!({"workbook_id": "bees", "file_path": "map.md"})),
        ("delete_workbook_folder", json!({"workbook_id": "bees", "folder_name": "hives"})),
        ("delete_context", json!({"context_id": "c1"})),
        ("delete_workbook", json!({"workbook_id": "bees"})),
    ];
    let ids = deletions.map(|(tool, arguments)| window.data(tool, arguments)["trash_id"].take());
    assert_eq!(window.paths("list_all_workbook_files", json!({})), ["a.txt", "moulds/a.txt"]);
    assert_eq!(
        column(&window.data("list_workbook_trash", json!({}))["items"], "kind"),
        ["workbook", "context", "folder", "file"]
    );

    let restore = |window: &mut Client, number: usize| {
        window.call("restore_from_workbook_trash", json!({"trash_id": ids[number]}))
    };
    restore(&mut window, 0).fails_with("restore it first");
    (1..4).rev().for_each(|number| _ = restore(&mut window, number).ok());
    window.data(
        "add_workbook_file",
        json!({"workbook_id": "bees", "filename": "map.md", "content": "new"}),
    );
    restore(&mut window, 0).fails_with("in its place");
    window.data("delete_workbook_file", json!({"workbook_id": "bees", "file_path": "map.md"}));
    restore(&mut window, 0).ok();
    assert_eq!(all(&mut window), before);
    restore(&mut window, 0).fails_with("The trash has no");
}

#[test]
fn a_file_that_lies_deeper_than_one_folder_is_renamed_where_it_is() {
    let desk = Desk::new(RESEARCHER);
    let documents = desk.data.join("workbooks/bees/documents");
    plant(&documents, &[("sales/2026/may/old.txt", "Ten jars.")]);
    let arguments = json!({"workbook_id": "bees", "file_path": "documents/sales/2026/may/old.txt", "new_name": "new.txt"});
    desk.window("a").data("rename_workbook_file", arguments);
    assert_eq!(std::fs::read(documents.join("sales/2026/may/new.txt")).unwrap(), b"Ten jars.");
}
