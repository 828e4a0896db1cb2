//! The events, for changes by tools and by other programs.

use std::fs;

use super::*;

impl Client {
    #[track_caller]
    fn event(&mut self) -> Value {
        self.wait_for(|message| message["method"] == "notifications/workbook_changed")["params"]
            .take()
    }
}

impl Desk {
    /// Waits until there is a state to compare with.
    fn watched(&self) {
        eventually("the workbooks have been seen", || {
            snapshot(&self.home.folder(".toolbay/cache/data"))
                .keys()
                .any(|file| file.ends_with("snapshots-v1/wax"))
        });
    }
}

#[test]
fn each_of_the_ten_events_reaches_every_client_that_may_see_it_with_full_metadata() {
    let desk = Desk::new(&format!(
        "{RESEARCHER}[[workspaces]]\npath = '~/reviewer'\npersona = 'reviewer'"
    ));
    let (mut actor, mut other, mut reviewer) =
        (desk.window("a"), desk.window("b"), desk.window("reviewer"));
    let mut elsewhere = desk.home.window(desk.home.folder("a"));
    [&mut other, &mut reviewer, &mut elsewhere].iter_mut().for_each(|window| _ = window.info());
    let id = actor.data("create_workbook", json!({"name": "Mead"}))["workbookId"].take();
    let created = other.event();
    assert_eq!(
        json!([created["event"], created["workbookId"], created["metadata"]["name"]]),
        json!(["workbook:created", id, "Mead"])
    );
    assert_eq!(actor.event(), created);

    let mut doc_id = None;
    for (tool, mut arguments, expected) in [
        (
            "rename_workbook",
            json!({"new_name": "Wine"}),
            json!({"event": "workbook:renamed", "oldName": "Mead", "newName": "Wine"}),
        ),
        (
            "create_workbook_folder",
            json!({"folder_name": "x"}),
            json!({"event": "folder:created", "folderName": "x"}),
        ),
        (
            "add_workbook_file",
            json!({"filename": "a.md", "content": "abc"}),
            json!({"event": "file:added", "path": "documents/a.md"}),
        ),
        (
            "move_workbook_file",
            json!({"file_path": "a.md", "folder_name": "x"}),
            json!({"event": "file:moved", "oldPath": "documents/a.md", "newPath": "documents/x/a.md"}),
        ),
        (
            "rename_workbook_folder",
            json!({"folder_name": "x", "new_name": "y"}),
            json!({"event": "folder:renamed", "oldName": "x", "newName": "y"}),
        ),
        (
            "rename_workbook_file",
            json!({"file_path": "a.md", "new_name": "b.md"}),
            json!({"event": "file:renamed", "oldPath": "documents/y/a.md", "newPath": "documents/y/b.md"}),
        ),
        (
            "delete_workbook_file",
            json!({"file_path": "b.md"}),
            json!({"event": "file:deleted", "path": "documents/y/b.md"}),
        ),
        (
            "delete_workbook_folder",
            json!({"folder_name": "y"}),
            json!({"event": "folder:deleted", "folderName": "y"}),
        ),
        (
            "delete_workbook",
            json!({}),
            json!({"event": "workbook:deleted", "workbookName": "Wine"}),
        ),
    ] {
        arguments["workbook_id"] = id.clone();
        actor.data(tool, arguments);
        let event = other.event();
        assert!(
            expected.as_object().unwrap().iter().all(|(key, value)| event[key] == *value)
                && event["workbookId"] == id,
            "{tool}: {event}"
        );
        if let Some(file) = event.get("file") {
            assert_eq!(
                json!([file["docId"], file["size"], file["fileType"]]),
                json!([doc_id.get_or_insert(file["docId"].clone()), 3, "md"])
            );
            assert!(file["addedAt"].is_string() && file["modifiedAt"].is_string());
        }
    }
    (0..3).for_each(|_| {
        _ = other.wait_for(|message| message["method"] == "notifications/resources/list_changed")
    });
    [other, reviewer, elsewhere].iter_mut().for_each(Client::expect_silence);
}

#[test]
fn what_another_program_does_is_found_and_told() {
    let desk = Desk::new(&format!("{RESEARCHER}personas.researcher.deny_paths = ['secret*']"));
    let mut window = desk.window("a");
    desk.watched();
    let documents = desk.data.join("workbooks/bees/documents");
    let mut told = |change: &dyn Fn()| {
        change();
        let event = window.event();
        format!("{} {}", event["event"], event["file"].get("docId").unwrap_or(&event["workbookId"]))
            .replace('"', "")
    };
    let rename =
        |from: &str, to: &str| fs::rename(documents.join(from), documents.join(to)).unwrap();

    assert_eq!(told(&|| rename("map.md", "plan.md")), "file:renamed d1");
    assert_eq!(told(&|| rename("plan.md", "sales/plan.md")), "file:moved d1");
    assert_eq!(told(&|| rename("hives", "colonies")), "folder:renamed bees");
    assert_eq!(told(&|| write(documents.join("sales/prices.txt"), "Ten now.")), "file:modified d3");
    assert_eq!(
        told(&|| fs::remove_file(documents.join("sales/prices.txt")).unwrap()),
        "file:deleted d3"
    );
    assert_eq!(
        told(&|| fs::remove_dir_all(desk.data.join("workbooks/wax")).unwrap()),
        "workbook:deleted wax"
    );
    let added = told(&|| {
        plant(
            &documents,
            &[
                ("secret.txt", ""),
                (".DS_Store", ""),
                ("~$lock.docx", ""),
                ("dropped.txt", "Propolis."),
            ],
        )
    });
    assert_eq!(
        added,
        format!("file:added {}", window.doc_id("bees", "dropped.txt").as_str().unwrap())
    );
    assert_eq!(window.paths("rag_search_content", json!({"query": "propolis"})), ["dropped.txt"]);
    assert_eq!(window.doc_id("bees", "colonies/queens.csv"), "d2");
    assert_eq!(
        desk.stored("workbooks/bees/workbook.json")["folders"],
        json!(["sales", "empty", "colonies"])
    );
}

#[test]
fn a_persona_hears_nothing_of_a_file_that_it_may_not_see() {
    let desk = Desk::new(&format!(
        "{RESEARCHER}[personas.shy]\nmodules = ['workbook']\ndeny_paths = ['secret*']\n[[workspaces]]\npath = '~/b'\npersona = 'shy'"
    ));
    let (mut actor, mut shy) = (desk.window("a"), desk.window("b"));
    shy.info();
    ["secret.md", "open.md"].iter().for_each(|name| {
        _ = actor.data(
            "add_workbook_file",
            json!({"workbook_id": "bees", "filename": name, "content": ""}),
        )
    });
    assert_eq!(shy.event()["path"], "documents/open.md");
    let log = shy.request("resources/read", json!({"uri": "workbook://events"})).to_string();
    assert!(log.contains("open.md") && !log.contains("secret"), "{log}");
    (0..2).for_each(|_| assert_eq!(actor.event()["event"], "file:added"));
    std::thread::sleep(std::time::Duration::from_millis(700));
    actor.expect_silence();
}

#[test]
fn a_subscription_to_a_resource_outlives_the_daemon() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    let resources = window.request("resources/list", json!({}))["result"]["resources"].take();
    assert_eq!(
        column(&resources, "uri"),
        ["workbooks", "events", "workbooks/bees", "workbooks/wax"]
            .map(|rest| format!("workbook://{rest}"))
    );
    let bees = json!({"uri": "workbook://workbooks/bees"});
    window.request("resources/subscribe", bees.clone());
    desk.home.run(&["daemon", "stop"]);

    ["wax", "bees"].iter().for_each(|id| {
        _ = window
            .data("create_workbook_folder", json!({"workbook_id": id, "folder_name": "fresh"}))
    });
    assert_eq!(
        window.wait_for(|message| message["method"] == "notifications/resources/updated")["params"]
            ["uri"],
        bees["uri"]
    );
    assert_contains(
        &window.request("resources/read", bees.clone())["result"]["contents"][0]["text"],
        "fresh",
    );
    desk.home.configure("");
    assert_contains(&window.request("resources/read", bees)["error"]["message"], "persona_load");
    assert_eq!(
        column(&window.request("resources/list", json!({}))["result"]["resources"], "uri"),
        ["skills://events"]
    );
}
