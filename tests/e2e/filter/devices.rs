//! Where the model runs.

use std::path::Path;

use super::*;

#[test]
fn auto_falls_back_to_the_cpu_and_a_named_device_that_is_missing_is_an_error() {
    let home = Home::new("").with_model();
    let mut window = home.window(home.folder("app"));
    let result = window.filter(json!({"message": "hello"}));
    assert_eq!(
        json!([result["method"], result["device"], result["provider"]]),
        json!(["hybrid", "cpu", "CPU"])
    );

    write(home.root.join("tools.json"), "[]");
    for (device, why) in [
        ("npu", "no NPU can run the model (OpenVINO: this ONNX Runtime is built without it; QNN"),
        ("gpu", "no GPU can run the model (CUDA"),
    ] {
        home.configure(&format!("[search]\ndevice = '{device}'"));
        window.call("context_filter", json!({"message": "hello"})).fails_with(why);
        assert_contains(stderr(&home.filter(&[], "")), why);
        assert_contains(
            window.call("workspace_search_semantic", json!({"query": "a"})).ok().text(),
            "words only",
        );
    }
}

#[test]
#[ignore = "needs OpenVINO, which `make openvino` installs"]
fn openvino_runs_the_whole_graph_at_fixed_shapes_and_agrees_with_the_plain_provider() {
    let runtime = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../target/openvino/onnxruntime/capi/libonnxruntime.so.1.24.1");
    let exact = |home: &Home| {
        let model = assets().join("all-MiniLM-L6-v2");
        for (from, to) in [("onnx/model.onnx", "model.onnx"), ("tokenizer.json", "tokenizer.json")]
        {
            symlink(model.join(from), home.folder("exact").join(to)).unwrap();
        }
    };
    let config = |keys: &str| {
        format!("[search]\nmodel = '~/exact'\nruntime = '{}'\n{keys}", runtime.display())
    };
    // The second is too long for the first shape.
    let messages = [
        "will it rain, and where can I sleep?".to_owned(),
        "It is a long story about money. ".repeat(12),
    ];
    let outcome = |keys: &str| {
        let home = Home::new(&config(keys));
        exact(&home);
        write(home.root.join("tools.json"), sample_tools().to_string());
        let output = home.filter(
            &[],
            &messages
                .iter()
                .map(|query| format!("{}\n", json!({"query": query})))
                .collect::<String>(),
        );
        (answers(&output), stderr(&output), home)
    };

    let (plain, said, plain_home) = outcome("device = 'cpu'");
    assert_contains(said, "with the CPU provider");
    let (accelerated, said, home) = outcome("device = 'npu'\nopenvino_device = 'CPU'");
    assert_contains(said, "on the cpu, with the OpenVINO provider");
    assert!(accelerated == plain && plain.len() == 2, "{accelerated:?}\n{plain:?}");
    let compiled = home
        .toolbay
        .join("cache/search-v1/compiled")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(
        ["48", "256"].iter().all(|length| compiled
            .join(length)
            .read_dir()
            .unwrap()
            .next()
            .is_some())
    );

    let [plain, accelerated] = [&plain_home, &home].map(|home| {
        write(home.folder("app").join("rain.py"), "def forecast_precipitation(): pass");
        home.json(&["index", "--wait", "--workspace", "app"]);
        home.json(&["search", "--mode", "semantic", "--workspace", "app", &messages[0]])["items"][0]
            ["semantic"]
            .as_f64()
            .unwrap()
    });
    assert!((plain - accelerated).abs() < 0.02 && plain > 0.1, "{plain} and {accelerated}");

    // Whether or not this machine has an NPU, it has no hundredth.
    assert_contains(
        outcome("device = 'npu'\nopenvino_device = 'NPU.99'").1,
        "no NPU can run the model (OpenVINO: ",
    );
    assert_contains(outcome("openvino_device = 'NPU.99'").1, "with the CPU provider");
}
