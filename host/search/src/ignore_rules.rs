//! What `.gitignore` and `.capsule.json` files leave out, from a repository's top down to the
//! folder that a walk is in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toolbay_git::Checkout;
use toolbay_os::{canonical, read_confined};

use crate::Hints;
use crate::files::text_of;
use crate::hints::MAX_PATTERN_BYTES;

/// Of all the files that apply to one folder. Compiled, they take a hundred times as much.
pub(crate) const MAX_RULE_BYTES: u64 = 256 << 10;

#[derive(Clone)]
pub(crate) struct IgnoreRules {
    /// The outermost first.
    levels: Vec<Arc<Level>>,
    /// The user's own.
    global: Arc<Gitignore>,
    is_in_repository: bool,
    heeds_gitignore: bool,
}

/// The rules of one folder.
struct Level {
    folder: PathBuf,
    gitignore: Gitignore,
    /// Git's `info/exclude`, if the folder is the top of a repository.
    exclude: Option<Gitignore>,
    hints: Option<Hints>,
    allowance: Allowance,
}

/// How many bytes of rules may still be read.
#[derive(Clone, Copy)]
struct Allowance {
    bytes: u64,
    is_exceeded: bool,
}

impl Allowance {
    const FULL: Self = Self { bytes: MAX_RULE_BYTES, is_exceeded: false };

    fn spend(&mut self, bytes: u64) -> bool {
        let left = self.bytes.checked_sub(bytes);
        self.bytes = left.unwrap_or(self.bytes);
        self.is_exceeded |= left.is_none();
        left.is_some()
    }

    /// The patterns in a file, which match from `folder`.
    fn read(&mut self, folder: &Path, file: &Path) -> Gitignore {
        let read = || read_confined(file.parent()?, file.file_name()?.as_ref(), self.bytes).ok();
        let Some(file) = read() else { return Gitignore::empty() };
        if !self.spend(file.bytes.len() as u64 + u64::from(file.is_cut)) {
            return Gitignore::empty();
        }
        let (mut builder, text) = (GitignoreBuilder::new(folder), text_of(&file.bytes));
        let lines = text.iter().flat_map(|text| text.lines());
        for line in lines.filter(|line| line.len() <= MAX_PATTERN_BYTES) {
            // As in git, a pattern that makes no sense matches nothing.
            let _ = builder.add_line(None, line);
        }
        builder.build().unwrap_or_else(|_| {
            self.is_exceeded = true;
            Gitignore::empty()
        })
    }
}

impl IgnoreRules {
    /// The rules that apply to a workspace from outside.
    pub fn above(root: &Path) -> Self {
        let mut rules = Self {
            levels: Vec::new(),
            global: GitignoreBuilder::new(root).build_global().0.into(),
            is_in_repository: repository_top(root).is_some(),
            heeds_gitignore: true,
        };
        for folder in Vec::from_iter(folders_above(root)).into_iter().rev() {
            rules.push(folder, None);
        }
        // A repository of dotfiles in the home folder ignores every project as a whole.
        let mut verdicts = (rules.levels.iter().rev())
            .map(|level| level.gitignore.matched_path_or_any_parents(root, true));
        if verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore()) {
            (rules.levels, rules.is_in_repository) = (Vec::new(), false);
        }
        // A source archive can carry a `.gitignore` of `/*`, meant for the repository that packaged it.
        let ignores_all = || {
            let mut allowance = Allowance::FULL;
            allowance.read(root, &root.join(".gitignore")).matched("any-name", true).is_ignore()
        };
        rules.heeds_gitignore = rules.is_in_repository || !ignores_all();
        rules
    }

    /// Whether an entry of this name may give its folder rules. Few folders have one.
    pub fn may_come_from(name: &OsStr) -> bool {
        [".gitignore", ".git", Hints::FILE].iter().any(|known| name.eq_ignore_ascii_case(known))
    }

    /// Adds a folder's rules. False if some were passed over, because there are too many.
    pub fn enter(&mut self, folder: &Path) -> bool {
        // An invalid file is reported by its app's capsule.
        self.push(folder, Hints::read(folder).ok().flatten())
    }

    pub fn leave(&mut self) {
        self.levels.pop();
    }

    fn push(&mut self, folder: &Path, hints: Option<Hints>) -> bool {
        let bytes = self.levels.last().map_or(MAX_RULE_BYTES, |level| level.allowance.bytes);
        let mut allowance = Allowance { bytes, is_exceeded: false };
        let hints = hints.filter(|hints| allowance.spend(hints.text.len() as u64));
        let exclude = folder.join(".git").exists().then(|| {
            // It may be a link: no clone can bring this file, and git follows it.
            let file =
                Checkout::at(folder).map(|checkout| checkout.common_folder().join("info/exclude"));
            let file = file.and_then(|file| canonical(file).ok());
            file.map_or_else(Gitignore::empty, |file| allowance.read(folder, &file))
        });
        let gitignore = match self.heeds_gitignore {
            true => allowance.read(folder, &folder.join(".gitignore")),
            false => Gitignore::empty(),
        };
        self.levels
            .push(Level { folder: folder.into(), gitignore, exclude, hints, allowance }.into());
        !allowance.is_exceeded
    }

    /// Whether git ignores an entry of the folder that was entered last.
    pub fn is_gitignored(&self, path: &Path, is_folder: bool) -> bool {
        // A repository's rules end where another begins.
        let top = self.levels.iter().rposition(|level| level.exclude.is_some());
        let levels = self.levels[top.filter(|_| self.is_in_repository).unwrap_or(0)..].iter().rev();
        let gitignores = levels.clone().map(|level| &level.gitignore);
        let excludes = levels.filter_map(|level| level.exclude.as_ref());
        let files = gitignores.chain(excludes).chain([&*self.global]);
        let mut verdicts = files.map(|file| file.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// The same for the lists in `.capsule.json`.
    pub fn is_left_out_by_hints(&self, path: &Path, is_folder: bool) -> bool {
        self.levels.iter().any(|level| {
            let Level { folder, hints, .. } = &**level;
            let relative = || path.strip_prefix(folder).unwrap_or(path);
            hints.as_ref().is_some_and(|hints| hints.leaves_out(relative(), is_folder))
        })
    }
}

pub(crate) fn repository_top(root: &Path) -> Option<&Path> {
    root.ancestors().find(|folder| folder.join(".git").exists())
}

/// Up to the top of its repository.
pub(crate) fn folders_above(root: &Path) -> impl Iterator<Item = &Path> {
    let top = repository_top(root).unwrap_or(root);
    root.ancestors().skip(1).take_while(move |folder| folder.starts_with(top))
}
