//! The tools about one path: `workspace_describe_symbol` and `workspace_owners`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_git::{Checkout, path_filter};
use toolbay_os::{blocking, canonical, slashed_lossy};
use toolbay_search::{Hints, Outline, Scope, ancestors, read_text};

use crate::apps::display_folder;
use crate::codeowners::{self, Dialect};
use crate::error::{CodeError, Result};
use crate::tools::lookup::{Lookup, Request, given};
use crate::tools::workspace_files::WorkspaceFiles;

/// Where GitHub and GitLab look, in their order.
const CODEOWNERS: [&str; 4] =
    [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];
const READ_BYTES: u64 = 8 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Describe {
    /// A file in the workspace.
    #[schemars(length(max = 4096))]
    path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Owners {
    /// A file or folder. Default: the workspace's root.
    #[schemars(length(max = 4096))]
    path: Option<String>,
}

#[derive(Default)]
pub(crate) struct Ownership {
    pub owners: Vec<String>,
    /// The file that says so, from the top of its repository.
    source: Option<String>,
    /// The numbers of the lines that decide.
    lines: Vec<usize>,
}

pub(crate) async fn describe(request: Request, describe: Describe) -> Result<Value> {
    let files = WorkspaceFiles::open(&request.rights).await?;
    let described = files.work_in(Some(&describe.path), |Scope { root, path, .. }| {
        let file = root.join(path).metadata().ok().filter(|file| file.is_file());
        let file = file.ok_or_else(|| CodeError::NotFile(display_folder(path).into()))?;
        let text =
            read_text(root, path).map_err(|error| CodeError::Unreadable(path.clone(), error))?;
        let outline = Outline::of(path, &text.ok_or_else(|| CodeError::NotText(path.clone()))?);
        let mut result = json!({
            "path": path,
            "bytes": file.len(),
            "head": outline.head,
            "defs": outline.defs,
        });
        let notes = [
            (outline.defs_left_out > 0)
                .then(|| format!("{} more definitions are left out.", outline.defs_left_out)),
            outline
                .fault
                .map(|fault| format!("The definitions are guessed from single lines: {fault}.")),
            (file.len() > READ_BYTES).then(|| "Only the first 8 MiB were read.".to_owned()),
        ];
        if notes.iter().any(Option::is_some) {
            result["notes"] = notes.into_iter().flatten().collect();
        }
        Ok(result)
    });
    described.await
}

pub(crate) async fn owners(request: Request, of: Owners) -> Result<Value> {
    let lookup = &Lookup::open(request).await?;
    let path = lookup.files.resolve(given(&of.path).unwrap_or(".")).await?;
    let Ownership { owners, source, lines } = ownership(lookup, &path).await;
    Ok(json!({ "path": display_folder(&path), "owners": owners, "source": source, "lines": lines }))
}

/// From the CODEOWNERS of the path's repository, or else from the nearest `.capsule.json`.
pub(crate) async fn ownership(lookup: &Lookup, path: &str) -> Ownership {
    let (root, path, rights) = (lookup.root.clone(), path.to_owned(), lookup.rights.clone());
    blocking(move || {
        let (filter, target) = (path_filter(rights), root.join(&path));
        let is_visible = |file: &Path| filter.check(file, false).is_ok();
        // It may lie above the workspace, but all that is told of it is who owns this path.
        let top =
            Checkout::find(&target).map_or(root.clone(), |checkout| checkout.top().to_owned());
        let within = slashed_lossy(target.strip_prefix(&top).unwrap_or(&target));
        let from_codeowners = |name: &str| {
            let file = top.join(name);
            let real =
                canonical(&file).ok().filter(|real| is_visible(&file) && is_visible(real))?;
            let text = read_text(&top, real.strip_prefix(&top).ok()?.to_str()?).ok()??;
            let dialect = Dialect::of(&top, name, &text);
            let (owners, lines) = codeowners::owners_of(&text, dialect, &within, target.is_dir());
            Some(Ownership { owners, source: Some(name.into()), lines })
        };
        let from_hints = |folder: &str| {
            let file = Path::new(folder).join(Hints::FILE);
            let hints = Hints::read(&root.join(folder))
                .ok()?
                .filter(|hints| !hints.owners.is_empty() && is_visible(&root.join(&file)))?;
            Some(Ownership {
                owners: hints.owners,
                source: Some(slashed_lossy(&file).into()),
                lines: Vec::new(),
            })
        };
        match CODEOWNERS.into_iter().find_map(from_codeowners) {
            Some(ruled) if !ruled.lines.is_empty() => ruled,
            unruled => ancestors(&path).find_map(from_hints).or(unruled).unwrap_or_default(),
        }
    })
    .await
}
