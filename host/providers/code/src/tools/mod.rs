//! The module's tools, and their registration.

mod apps;
mod capsules;
mod files;
pub(crate) mod lookup;
mod page;
pub(crate) mod search;
mod symbols;
mod text;
mod workspace_files;

use toolbay_dispatch::{NativeModule, ToolSpec};

use crate::module::{MODULE, SEARCH_TOOL, needs};
use crate::tools::lookup::Request;

/// The everyday tools return most of what the others do.
pub(crate) fn module() -> NativeModule<Request> {
    let mut module = NativeModule::new(MODULE, needs());

    let spec = ToolSpec::new(
        SEARCH_TOOL,
        "Searches this workspace's code by words and by meaning. Returns the best files with \
         lines and a preview.",
    )
    .examples([
        "where is authentication handled?",
        "find the code that parses the configuration",
        "how does this project retry failed requests?",
    ]);
    module.add(spec.read_only().everyday(), search::search);

    let spec = ToolSpec::new("workspace_grep", "Finds every line with an exact text or a regex.")
        .examples([
            "grep for TODO",
            "which files contain this exact error message?",
            "find every occurrence of this string",
        ]);
    module.add(spec.read_only().everyday(), text::grep);

    let spec =
        ToolSpec::new("workspace_read_file", "Reads a text file, or some of its lines.").examples(
            ["show me lines 40 to 80 of that file", "open the source file", "what is in main.py?"],
        );
    module.add(spec.read_only().everyday(), text::read_file);

    let spec = ToolSpec::new(
        "workspace_find_symbol",
        "Finds where a function, class or other symbol is defined. By name, not by type.",
    )
    .examples([
        "where is this function defined?",
        "go to the definition of the class",
        "show the body of that method",
    ]);
    module.add(spec.read_only().everyday(), symbols::find_symbol);

    let spec = ToolSpec::new(
        "workspace_find_references",
        "Finds where an identifier is used, but not in comments or strings. \
         By name, not by type.",
    )
    .examples([
        "who calls this function?",
        "find all usages of the class",
        "what breaks if I rename this method?",
    ]);
    module.add(spec.read_only().everyday(), symbols::find_references);

    let spec = ToolSpec::new("workspace_list_roots", "Lists the folders of this workspace's apps.")
        .examples([
            "which project folders are there?",
            "list the packages of this monorepo",
            "show the app roots",
        ]);
    module.add(spec.read_only(), apps::list_roots);

    let spec =
        ToolSpec::new("workspace_find_app", "Finds an app of this workspace by a rough name.")
            .examples([
                "where is the billing service?",
                "locate the app called something like auth",
                "which folder has the frontend?",
            ]);
    module.add(spec.read_only(), apps::find_app);

    let spec = ToolSpec::new(
        "workspace_list_apps",
        "Lists this workspace's apps, each with what it is for.",
    )
    .examples([
        "give me an overview of this repository",
        "what does each service do?",
        "I am new to this codebase",
    ]);
    module.add(spec.read_only().everyday(), capsules::list_apps);

    let spec = ToolSpec::new(
        "workspace_bootstrap",
        "Returns an app's capsule: its purpose, entry points, key modules, tests, docs and \
         owners. With an intent, also the code that bears on it.",
    )
    .examples([
        "explain how this app is structured",
        "summarize the payment service",
        "get me up to speed on this project",
    ]);
    module.add(spec.read_only(), capsules::bootstrap);

    let spec = ToolSpec::new("workspace_list_entrypoints", "Lists the files where an app starts.")
        .examples([
            "where does the program start?",
            "which file has the main function?",
            "how is this service launched?",
        ]);
    module.add(spec.read_only(), capsules::list_entrypoints);

    let spec = ToolSpec::new(
        "workspace_tests_for",
        "Lists the tests of an app or of one file, and the command that runs them.",
    )
    .examples([
        "how do I run the tests?",
        "which tests cover this file?",
        "is this module tested?",
    ]);
    module.add(spec.read_only(), capsules::tests_for);

    let spec = ToolSpec::new(
        "workspace_describe_symbol",
        "Outlines a file of any size: its first lines, and its functions, classes and types \
         with line numbers.",
    )
    .examples([
        "which functions does this file define?",
        "outline this module",
        "list the classes and methods in that file",
    ]);
    module.add(spec.read_only(), files::describe);

    let spec = ToolSpec::new(
        "workspace_owners",
        "Says who owns a file or folder, according to CODEOWNERS.",
    )
    .examples([
        "who owns this folder?",
        "who should review this change?",
        "which team maintains this service?",
    ]);
    module.add(spec.read_only(), files::owners);

    module
}
