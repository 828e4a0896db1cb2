//! The results of `git_diff` and `git_show`, page by page.
//!
//! The first page is an overview: it lists the files even once their patches no longer fit, with
//! source files first. A page that is asked for with `skip` has whole patches only.

use schemars::JsonSchema;
use serde::Serialize;
use toolbay_sdk::git::{self, Budget, Content};
use toolbay_sdk::page;

use crate::results::{Change, Commit, shorten, withheld};

const PAGE: Budget = Budget { files: 200, patch_bytes: 48 << 10 };
/// For a patch that is larger than a page. The host cuts the result, and keeps the rest to be read.
const ONE_FILE: Budget = Budget { files: 1, patch_bytes: 4 << 20 };
const COUNTS: Budget = Budget { files: 1000, patch_bytes: 0 };
const MESSAGE_CHARACTERS: usize = 8000;

/// `read` gets the files from a position on, within a budget.
pub(crate) fn read_page(
    skip: Option<u32>,
    mut read: impl FnMut(u32, Budget) -> Result<git::Diff, String>,
) -> Result<git::Diff, String> {
    // The rest is for the files' names and for escapes.
    let patch_bytes = (PAGE.patch_bytes as usize).min(page::max_bytes() / 3 * 2) as u32;
    let mut diff = read(skip.unwrap_or(0), Budget { patch_bytes, ..PAGE })?;
    match skip.zip(diff.files.iter().position(is_cut)) {
        Some((skip, 0)) => diff = read(skip, ONE_FILE)?,
        Some((_, whole)) => diff.omitted += diff.files.drain(whole..).len() as u32,
        None => {}
    }
    Ok(diff)
}

/// The most of what [`read_page`] has returned that fits in a result, which `wrap` makes.
pub(crate) fn fit_page<T: Serialize>(
    diff: &git::Diff,
    skip: Option<u32>,
    wrap: impl Fn(Diff) -> T,
) -> T {
    let count = diff.files.len();
    if skip.is_some() {
        return page::fit(count, |files| wrap(Diff::new(diff, skip, files, files)));
    }
    // The overview gives a third of its room to patches, then lists the files, and then adds patches.
    let totals = diff.files.iter().scan(0, |bytes, file| {
        *bytes += if let Content::Text(patch) = &file.content { patch.hunks.len() } else { 0 };
        Some(*bytes)
    });
    let first = totals.take_while(|bytes| *bytes <= page::max_bytes() / 3).count();
    page::fit(2 * count - first, |steps| {
        wrap(Diff::new(diff, skip, steps.min(count), first + steps.saturating_sub(count)))
    })
}

/// A page of the files with their numbers of changed lines, and no patches.
pub(crate) fn counts(
    skip: u32,
    read: impl FnOnce(u32, Budget) -> Result<git::Diff, String>,
) -> Result<Diff, String> {
    let mut diff = read(skip, COUNTS)?;
    for file in &mut diff.files {
        if let Content::Text(patch) = &mut file.content {
            patch.complete = true;
        }
    }
    Ok(page::fit(diff.files.len(), |files| {
        let mut page = Diff::new(&diff, Some(skip), files, files);
        page.files.iter_mut().for_each(|file| file.patch = None);
        page
    }))
}

fn is_cut(file: &git::FileDiff) -> bool {
    matches!(&file.content, Content::Text(patch) if !patch.complete)
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Diff {
    files: Vec<FileDiff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "usize")]
    next_skip: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct FileDiff {
    #[serde(flatten)]
    change: Change,
    additions: u32,
    deletions: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    patch: Option<String>,
    // Why the patch is missing or partial.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    incomplete: Option<&'static str>,
}

impl Diff {
    /// The first `count` files, of which the first `with_patches` have their patches.
    fn new(diff: &git::Diff, skip: Option<u32>, count: usize, with_patches: usize) -> Self {
        let mut shown = diff.files[..count].to_vec();
        for file in shown.iter_mut().skip(with_patches) {
            if let Content::Text(patch) = &mut file.content {
                patch.complete &= std::mem::take(&mut patch.hunks).is_empty();
            }
        }
        let omitted = diff.omitted as usize + diff.files.len() - count;
        let first_cut = shown.iter().position(is_cut);
        let after = (omitted > 0).then(|| skip.unwrap_or(0) as usize + count);
        let cut = first_cut.map(|_| match skip {
            None => {
                "The patches were cut at their size limit. Give next_skip as skip for whole ones."
                    .into()
            }
            Some(_) => {
                "This patch is too large to show. Read the file itself, or compare fewer commits."
                    .into()
            }
        });
        let omitted = after.map(|_| {
            format!("{omitted} more files are not listed. Give file to see one folder, or next_skip as skip.")
        });
        let next_skip = first_cut.filter(|_| skip.is_none()).or(after);
        // A diff that takes only one page is in git's order.
        if skip.unwrap_or(0) == 0 && next_skip.is_none() {
            shown.sort_by(|a, b| a.change.path.cmp(&b.change.path));
        }
        Self {
            files: shown.into_iter().map(FileDiff::from).collect(),
            next_skip,
            notes: [cut, omitted, withheld(diff.withheld)].into_iter().flatten().collect(),
        }
    }
}

impl From<git::FileDiff> for FileDiff {
    fn from(file: git::FileDiff) -> Self {
        let (additions, deletions, patch, incomplete) = match file.content {
            Content::Text(patch) => {
                (patch.additions, patch.deletions, patch.hunks, (!patch.complete).then_some("cut"))
            }
            Content::Binary => (0, 0, String::new(), Some("binary")),
            Content::TooLarge => (0, 0, String::new(), Some("too large")),
        };
        Self { change: file.change.into(), additions, deletions, patch: Some(patch), incomplete }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ShowResult {
    #[serde(flatten)]
    commit: Commit,
    body: String,
    parents: Vec<String>,
    #[serde(flatten)]
    diff: Diff,
}

impl ShowResult {
    pub(crate) fn new(mut commit: git::Commit, diff: Diff) -> Self {
        Self {
            body: shorten(std::mem::take(&mut commit.body), MESSAGE_CHARACTERS),
            parents: std::mem::take(&mut commit.parents),
            commit: commit.into(),
            diff,
        }
    }
}
