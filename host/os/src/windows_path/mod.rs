//! Windows' paths, as text. Nothing here asks the system, so every system tests it.
//!
//! Windows has many spellings for one file, and a rule that compares paths must see only one. That
//! one is `C:\a\b` or `\\server\share\a`, with names that Windows takes exactly as they stand. A
//! path that cannot be brought into this form is refused.

#[cfg(test)]
mod tests;

use std::fmt;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use url::Url;

/// The folder of a guest's tree that holds the network's servers.
const SERVERS: &str = "UNC";

/// Why the rules cannot tell which file a path leads to. Each message completes a sentence about
/// the path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Unplaceable {
    #[error("is on no drive or share; an absolute path starts like /C:/")]
    NoDrive,
    #[error("names a device")]
    Device,
    #[error("has a colon in a name, which opens a stream; an absolute path starts like /C:/")]
    Stream,
    #[error("has a backslash; put / between names, and start an absolute path like /C:/")]
    Backslash,
    #[error("has a name that ends in a dot or a space, which Windows would drop")]
    DroppedEnding,
    #[error("has a character that Windows does not allow in a name")]
    Character,
    #[error("has what may be the short (8.3) name of another file; use the long name")]
    ShortName,
    #[error("leads to a drive, or to this machine, through a share; use the drive's letter")]
    OwnShare,
    #[error("is on a network share that the workspace is not on")]
    OtherShare,
}

/// An absolute path. It is displayed in its one spelling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct WindowsPath<'a> {
    root: Root<'a>,
    names: Vec<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Root<'a> {
    /// In upper case.
    Drive(char),
    Share {
        server: &'a str,
        share: &'a str,
    },
}

impl<'a> WindowsPath<'a> {
    /// Reads any spelling: with either separator, with `\\?\`, or as a guest sees it. `..` is
    /// resolved as Windows does that, by the text alone.
    pub fn parse(text: &'a str) -> Result<Self, Unplaceable> {
        let parts: Vec<&str> = text.split(['/', '\\']).collect();
        let (root, rest) = match parts[..] {
            ["", "", "?", servers, server, share, ref rest @ ..]
            | ["", servers, server, share, ref rest @ ..]
                if servers.eq_ignore_ascii_case(SERVERS) =>
            {
                (Root::share(server, share)?, rest)
            }
            ["", "", "?", drive, ref rest @ ..] => {
                (Root::drive(drive).ok_or(Unplaceable::Device)?, rest)
            }
            ["", "", "." | "?", ..] | ["", "??", ..] => return Err(Unplaceable::Device),
            ["", "", server, share, ref rest @ ..] => (Root::share(server, share)?, rest),
            // `C:` alone is that drive's working folder.
            ["", drive, ref rest @ ..] | [drive, ref rest @ ..] if parts.len() > 1 => {
                (Root::drive(drive).ok_or(Unplaceable::NoDrive)?, rest)
            }
            _ => return Err(Unplaceable::NoDrive),
        };
        let mut names = Vec::new();
        for &name in rest {
            match name {
                "" | "." => {}
                ".." => _ = names.pop(),
                name => names.push(check_name(name)?),
            }
        }
        Ok(Self { root, names })
    }

    /// As a guest sees it: `/C:/a`, or `/UNC/server/share/a`.
    pub fn in_guest_tree(&self) -> String {
        let root = match self.root {
            Root::Drive(letter) => format!("/{letter}:"),
            Root::Share { server, share } => format!("/{SERVERS}/{server}/{share}"),
        };
        self.names.iter().fold(root, |path, name| path + "/" + name)
    }

    /// Whether looking at it would call on a server or a share that `base` is not on.
    pub fn is_on_another_share(&self, base: &WindowsPath<'_>) -> bool {
        let Root::Share { server, share } = self.root else { return false };
        !matches!(base.root, Root::Share { server: own_server, share: own_share }
            if server.eq_ignore_ascii_case(own_server) && share.eq_ignore_ascii_case(own_share))
    }
}

impl fmt::Display for WindowsPath<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.root {
            Root::Drive(letter) => write!(formatter, r"{letter}:\")?,
            Root::Share { server, share } => write!(formatter, r"\\{server}\{share}\")?,
        }
        formatter.write_str(&self.names.join(r"\"))
    }
}

impl<'a> Root<'a> {
    fn drive(text: &str) -> Option<Self> {
        match text.as_bytes() {
            [letter, b':'] if letter.is_ascii_alphabetic() => {
                Some(Self::Drive(letter.to_ascii_uppercase().into()))
            }
            _ => None,
        }
    }

    /// `\\localhost\C$\app` would be a second path to `C:\app`, which no pin names.
    fn share(server: &'a str, share: &'a str) -> Result<Self, Unplaceable> {
        if server.is_empty() || share.is_empty() {
            return Err(Unplaceable::NoDrive);
        }
        let (server, share) = (check_name(server)?, check_name(share)?);
        let is_any = |names: [&str; 3]| names.iter().any(|name| share.eq_ignore_ascii_case(name));
        if is_any(["pipe", "mailslot", "IPC$"]) {
            return Err(Unplaceable::Device);
        }
        let is_this_machine = server.eq_ignore_ascii_case("localhost")
            || server.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let is_drive =
            matches!(share.as_bytes(), [_, b'$']) || share.eq_ignore_ascii_case("ADMIN$");
        if is_this_machine || is_drive {
            return Err(Unplaceable::OwnShare);
        }
        Ok(Self::Share { server, share })
    }
}

/// Returns the name, if Windows takes it as it stands.
pub(crate) fn check_name(name: &str) -> Result<&str, Unplaceable> {
    if name.contains('\\') {
        Err(Unplaceable::Backslash)
    } else if name.contains(':') {
        Err(Unplaceable::Stream)
    } else if name.contains(|letter| letter < ' ' || r#"<>"|?*/"#.contains(letter)) {
        Err(Unplaceable::Character)
    } else if name.ends_with(['.', ' ']) {
        Err(Unplaceable::DroppedEnding)
    } else if is_device(name) {
        Err(Unplaceable::Device)
    } else {
        Ok(name)
    }
}

/// Such a name is a device in every folder, and with any ending.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let number = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    number.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number))
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*stem)
}

/// Whether a name has the shape of those that Windows makes up for long ones, as `ENV~1` for `.env`.
pub(crate) fn may_be_short_name(name: &str) -> bool {
    let (stem, ending) = name.split_once('.').unwrap_or((name, ""));
    stem.chars().count() <= 8
        && ending.chars().count() <= 3
        && stem.rsplit_once('~').is_some_and(|(_, number)| !number.is_empty())
}

/// The path of a folder of a guest's tree. Those above the drives and the shares have none, and
/// stay as they are.
pub(crate) fn of_guest_path(path: &str) -> Result<String, Unplaceable> {
    if path.contains('\\') {
        return Err(Unplaceable::Backslash);
    }
    let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
    let path = format!("/{}", names.join("/"));
    match names[..] {
        [] | [SERVERS] => Ok(path),
        [SERVERS, server] => check_name(server).map(|_| path),
        _ => WindowsPath::parse(&path).map(|path| path.to_string()),
    }
}

/// The path of a `file:` URI, as in `file:///c%3A/app` or `file://server/share/app`.
pub(crate) fn of_uri(uri: &Url) -> Result<String, Unplaceable> {
    let path = percent_decode_str(uri.path()).decode_utf8().map_err(|_| Unplaceable::Character)?;
    let server = uri.host_str().map(|server| format!("//{server}")).unwrap_or_default();
    WindowsPath::parse(&(server + &path)).map(|path| path.to_string())
}
