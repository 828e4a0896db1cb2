//! Searching and reading documents of each format.

use std::fs;
use std::path::Path;

use super::*;

fn with_fixtures(desk: &Desk) -> PathBuf {
    let folder = desk.home.folder("insight/workbooks/bees/documents/saved");
    for file in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tests/fixtures/documents")
        .read_dir()
        .unwrap()
        .flatten()
    {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    folder
}

#[test]
fn each_format_is_found_by_its_content_and_the_unreadable_are_named() {
    let desk = Desk::new(RESEARCHER);
    let folder = with_fixtures(&desk);
    write(folder.join("cut.pdf"), &fs::read(folder.join("report.pdf")).unwrap()[..900]);
    write(folder.join("locked.docx"), b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1");
    write(folder.join("latin.csv"), b"caf\xe9;1");
    plant(&folder, &[("wrong.xlsx", "text"), ("photo.png", "\0")]);
    let mut window = desk.window("a");

    let result = window.data("rag_search_content", json!({"query": "apricot frost"}));
    let mut hits: Vec<String> = result["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| format!("{} {}", hit["filename"], hit["page"]).replace('"', ""))
        .collect();
    hits.sort();
    assert_eq!(hits, ["report.docx null", "report.pdf 2", "report.txt null", "restricted.pdf 2"]);
    let problems = serde_json::from_value::<Vec<String>>(result["problems"].clone()).unwrap();
    let expected = [
        ("cut.pdf", "damaged"),
        ("encrypted.pdf", "encrypted"),
        ("latin.csv", "not UTF-8"),
        ("locked.docx", "encrypted"),
        ("photo.png", "not PDF"),
        ("scanned.pdf", "scanned"),
        ("wrong.xlsx", "damaged"),
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:?}");
    problems.iter().zip(expected).for_each(|(problem, (name, why))| {
        assert!(
            problem.contains(name) && problem.split_once(':').unwrap().1.contains(why),
            "{problem}"
        )
    });

    let hit = window.data("rag_search_content", json!({"query": "ladders"}))["results"][0].take();
    let cited = json!([hit["workbookId"], hit["path"], hit["docId"], hit["sheet"], hit["text"]]);
    assert_eq!(
        cited,
        json!([
            "bees",
            "documents/saved/yields.xlsx",
            window.doc_id("bees", "yields.xlsx"),
            "Spare parts",
            "Ladder | 4"
        ])
    );

    let mut read = |name: &str| {
        window.data("rag_read_file", json!({"workbook_id": "bees", "file_path": name}))["content"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let table = "Fruit | Tonnes | Picked\nDamson, purple | 0.3 | 2026-09-14\nReinette grisé |  | 2026-10-02";
    assert_eq!(
        (read("yields.csv"), read("yields.xlsx")),
        (table.into(), format!("[sheet Yields]\n{table}\n\n[sheet Spare parts]\nLadder | 4"))
    );
    write(folder.join("open.csv"), "a,b\nc,\"d\ne,f");
    assert_eq!(read("open.csv"), "a,b\nc,\"d\ne,f");
    assert_eq!(read("queens.csv"), "hive | honey\nnorth | 12,5");
    ["The medlar trees flowered first, beside the café.", "North | 12", "beekeepers"]
        .iter()
        .for_each(|part| assert_contains(read("report.docx"), part));
    [
        "[page 1]\nOrchard report\nThe medlar trees flowered first, beside the café.",
        "[page 2]\nFrost",
    ]
    .iter()
    .for_each(|part| assert_contains(read("report.pdf"), part));
    window
        .call("rag_read_file", json!({"workbook_id": "bees", "file_path": "scanned.pdf"}))
        .fails_with("OCR");
}

#[test]
fn grep_takes_plain_text_or_a_pattern_and_a_long_document_is_read_in_parts() {
    let desk = Desk::new(RESEARCHER);
    let long = format!("{}\nGRÖSSE (1+1) at the end", "été ".repeat(200_000));
    write(desk.data.join("workbooks/wax/documents/long.md"), &long);
    let mut window = desk.window("a");
    for (arguments, count) in [
        (json!({"pattern": "(1+1)"}), 1),
        (json!({"pattern": "grösse"}), 1),
        (json!({"pattern": "Honey", "case_sensitive": true}), 1),
        (json!({"pattern": "^\\w+ \\| \\d", "regex": true}), 1),
        (json!({"pattern": "honey", "max_results": 2}), 2),
        (json!({"pattern": "honey", "workbook_ids": ["wax"]}), 1),
    ] {
        assert_eq!(window.paths("rag_grep", arguments.clone()).len(), count, "{arguments}");
    }
    window.call("rag_grep", json!({"pattern": "(", "regex": true})).fails_with("unclosed group");
    assert_contains(
        &window.data("rag_search_content", json!({"query": "größe"}))["results"][0]["text"],
        "at the end",
    );

    let (mut text, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut part = window.data(
            "rag_read_file",
            json!({"workbook_id": "wax", "file_path": "long.md", "offset": offset}),
        );
        text += part["content"].as_str().unwrap();
        offset = part["next_offset"].take();
    }
    assert!(text == long);
}

#[test]
fn only_what_has_changed_is_parsed_again_and_meaning_counts_with_the_model() {
    let Desk { home, data } = Desk::new(RESEARCHER);
    let desk = Desk { home: home.with_model(), data };
    let mut window = desk.window("a");
    let parsed = |window: &mut Client| {
        window.data("rag_search_content", json!({"query": "honey"}))["parsed"].take()
    };
    assert_eq!([parsed(&mut window), parsed(&mut window)], [5, 0]);

    window.data(
        "move_workbook_file",
        json!({"workbook_id": "bees", "file_path": "d1", "target_workbook_id": "wax"}),
    );
    window.data(
        "rename_workbook_file",
        json!({"workbook_id": "wax", "file_path": "d1", "new_name": "layout.md"}),
    );
    desk.home.run(&["daemon", "stop"]);
    assert_eq!(parsed(&mut window), 0);
    assert_eq!(
        window.paths("rag_search_content", json!({"query": "layout", "limit": 1})),
        ["layout.md"]
    );
    write(desk.data.join("workbooks/bees/documents/sales/prices.txt"), "A jar is ten euros.");
    assert_eq!(parsed(&mut window), 1);
    eventually("a paraphrase finds it", || {
        window.paths("rag_search_content", json!({"query": "how much money?", "limit": 1}))
            == ["sales/prices.txt"]
    });
}
