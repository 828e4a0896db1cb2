//! Checking toolbay's entry in a client's settings.

use std::path::Path;

use toolbay_os::canonical;
use toolbay_policy::{Places, Policy, paths};

use super::ide::{Ide, find_on_path, fixed_workspace, is_http, is_serving};
use super::settings::Settings;
use crate::call::plain;
use crate::finding::Level;

/// None if the file has no entry of toolbay.
pub(crate) fn check_entry(
    ide: Ide,
    file: &Path,
    project: Option<&Path>,
    config: &Path,
    policy: Option<&Policy>,
) -> Option<(Level, String)> {
    let entry = match Settings::read(ide, file) {
        Ok(settings) => Some(settings.entry).filter(|entry| !entry.is_null())?,
        Err(why) => {
            return Some((
                Level::Warning,
                format!("{} cannot be read: {why:#}\nCorrect it.", file.display()),
            ));
        }
    };
    let (place, command) = (file.display(), plain(&entry["command"]));
    let install = format!(
        "Run `toolbay install {}{}`.",
        ide.name(),
        project.map(|folder| format!(" --workspace {}", folder.display())).unwrap_or_default()
    );
    let this = std::env::current_exe().and_then(canonical).ok();
    let missing = ide.missing_variables(&entry, policy);
    Some(match find_on_path(&command) {
        _ if is_http(&entry) => (Level::Ok, format!("{place} connects over HTTP.")),
        None => {
            (Level::Fault, format!("{place} starts {command:?}, which is no program. {install}"))
        }
        Some(program) if canonical(&program).ok() != this => (
            Level::Warning,
            format!("{place} starts {}, which is not this program. {install}", program.display()),
        ),
        Some(_) if !is_serving(&entry) => {
            (Level::Fault, format!("{place} does not pass the argument serve. {install}"))
        }
        Some(_) if fixed_workspace(&entry).is_some_and(|folder| !folder.is_dir()) => (
            Level::Fault,
            format!("{place} names a workspace that does not exist. Correct its --workspace."),
        ),
        Some(_)
            if entry["env"]["TOOLBAY_HOME"].as_str().is_some_and(|home| {
                paths::resolve(&Places::under(Path::new(home)).config) != paths::resolve(config)
            }) =>
        {
            (
                Level::Warning,
                format!(
                    "{place} has another TOOLBAY_HOME, and so another configuration than the one checked here. {install}"
                ),
            )
        }
        Some(_) if ide.fails_without_one_folder(project, &entry) => (
            Level::Warning,
            format!(
                "{place} has ${{workspaceFolder}}, so it starts only in a window with one folder. {install}"
            ),
        ),
        Some(_) if !missing.is_empty() => {
            (Level::Warning, format!("{place} does not pass on {}. {install}", missing.join(", ")))
        }
        Some(_) => (Level::Ok, format!("{place} starts this program.")),
    })
}
