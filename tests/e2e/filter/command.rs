//! `toolbay filter`.

use super::*;

#[test]
fn it_ranks_any_list_by_meaning_and_stores_the_vectors() {
    let home = Home::new("").with_model();
    write(
        home.root.join("tools.json"),
        format!("\u{feff}{:#}", json!({"result": {"tools": sample_tools()}})).replace('\n', "\r\n"),
    );
    let queries = [
        "will it rain?",
        "I need somewhere to sleep in Oslo",
        "put on a song",
        "iban",
        "dollars in euros",
    ];
    let input: String = queries
        .iter()
        .map(|query| format!("{}\r\n\r\n", json!({"query": query, "other": 1})))
        .collect();

    let output = home.filter(&["--limit", "1"], &format!("\u{feff}{input}"));
    assert_eq!(
        answers(&output),
        ["getForecast", "book", "xq", "convert", "convert"].map(|name| json!({"tools": [name]}))
    );
    assert_contains(stderr(&output), "on the cpu, with the CPU provider");
    assert!(output.status.success() && home.daemon().is_none());

    let stored = || snapshot(&home.toolbay.join("cache/search-v1/vectors"));
    let before = stored();
    assert_eq!(answers(&home.filter(&[], &input))[0]["tools"].as_array().unwrap().len(), 5);
    assert!(stored() == before && before.values().any(|file| file.len() > 2000));
}

#[test]
fn it_works_on_words_without_a_model_and_names_what_is_wrong_with_its_input() {
    let home = Home::new("");
    write(home.root.join("tools.json"), sample_tools().to_string());
    let output = home.filter(&[], "{\"query\": \"the forecasts, then reading\"}\nweather\n{\"query\": \"\"}\n{\"query\": \">>> hotel:\"}");
    let answers = answers(&output);
    assert_eq!(
        column(&json!(answers), "tools"),
        [r#"["getForecast","PDF&URLTool"]"#, "[]", "[]", r#"["book"]"#]
    );
    assert_contains(&answers[1]["error"], "Line 2");
    assert!(!output.status.success() && stderr(&output).contains("toolbay setup"));

    for (tools, why) in [
        ("{}", "alone or under"),
        ("[{}]", "tool 1: missing field `name`"),
        ("[\n{", "line 2"),
        (r#"[{"name": "a"}, {"name": "a"}]"#, "two tools are named a"),
    ] {
        write(home.root.join("tools.json"), tools);
        assert_contains(stderr(&home.filter(&[], "")), why);
    }
    write(home.root.join("tools.json"), "[]");
    assert_eq!(home.filter(&[], "{\"query\": \"a, b\"}").stdout, b"{\"tools\":[]}\n");
}
