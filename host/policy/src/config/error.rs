//! Mistakes in the configuration, with their file and line.

use std::fmt;
use std::path::{Path, PathBuf};

use toml::Spanned;

/// Why the configuration file cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    pub(crate) file: PathBuf,
    pub(crate) line: Option<usize>,
    /// What is wrong, without the place.
    pub message: String,
}

impl ConfigError {
    pub(crate) fn about(file: &Path, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: None, message: message.into() }
    }

    /// The file, and the line if it is known.
    pub fn place(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", self.file.display())
    }

    /// What is wrong, without where.
    pub fn reason(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place(), self.message)
    }
}

/// A mistake at a byte of the text.
#[derive(Debug)]
pub(crate) struct Mistake {
    offset: Option<usize>,
    message: String,
}

impl Mistake {
    pub(crate) fn at<T>(place: &Spanned<T>, message: impl fmt::Display) -> Self {
        Self { offset: Some(place.span().start), message: message.to_string() }
    }

    pub(crate) fn in_file(self, file: &Path, text: &str) -> ConfigError {
        let line = |offset| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        // It may quote a value of any length.
        let message = format!("{:.1000}", self.message);
        ConfigError { file: file.to_owned(), line: self.offset.map(line), message }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let message = error.message().trim_end();
        let message = match message {
            "duplicate key" => "duplicate key. A table or a key may appear only once: merge this one with the first.".into(),
            _ => with_nearest(message).unwrap_or_else(|| format!("{message}.")),
        };
        Self { offset: error.span().map(|span| span.start), message }
    }
}

/// Serde reports an unknown name only as text: the name, then the known ones, each in backticks.
fn with_nearest(message: &str) -> Option<String> {
    let what = match message.strip_prefix("unknown ")?.split_once(' ')?.0 {
        "field" => "key",
        _ => "value",
    };
    let mut names = message.split('`').skip(1).step_by(2);
    let typed = names.next()?;
    let known: Vec<&str> = names.collect();
    let suggestion = crate::suggestion(typed, known.iter().copied());
    Some(format!("unknown {what} `{typed}`.{suggestion} Known here: {}.", known.join(", ")))
}
