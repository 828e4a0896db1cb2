//! The one spelling of a path that the rules compare, and the one that results show.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use url::Url;

use crate::sys::files::identity;
use crate::system::{IS_WINDOWS, System};
use crate::windows_path::{Unplaceable, WindowsPath, check_name, may_be_short_name, of_uri};

/// macOS has a second path below this one to each of the user's files, which is no link.
const DATA_VOLUME: &str = "/System/Volumes/Data";

pub(crate) fn placed(path: &Path) -> Result<WindowsPath<'_>, Unplaceable> {
    WindowsPath::parse(path.to_str().ok_or(Unplaceable::Character)?)
}

/// Where an existing path leads, with every link followed and each name as the disk has it. This
/// blocks.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    #[expect(clippy::disallowed_methods, reason = "this is its replacement")]
    let real = fs::canonicalize(path)?;
    match System::THIS {
        System::Linux => Ok(real),
        System::MacOs => {
            let usual = real.strip_prefix(DATA_VOLUME).map(|rest| Path::new("/").join(rest));
            Ok(usual.ok().filter(|usual| identity(usual) == identity(&real)).unwrap_or(real))
        }
        System::Windows => placed(&real)
            .map(|path| path.to_string().into())
            .map_err(|reason| io::Error::other(format!("{} {reason}", real.display()))),
    }
}

/// On Windows, an absolute path in its one spelling, as far as its text tells. Any other path stays
/// as it is.
pub fn plain(path: &Path) -> Cow<'_, Path> {
    match IS_WINDOWS.then(|| placed(path)) {
        Some(Ok(placed)) => Cow::Owned(placed.to_string().into()),
        _ => path.into(),
    }
}

/// The path of a `file:` URI.
pub fn path_of_uri(uri: &str) -> Option<PathBuf> {
    let uri = Url::parse(uri).ok()?;
    if IS_WINDOWS { of_uri(&uri).ok().map(PathBuf::from) } else { uri.to_file_path().ok() }
}

/// A path with no link in it as the disk spells it, if that is another way: in another letter case,
/// with long names, or on the drive that a letter stands for. It need not exist. This blocks.
pub fn respell(path: &Path) -> Option<PathBuf> {
    if System::THIS == System::Linux || path.ancestors().any(Path::is_symlink) {
        return None;
    }
    let (real, existing) = path.ancestors().find_map(|it| Some((canonical(it).ok()?, it)))?;
    let spelled: PathBuf = real.iter().chain(path.strip_prefix(existing).ok()?).collect();
    (spelled != path).then_some(spelled)
}

/// Makes sure that the system would open the file that an absolute path spells, and no other. This
/// blocks, if a name has the shape of a short one.
pub fn check_spelling(path: &Path) -> Result<(), Unplaceable> {
    if !IS_WINDOWS {
        return Ok(());
    }
    if Path::new(&placed(path)?.to_string()) != path {
        return Err(Unplaceable::NoDrive);
    }
    let is_alias = |step: &Path| {
        let name = step.file_name();
        name.and_then(|name| name.to_str()).is_some_and(may_be_short_name)
            && !canonical(step).is_ok_and(|real| real.file_name() == name)
    };
    if path.ancestors().any(is_alias) { Err(Unplaceable::ShortName) } else { Ok(()) }
}

/// Makes sure that an absolute path is safe to look at, for a caller in the folder `base`. Windows
/// signs in to any server that a path names, and opens any device.
pub fn check_reach(path: &Path, base: &Path) -> Result<(), Unplaceable> {
    if IS_WINDOWS && placed(path)?.is_on_another_share(&placed(base)?) {
        return Err(Unplaceable::OtherShare);
    }
    Ok(())
}

/// Whether one of git's names, which may be any bytes but `/`, names an entry of its folder.
pub fn is_plain_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..")
        && (!IS_WINDOWS || str::from_utf8(name).is_ok_and(|name| check_name(name).is_ok()))
}

/// A path as results show it, with `/` between its names. None if it is not Unicode.
pub fn slashed(path: &Path) -> Option<Cow<'_, str>> {
    path.to_str().map(|_| slashed_lossy(path))
}

/// The same for any path.
pub fn slashed_lossy(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if IS_WINDOWS { text.replace('\\', "/").into() } else { text }
}

/// The bytes that git uses for a path.
pub fn bytes_of(path: &Path) -> Cow<'_, [u8]> {
    match IS_WINDOWS {
        true => slashed_lossy(path).into_owned().into_bytes().into(),
        false => path.as_os_str().as_encoded_bytes().into(),
    }
}

/// Whether a text that a user has typed starts at a root, a drive or the home folder.
pub fn is_rooted(text: &str) -> bool {
    text.starts_with('~') || Path::new(text).has_root()
}
