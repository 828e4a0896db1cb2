//! The window of an MCP client, with a workspace for each of its roots.

use std::path::PathBuf;

use toolbay_dispatch::{Dispatcher, Window};

use crate::WorkspaceHints;
use crate::protocol::ResumeState;

/// Each has an index and a watcher, and its name is in every tool's schema.
const MAX_ROOTS: usize = 32;

/// Opens the roots that `earlier` does not have, and removes those that the client no longer has.
pub(super) async fn open(
    dispatcher: &Dispatcher,
    hints: &WorkspaceHints,
    uris: &[String],
    resumed: Option<&ResumeState>,
    earlier: Option<&Window>,
) -> Window {
    let mut selection = hints.select_async(uris).await;
    if let Some(resumed) = resumed.filter(|resumed| resumed.roots == uris) {
        selection.folder = resumed.folder.clone().map(PathBuf::from);
    }
    // A flag that names none of the client's folders asks for that workspace instead of them.
    let serves_others = !selection.is_from_flag
        || selection.folder.as_ref().is_some_and(|flag| selection.client_folders.contains(flag));
    let others = selection.folders_besides(selection.folder.as_deref());
    let others = others.into_iter().filter(|_| serves_others).map(Some);

    let mut kept: Vec<&Window> = earlier.map(Window::each_root).into_iter().flatten().collect();
    let mut roots = Vec::new();
    for folder in [selection.folder.clone()].into_iter().chain(others).take(MAX_ROOTS) {
        let is_it = |root: &mut &Window| root.workspace.root() == folder.as_deref();
        let open = kept.extract_if(.., is_it).next().cloned();
        roots.push(match open {
            Some(mut root) => {
                root.other_roots = selection.folders_besides(folder.as_deref());
                root.warnings.clone_from(&selection.warnings);
                root
            }
            None => {
                let root = hints.open_folder(dispatcher, &selection, folder).await;
                dispatcher.register_ide_window(&root, hints.process).await;
                root
            }
        });
    }
    kept.into_iter().for_each(Window::mark_removed);

    let mut window = roots[0].clone();
    window.caller.persona.clone_from(&hints.persona);
    // A client may go on naming a root that it has just removed, and must not get another instead.
    if roots.len() > 1 || earlier.is_some_and(|earlier| earlier.roots.is_some()) {
        window.roots = Some(roots.into());
    }
    window
}
