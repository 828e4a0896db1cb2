//! The discovery tools, on the desktop app's files.

use super::*;

#[test]
fn the_discovery_tools_are_listed_and_show_the_whole_hierarchy() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    let listed = column(&window.tools(), "name");
    let wanted = "list_workbooks get_workbook_structure list_files_in_workbook list_files_in_folder list_folders_in_workbook get_file_metadata \
                  create_context list_contexts get_context activate_context get_active_context update_context delete_context get_context_workbooks \
                  search_workbooks list_all_workbook_files rag_search_content rag_list_files rag_read_file rag_grep";
    assert!(
        wanted.split_whitespace().all(|name| listed.contains(&name.into())) && listed.len() <= 40,
        "{listed:?}"
    );

    let summary = json!({"id": "bees", "name": "Bee Keeping", "created": TIME, "updated": TIME, "archived": false, "folders": ["hives", "sales", "empty"], "fileCount": 3});
    assert_eq!(window.data("list_workbooks", json!({}))["workbooks"][0], summary);
    let structure = window.data("get_workbook_structure", json!({"workbook_id": "bees"}));
    let files = &structure["files"];
    assert_eq!(
        json!([
            structure["workbook"],
            files["root"][0]["docId"],
            files["byFolder"]["hives"][0]["docId"],
            files["byFolder"]["empty"]
        ]),
        json!([summary, "d1", "d2", []])
    );
    assert!(
        window
            .data("get_workbook_structure", json!({"workbook_id": "bees", "include_files": false}))
            ["files"]
            .is_null()
    );
    assert_eq!(
        window.data("list_folders_in_workbook", json!({"workbook_id": "bee keeping"}))["folders"],
        summary["folders"]
    );
    assert_eq!(
        window.paths("list_files_in_workbook", json!({"workbook_id": "bees"})),
        ["hives/queens.csv", "map.md", "sales/prices.txt"]
    );
    assert_eq!(
        window
            .paths("list_files_in_folder", json!({"workbook_id": "bees", "folder_name": "Sales"})),
        ["sales/prices.txt"]
    );
    assert_eq!(window.paths("search_workbooks", json!({"query": "QUEEN"})), ["hives/queens.csv"]);

    let file = window.data(
        "get_file_metadata",
        json!({"workbook_id": "bees", "file_path": "hives\\queens.csv"}),
    )["file"]
        .take();
    assert_eq!(
        json!([file["path"], file["folder"], file["fileType"], file["size"], file["addedAt"]]),
        json!(["documents/hives/queens.csv", "hives", "csv", 22, TIME])
    );
    window
        .call("get_file_metadata", json!({"workbook_id": "bees", "file_path": "../workbook.json"}))
        .fails_with("has no file");
    window
        .call("list_files_in_folder", json!({"workbook_id": "bees", "folder_name": "x"}))
        .fails_with("has no folder");
    window
        .call("list_files_in_workbook", json!({"workbook_id": "../contexts"}))
        .fails_with("no workbook");
    assert!(
        desk.stored("workbooks/bees/workbook.json")["documents"][0]["size"].is_null(),
        "a workbook in today's form was rewritten"
    );
}

#[test]
fn older_files_gain_their_ids_once_and_a_reading_persona_changes_nothing() {
    let desk = Desk::new("default_persona = 'reader'\npersonas.reader.modules = ['workbook']");
    let before = snapshot(&desk.data);
    let mut window = desk.window("a");
    let ids = |window: &mut Client| {
        ["moulds/a.txt", "documents/a.txt"].map(|path| window.doc_id("wax", path))
    };
    let read = ids(&mut window);
    assert_eq!(window.paths("rag_search_content", json!({"query": "wicks"})), ["a.txt"]);
    window.call("create_workbook", json!({"name": "x"})).fails_with("set data = \"write\"");
    assert!(snapshot(&desk.data) == before && read[0] != read[1]);

    desk.home.configure(RESEARCHER);
    assert_eq!(ids(&mut window), read);
    let stored = desk.stored("workbooks/wax/workbook.json");
    assert_eq!(
        json!([stored["documents"][0]["docId"], stored["documents"][0]["path"], stored["folders"]]),
        json!([read[0], "documents/moulds/a.txt", ["moulds"]])
    );
    let after = snapshot(&desk.data);
    assert!(ids(&mut window) == read && snapshot(&desk.data) == after);
}

#[test]
fn a_broken_workbook_is_named_and_left_alone_and_each_window_has_its_own_folder() {
    let desk = Desk::new(RESEARCHER);
    write(desk.data.join("workbooks/wax/workbook.json"), "{\"name\": ");
    let mut window = desk.window("a");
    let result = window.data("list_workbooks", json!({}));
    assert_eq!(column(&result["workbooks"], "id"), ["bees"]);
    assert_contains(&result["problems"], "wax/workbook.json is damaged");
    window
        .call("create_workbook_folder", json!({"workbook_id": "wax", "folder_name": "a"}))
        .fails_with("damaged");

    let mut plain = desk.home.window(desk.home.folder("a"));
    let id = plain.data("create_workbook", json!({"name": "Mine"}))["workbookId"].take();
    assert_eq!(column(&plain.data("list_workbooks", json!({}))["workbooks"], "name"), ["Mine"]);
    assert!(
        desk.home
            .toolbay
            .join("data/workbook/workbooks")
            .join(id.as_str().unwrap())
            .join("workbook.json")
            .is_file()
    );
}

#[test]
fn a_denied_document_is_on_no_route_and_keeps_its_entry() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    assert_eq!(window.paths("rag_search_content", json!({"query": "costs"})), ["sales/prices.txt"]);
    desk.home.configure(&format!("{RESEARCHER}personas.researcher.deny_paths = ['sales/']"));
    window.data(
        "add_workbook_file",
        json!({"workbook_id": "bees", "filename": "new.md", "content": ""}),
    );
    for (tool, arguments) in [
        ("rag_search_content", json!({"query": "costs"})),
        ("rag_grep", json!({"pattern": "costs"})),
        ("list_all_workbook_files", json!({})),
        ("get_workbook_structure", json!({"workbook_id": "bees"})),
    ] {
        assert!(!window.call(tool, arguments).ok().text().contains("sales"), "{tool}");
    }
    window
        .call("rag_read_file", json!({"workbook_id": "bees", "file_path": "d3"}))
        .fails_with("has no file");
    window.call("delete_workbook", json!({"workbook_id": "bees"})).fails_with("may not see");

    desk.home.configure(RESEARCHER);
    assert_eq!(window.doc_id("bees", "prices.txt"), "d3");
}

#[test]
fn entries_stay_right_beside_another_program_with_no_client_watching() {
    let desk = Desk::new(RESEARCHER);
    let ids = || {
        let mut call = desk.home.toolbay(&["call", "list_workbooks", "--workspace", "insight"]);
        assert!(call.env("INSIGHTLM_DATA_DIR", &desk.data).output().unwrap().status.success());
        column(&desk.stored("workbooks/bees/workbook.json")["documents"], "docId")
    };
    let documents = desk.data.join("workbooks/bees/documents");
    ids();
    std::fs::rename(documents.join("map.md"), documents.join("plan.md")).unwrap();
    plant(&documents, &[("copied.txt", "a"), ("passing.txt", "bb")]);
    assert_eq!(ids().len(), 5);

    // The desktop app enters the file that it has been copying.
    let mut stored = desk.stored("workbooks/bees/workbook.json");
    stored["documents"]
        .as_array_mut()
        .unwrap()
        .push(json!({"docId": "theirs", "path": "documents/copied.txt"}));
    write(desk.data.join("workbooks/bees/workbook.json"), stored.to_string());
    std::fs::remove_file(documents.join("passing.txt")).unwrap();
    assert_eq!(ids(), ["d1", "d2", "d3", "theirs"]);
}
