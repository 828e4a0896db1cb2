//! One file's `[[workspaces]]` entries.

use std::collections::HashSet;
use std::path::Path;

use super::Merge;
use crate::config::{Globs, Mistake, WorkspaceTable};
use crate::entries::{Entry, PersonaKeys};
use crate::layers::{Layer, Level};
use crate::narrowing::RejectedKeys;
use crate::{Folder, FolderTracker};

impl Merge<'_> {
    /// Returns the personas that the entries allow.
    pub(super) fn add_workspaces(
        &mut self,
        layer: &Layer,
        tables: Vec<WorkspaceTable>,
        folders: &mut FolderTracker,
    ) -> Result<Vec<String>, Mistake> {
        let (mut named, mut configured, mut reached) = (Vec::new(), HashSet::new(), HashSet::new());
        for table in tables {
            let written = layer.locate(table.path.get_ref());
            let location = folders.locate(&written);
            let path = location.folders[0].display();
            if !configured.insert(written.clone()) {
                return Err(Mistake::at(
                    &table.path,
                    format!("{path} has two entries. Merge them."),
                ));
            }
            // No error, because whoever can change a link could then invalidate the configuration.
            if !reached.insert(location.folders[0].clone()) {
                self.warn(format!(
                    "Two [[workspaces]] entries lead to {path}. Where both set a key, the one with no link counts."
                ));
            }
            // Not every colleague has every checkout.
            if location.is_missing && layer.level == Level::User {
                self.warn(format!("The configured workspace {path} does not exist."));
            }
            let is_only_apps = table.is_only_apps();
            let mut personas = self.persona_keys(table.persona, table.switch_to)?;
            self.narrow_entry(layer, &location.folders[0], &mut personas);
            named.extend(self.named_in(layer, &personas));
            self.policy.workspaces.push(Entry {
                level: layer.level,
                written,
                location,
                project: table.project,
                personas,
                app_globs: Globs::new(table.app_globs)?,
                ignore: Globs::new(table.ignore)?,
                priority_paths: table.priority_paths,
                allows_ai: table.ai != Some(false),
                is_only_apps,
            });
        }
        Ok(named)
    }

    /// Drops the personas that a policy keeps from the folder, so that the rest still count.
    fn narrow_entry(&mut self, layer: &Layer, root: &Path, keys: &mut PersonaKeys) {
        let Some(level) = layer.level.before() else { return };
        let folder = Folder { root: root.to_owned(), linked: None };
        let limit = self.policy.matching(Some(&folder)).personas[level as usize];
        if let Some(policy) = self.policy.file_behind(limit).map(Path::to_owned) {
            let mut rejected = RejectedKeys::default();
            keys.narrow_to(&self.policy.choice(limit), "persona", &mut rejected);
            self.overrule_keys(
                layer,
                &format!("workspaces[{}]", root.display()),
                &policy,
                rejected,
            );
        }
    }

    /// Names the keys of entries that a policy overrules in the entry's own folder.
    pub(super) fn warn_of_ignored_entries(&mut self) {
        let (policy, mut found) = (&self.policy, Vec::new());
        for layer in policy.layers.iter().skip(1) {
            for entry in policy.workspaces.iter().filter(|entry| entry.level == layer.level) {
                let folder = Folder { root: entry.path().to_owned(), linked: None };
                let matching = policy.matching(Some(&folder));
                let source = matching.personas[layer.level as usize];
                let personas = (entry.personas.are_set() && source.level != layer.level)
                    .then(|| ("The choice of personas", policy.file_behind(source)));
                let project = matching.project.map(|index| &policy.workspaces[index]);
                let project = project
                    .filter(|winner| entry.project.is_some() && winner.project != entry.project)
                    .map(|winner| ("The project", policy.policy_file(winner.level)));
                for (keys, file) in personas.into_iter().chain(project) {
                    let what = format!("{keys} for {}", entry.path().display());
                    found.extend(file.map(|file| (layer.clone(), what, file.to_owned())));
                }
            }
        }
        for (layer, what, file) in found {
            self.overrule(&layer, &what, &file, "does not allow it");
        }
    }
}
