//! The `[[workspaces]]` entries, and which of them apply to a folder.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::folder_tracker::Location;
use crate::layers::Level;
use crate::narrowing::RejectedKeys;
use crate::{Globs, Policy};

/// The folder of a workspace, or one that a call touches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    /// Its canonical path.
    pub root: PathBuf,
    /// Set if it lies in a linked git worktree.
    pub linked: Option<LinkedWorktree>,
}

/// How a folder in a linked git worktree relates to the main checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkedWorktree {
    /// The top of the linked worktree.
    pub top: PathBuf,
    /// The top of the main checkout.
    pub main_top: PathBuf,
    /// The same folder in the main checkout.
    pub origin: PathBuf,
}

/// A `[[workspaces]]` entry.
#[derive(Debug)]
pub(crate) struct Entry {
    /// Whose file has it.
    pub level: Level,
    /// Its absolute path, with no link followed.
    pub written: PathBuf,
    pub location: Location,
    pub project: Option<String>,
    pub personas: PersonaKeys,
    pub app_globs: Globs,
    pub ignore: Globs,
    pub priority_paths: Vec<PathBuf>,
    pub allows_ai: bool,
    /// It has only `app_globs`, as one that `init` writes, and so hides no other entry.
    pub is_only_apps: bool,
}

/// The keys `persona` and `switch_to`, as they stand in one table.
#[derive(Debug, Default)]
pub(crate) struct PersonaKeys {
    pub persona: Option<String>,
    pub switch_to: Option<Vec<String>>,
}

/// What applies where no entry says otherwise, after one file and those before it.
#[derive(Debug, Clone)]
pub(crate) struct Defaults {
    pub persona: String,
    /// None if that persona is pinned.
    pub switch_to: Option<Vec<String>>,
    /// The last of those files that has chosen them.
    pub set_by: Option<PathBuf>,
}

/// The positions of the entries that decide for one folder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct MatchingEntries {
    /// The nearest that sets more than its apps.
    pub nearest: Option<usize>,
    pub project: Option<usize>,
    pub app_globs: Option<usize>,
    pub ignore: Option<usize>,
    pub priority_paths: Option<usize>,
    /// For each level, what decides on personas once its file is applied.
    pub personas: [PersonaSource; 3],
    /// The nearest with `ai = false`.
    pub without_ai: Option<usize>,
}

/// Where a folder's `persona` and `switch_to` come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PersonaSource {
    /// Whose defaults stand in for the entries.
    pub level: Level,
    /// The nearest entry that sets `persona`.
    pub persona: Option<usize>,
    /// The nearest entry that sets `persona` or `switch_to`.
    pub choice: Option<usize>,
}

/// Which personas a workspace may have.
pub(crate) struct Choice<'a> {
    pub start: &'a str,
    /// None if a persona is configured with no `switch_to` beside it.
    pub switch_to: Option<&'a [String]>,
}

impl MatchingEntries {
    pub fn in_force(&self) -> PersonaSource {
        self.personas[Level::User as usize]
    }
}

impl Defaults {
    pub fn choice(&self) -> Choice<'_> {
        Choice { start: &self.persona, switch_to: self.switch_to.as_deref() }
    }
}

impl PersonaKeys {
    /// Leaves of them what a policy allows. `persona_key` is what their table calls the first.
    pub fn narrow_to(
        &mut self,
        limit: &Choice<'_>,
        persona_key: &str,
        rejected: &mut RejectedKeys,
    ) {
        if let Some(persona) = self.persona.take_if(|persona| !limit.allows(persona)) {
            rejected.entry(persona_key, persona);
        }
        let is_allowed = |persona: &String| limit.allows(persona);
        let others =
            rejected.keep_covered("switch_to", self.switch_to.take(), is_allowed, String::clone);
        self.switch_to = others.filter(|_| limit.switch_to.is_some());
    }

    pub fn are_set(&self) -> bool {
        self.persona.is_some() || self.switch_to.is_some()
    }

    pub fn names(&self, persona: &str) -> bool {
        self.persona.iter().chain(self.switch_to.iter().flatten()).any(|name| name == persona)
    }
}

impl Choice<'_> {
    pub fn allows(&self, persona: &str) -> bool {
        self.start == persona || self.switch_to.into_iter().flatten().any(|name| name == persona)
    }

    /// A pin fixes the project too, so only a pin is within one.
    fn is_within(&self, limit: &Self) -> bool {
        limit.allows(self.start)
            && self.switch_to.is_none_or(|others| {
                limit.switch_to.is_some() && others.iter().all(|name| limit.allows(name))
            })
    }
}

impl Entry {
    pub fn path(&self) -> &Path {
        &self.location.folders[0]
    }

    /// Which of its folders holds a path.
    pub fn folder_above(&self, path: &Path) -> Option<&PathBuf> {
        self.location.folders.iter().find(|folder| path.starts_with(folder))
    }
}

impl Folder {
    /// The same for a file in it.
    pub(crate) fn join(mut self, name: &OsStr) -> Self {
        self.root.push(name);
        self.linked.iter_mut().for_each(|linked| linked.origin.push(name));
        self
    }
}

impl LinkedWorktree {
    /// Where a folder of the main checkout is in this worktree.
    pub(crate) fn counterpart(&self, folder: &Path) -> Option<PathBuf> {
        Some(self.top.iter().chain(folder.strip_prefix(&self.main_top).ok()?).collect())
    }
}

impl Policy {
    /// The path of the nearest `[[workspaces]]` entry above a folder that sets more than its apps.
    pub fn entry_above(&self, folder: &Folder) -> Option<&Path> {
        Some(self.workspaces[self.matching(Some(folder)).nearest?].path())
    }

    /// Whether any entry sets a persona, so that it matters where a folder comes from.
    pub fn has_folder_personas(&self) -> bool {
        self.workspaces.iter().any(|entry| entry.personas.are_set())
    }

    /// A worktree knows only its main checkout's git folder. Where that lies apart from the
    /// checkout, an entry in the checkout says where it is.
    pub(crate) fn linked_worktree(&self, folder: &Folder) -> Option<LinkedWorktree> {
        let mut linked = folder.linked.clone()?;
        if let Some(top) = self.checkout_of(&linked.main_top) {
            linked.origin =
                top.iter().chain(linked.origin.strip_prefix(&linked.main_top).ok()?).collect();
            linked.main_top.clone_from(top);
        }
        Some(linked)
    }

    /// Any folder can name a git folder as its own, so one with no persona displaces none that has.
    fn checkout_of(&self, git_folder: &Path) -> Option<&PathBuf> {
        let has_persona = |path: &Path| {
            let mut entries = self.workspaces.iter();
            entries.any(|entry| entry.personas.are_set() && entry.folder_above(path).is_some())
        };
        let known = self.workspaces.iter().filter_map(|entry| entry.location.separate_git.as_ref());
        let tops = known.filter(|(named, _)| named == git_folder).map(|(_, top)| top);
        tops.min_by_key(|top| !has_persona(top))
            .filter(|top| has_persona(top) || !has_persona(git_folder))
    }

    pub(crate) fn matching(&self, folder: Option<&Folder>) -> MatchingEntries {
        let entries = folder.map(|folder| self.entries_for(folder)).unwrap_or_default();
        let first = |counts: &dyn Fn(&Entry) -> bool| self.first_of(&entries, counts);
        // These keys are not inherited within a file, but no file's entry hides another file's.
        let of_each_file = |counts: fn(&Entry) -> bool, sets: fn(&Entry) -> bool| {
            let nearest = Level::ALL.map(|level| first(&|it| it.level == level && counts(it)));
            nearest.into_iter().flatten().filter(move |&index| sets(&self.workspaces[index]))
        };
        let is_full = |entry: &Entry| !entry.is_only_apps;
        MatchingEntries {
            nearest: first(&is_full),
            project: of_each_file(is_full, |entry| entry.project.is_some()).next(),
            app_globs: of_each_file(|_| true, |entry| !entry.app_globs.patterns.is_empty())
                .next_back(),
            ignore: of_each_file(is_full, |entry| !entry.ignore.patterns.is_empty()).next_back(),
            priority_paths: of_each_file(is_full, |it| !it.priority_paths.is_empty()).next_back(),
            personas: self.persona_sources(&entries),
            without_ai: first(&|entry| !entry.allows_ai),
        }
    }

    /// A file's keys count for a folder only if they stay within what the policies before it set
    /// there. That is decided for each folder, because links and worktrees come and go.
    fn persona_sources(&self, entries: &[usize]) -> [PersonaSource; 3] {
        let (mut counts, mut limit) = ([false; 3], None::<PersonaSource>);
        Level::ALL.map(|level| {
            counts[level as usize] = true;
            let first = |sets: fn(&PersonaKeys) -> bool| {
                self.first_of(entries, &|it| counts[it.level as usize] && sets(&it.personas))
            };
            let source = PersonaSource {
                level,
                persona: first(|keys| keys.persona.is_some()),
                choice: first(PersonaKeys::are_set),
            };
            match limit {
                Some(limit) if !self.choice(source).is_within(&self.choice(limit)) => {
                    counts[level as usize] = false;
                    limit
                }
                _ => {
                    limit = self.is_chosen(source).then_some(source);
                    source
                }
            }
        })
    }

    /// Whether a file has set the personas, rather than left them open.
    pub(crate) fn is_chosen(&self, source: PersonaSource) -> bool {
        source.choice.is_some() || self.defaults[source.level as usize].set_by.is_some()
    }

    /// The policy that has set the personas, if one has.
    pub(crate) fn file_behind(&self, source: PersonaSource) -> Option<&Path> {
        match source.choice {
            Some(index) => self.policy_file(self.workspaces[index].level),
            None => self.defaults[source.level as usize].set_by.as_deref(),
        }
    }

    pub(crate) fn choice(&self, source: PersonaSource) -> Choice<'_> {
        let keys = |index: Option<usize>| index.map(|index| &self.workspaces[index].personas);
        let start = keys(source.persona).and_then(|keys| keys.persona.as_deref());
        let defaults = &self.defaults[source.level as usize];
        Choice {
            start: start.unwrap_or(&defaults.persona),
            switch_to: keys(source.choice)
                .map_or(&defaults.switch_to, |keys| &keys.switch_to)
                .as_deref(),
        }
    }

    fn first_of(&self, entries: &[usize], counts: &dyn Fn(&Entry) -> bool) -> Option<usize> {
        entries.iter().copied().find(|&index| counts(&self.workspaces[index]))
    }

    /// The nearest first. For a linked worktree, those of its main checkout come before those that
    /// merely lie above it.
    fn entries_for(&self, folder: &Folder) -> Vec<usize> {
        let mut own = self.entries_above(&folder.root);
        if let Some(LinkedWorktree { top, origin, .. }) = &self.linked_worktree(folder) {
            let mut inherited = self.entries_above(origin);
            inherited.retain(|entry| !own.contains(entry));
            let inside = own.partition_point(|(_, folder)| folder.starts_with(top));
            own.splice(inside..inside, inherited);
        }
        own.into_iter().map(|(index, _)| index).collect()
    }

    fn entries_above(&self, path: &Path) -> Vec<(usize, &PathBuf)> {
        let entries = self.workspaces.iter().enumerate();
        let mut above: Vec<_> =
            entries.filter_map(|(index, entry)| Some((index, entry.folder_above(path)?))).collect();
        // Of two for one folder, the later file's comes first. Within a file, the one that leads
        // there now, and then the one with no link.
        above.sort_by_key(|&(index, folder)| {
            let entry = &self.workspaces[index];
            Reverse((
                folder.as_os_str().len(),
                entry.level,
                folder == entry.path(),
                !entry.location.is_through_link,
            ))
        });
        above
    }
}
