//! Finding the folders that are being worked in.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use toolbay_os::{HOME_VARIABLE, slashed_lossy, variable};
use toolbay_search::{Listing, ancestors, read_text};

use crate::capsules::job::CapsuleJob;

const IN_IDE_STATE: f32 = 1.0;
const IN_A_SESSION: f32 = 0.8;
const RECENTLY_CHANGED: f32 = 0.5;
const RECENT_SECONDS: u64 = 7 * 24 * 3600;
const MAX_SESSIONS: usize = 100;

/// The hottest first. One may be an app already. This blocks.
pub(crate) fn hot_folders(job: &CapsuleJob) -> Vec<String> {
    let (settings, listing) = (&job.settings().activity, &*job.listing);
    let Some(root) = job.workspace().root().filter(|_| settings.enable) else {
        return Vec::new();
    };
    let mut scores: BTreeMap<String, f32> = BTreeMap::new();
    let mut add = |file: &str, score: f32| {
        let app = listing.app_of(file);
        let deepest = ancestors(app).count() + settings.depth_limit;
        let folder = ancestors(file).skip(1).find(|folder| ancestors(folder).count() <= deepest);
        *scores.entry(folder.unwrap_or(app).to_owned()).or_default() += score;
    };

    let environment = job.workspace().environment();
    let home = Path::new(variable(&environment, HOME_VARIABLE).unwrap_or("/"));
    if settings.cursor_ide {
        named_files(&home.join(".cursor/ide_state.json"), root, listing)
            .iter()
            .for_each(|file| add(file, IN_IDE_STATE));
    }
    if settings.cursor_sessions {
        let entries = home.join(".cursor-sessions").read_dir().into_iter().flatten().flatten();
        let mut sessions: Vec<_> = entries
            .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "session"))
            .collect();
        sessions.sort_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
        for session in sessions.iter().rev().take(MAX_SESSIONS) {
            named_files(&session.path(), root, listing)
                .iter()
                .for_each(|file| add(file, IN_A_SESSION));
        }
    }
    if settings.recent_files {
        let since = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs()
            .saturating_sub(RECENT_SECONDS);
        listing
            .all()
            .filter(|(_, file)| file.modified >= since)
            .for_each(|(file, _)| add(file, RECENTLY_CHANGED));
    }

    // Sums of 0.8 fall a little short in binary.
    let mut hot: Vec<(String, f32)> = scores
        .into_iter()
        .filter(|(folder, score)| !folder.is_empty() && score + 1e-3 >= settings.min_score)
        .collect();
    hot.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut counts: HashMap<String, usize> = HashMap::new();
    let has_room = |folder: &String| {
        let count = counts.entry(listing.app_of(folder).to_owned()).or_default();
        *count += 1;
        *count <= settings.max_per_root
    };
    hot.into_iter().map(|(folder, _)| folder).filter(has_room).collect()
}

/// The workspace's files whose absolute paths a file has. Cursor does not document its formats.
fn named_files(file: &Path, root: &Path, listing: &Listing) -> HashSet<String> {
    let read = || read_text(file.parent()?, file.file_name()?.to_str()?).ok()?;
    let text = read().unwrap_or_default().replace("%20", " ");
    let prefix = format!("{}/", slashed_lossy(root));
    let listed = |rest: &str| {
        let rest = &rest[..rest.floor_char_boundary(1024)];
        let ends = rest
            .match_indices(|c: char| c.is_whitespace() || "\"'`\\,:;)]>#".contains(c))
            .map(|(end, _)| end);
        ends.chain([rest.len()])
            .map(|end| &rest[..end])
            .find(|path| listing.has(path))
            .map(str::to_owned)
    };
    text.split(&prefix).skip(1).filter_map(listed).collect()
}
