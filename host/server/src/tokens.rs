//! The bearer tokens of HTTP clients. Each names one workspace, and only its hash is stored.
//!
//! Commands change the file, and the daemon reads it, so that a token can be made before a daemon runs.

use std::fs::File;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolbay_policy::{Places, digest, paths};
use toolbay_store::{Format, Stamp, Store, StoreError};
use uuid::Uuid;

/// What is stored of a token.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Token {
    /// What `revoke` takes.
    pub name: String,
    /// The canonical folder that it stands for, or none for the workspace `default`.
    pub workspace: Option<PathBuf>,
    /// When it was made.
    pub created: Timestamp,
    /// The hash of the secret.
    pub sha256: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    tokens: Vec<Token>,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

/// Why the tokens were not changed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum TokenError {
    #[error("there is a token {0} already; revoke it, or choose another name")]
    Duplicate(String),
    #[error("there is no such token; `toolbay token list` shows them")]
    Unknown,
    #[error("{} cannot be locked: {}", .0.display(), .1)]
    NotLocked(PathBuf, std::io::Error),
    #[error(transparent)]
    NotStored(#[from] StoreError),
}

/// The tokens of one home. Its methods block.
pub struct Tokens {
    file: PathBuf,
    read: Option<(Stamp, Vec<Token>)>,
}

/// A secret that cannot be guessed.
pub fn new_secret() -> String {
    format!("tb_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

impl Tokens {
    /// Reads nothing yet.
    pub fn of(places: &Places) -> Self {
        Self { file: places.state.join("tokens.json"), read: None }
    }

    /// Those of this moment. A file that cannot be read has none.
    pub fn all(&mut self) -> &[Token] {
        let stamp = Stamp::of(&self.file);
        self.read.take_if(|(read, _)| *read != stamp);
        &self
            .read
            .get_or_insert_with(|| {
                (stamp, Store::<Stored>::open(self.file.clone()).1.unwrap_or_default().tokens)
            })
            .1
    }

    /// Returns the token and its secret, which is never shown again.
    pub fn create(
        &self,
        name: Option<String>,
        workspace: Option<PathBuf>,
    ) -> Result<(Token, String), TokenError> {
        let secret = new_secret();
        let sha256 = digest(&secret);
        let token = Token {
            name: name.unwrap_or_else(|| sha256[..8].into()),
            workspace,
            created: Timestamp::now(),
            sha256,
        };
        self.change(|tokens| {
            if tokens.iter().any(|other| other.name == token.name) {
                return Err(TokenError::Duplicate(token.name));
            }
            tokens.push(token.clone());
            Ok((token, secret))
        })
    }

    /// By its name, or its secret.
    pub fn revoke(&self, name: &str) -> Result<Token, TokenError> {
        self.change(|tokens| {
            let position =
                tokens.iter().position(|token| token.name == name || token.sha256 == digest(name));
            position.map(|position| tokens.remove(position)).ok_or(TokenError::Unknown)
        })
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Vec<Token>) -> Result<T, TokenError>,
    ) -> Result<T, TokenError> {
        let lock = || {
            self.file.parent().map(paths::create_private_folder).transpose()?;
            let lock = File::create(self.file.with_extension("lock"))?;
            lock.lock().map(|()| lock)
        };
        let _lock = lock().map_err(|error| TokenError::NotLocked(self.file.clone(), error))?;
        let (store, stored) = Store::<Stored>::open(self.file.clone());
        let mut stored = stored.unwrap_or_default();
        let result = change(&mut stored.tokens)?;
        store.save(&stored)?;
        Ok(result)
    }
}
