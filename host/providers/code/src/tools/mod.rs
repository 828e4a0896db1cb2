//! The module `workspace`: search, apps and their capsules, symbols and owners. Its tools run
//! natively, behind the same gate as any plugin's.

mod apps;
mod capsules;
mod codeowners;
mod files;
mod lookup;
mod search;

use std::sync::{Arc, LazyLock};

use serde_json::Value;
use toolbay_policy::{Access, Needs, Rights};

pub(crate) use self::apps::{app_folders, spelled};
use self::lookup::Lookup;
pub(crate) use self::search::relevant_code;
use crate::Tool;
use crate::dispatch::{Failure, Scene};
use crate::native::{NoArguments, manifest, parse};

pub(crate) const MODULE: &str = "workspace";

pub(crate) fn all() -> &'static [Arc<Tool>] {
    static TOOLS: LazyLock<[Arc<Tool>; 9]> = LazyLock::new(|| {
        [
            manifest::<search::Search>(
                "workspace_search_semantic",
                "Searches this workspace's code by words and by meaning. Returns the best files with lines and a \
                 preview, and how complete the index is.", ["where is authentication handled?", "find the code that parses the configuration", "where is this function defined?"]
            ),
            manifest::<NoArguments>("workspace_list_roots", "Lists the folders of this workspace's apps.", ["which project folders are there?", "list the packages of this monorepo", "show the app roots"]),
            manifest::<apps::FindApp>("workspace_find_app", "Finds an app of this workspace by a rough name.", ["where is the billing service?", "locate the app called something like auth", "which folder has the frontend?"]),
            manifest::<NoArguments>("workspace_list_apps", "Lists this workspace's apps, each with what it is for. A good first call in an unfamiliar workspace.", ["give me an overview of this repository", "what does each service do?", "I am new to this codebase"]),
            manifest::<capsules::Bootstrap>(
                "workspace_bootstrap",
                "Returns an app's capsule: its purpose, entry points, key modules, tests, docs and owners. With an \
                 intent, also the code that bears on it.", ["explain how this app is structured", "summarize the payment service", "get me up to speed on this project"]
            ),
            manifest::<capsules::OfApp>("workspace_list_entrypoints", "Lists the files where an app starts.", ["where does the program start?", "which file has the main function?", "how is this service launched?"]),
            manifest::<capsules::TestsFor>("workspace_tests_for", "Lists the tests of an app or of one file, and the command that runs them.", ["how do I run the tests?", "which tests cover this file?", "is this module tested?"]),
            manifest::<files::Describe>("workspace_describe_symbol", "Outlines a file of any size: its first lines, and its functions, classes and types with line numbers.", ["which functions does this file define?", "outline this module", "list the classes and methods in that file"]),
            manifest::<files::Owners>("workspace_owners", "Says who owns a file or folder, according to CODEOWNERS.", ["who owns this folder?", "who should review this change?", "which team maintains this service?"]),
        ]
        .map(|mut manifest| {
            // What these three return, others do too.
let is_redundant = ["list_roots", "find_app", "list_entrypoints"].iter().any(|name| manifest.name.ends_with(name));
(manifest.read_only, manifest.everyday) = (true, !is_redundant);
            Arc::new(Tool::new(MODULE, &Needs::from_iter([toolbay_policy::Need::Files(Access::Read), toolbay_policy::Need::Search]), manifest))
        })
    });
    &*TOOLS
}

/// The tool whose permit indexing runs under.
pub(crate) fn search_tool() -> &'static Tool {
    &all()[0]
}

pub(crate) async fn run(
    scene: &Scene<'_>,
    name: &str,
    permit: Rights,
    arguments: Value,
) -> Result<Value, Failure> {
    let failed = |message| Failure::failed("error", message);
    let lookup = Lookup::new(scene, permit).map_err(failed)?;
    match name {
        "workspace_search_semantic" => search::search(&lookup, parse(arguments)?).await,
        "workspace_list_roots" => apps::list_roots(&lookup).await,
        "workspace_find_app" => apps::find_app(&lookup, parse(arguments)?).await,
        "workspace_list_apps" => capsules::list_apps(&lookup).await,
        "workspace_bootstrap" => capsules::bootstrap(&lookup, parse(arguments)?).await,
        "workspace_list_entrypoints" => {
            capsules::list_entrypoints(&lookup, parse(arguments)?).await
        }
        "workspace_tests_for" => capsules::tests_for(&lookup, parse(arguments)?).await,
        "workspace_describe_symbol" => files::describe(&lookup, parse(arguments)?).await,
        "workspace_owners" => files::owners(&lookup, parse(arguments)?).await,
        _ => unreachable!("{name} is not in the module's list"),
    }
    .map_err(failed)
}
