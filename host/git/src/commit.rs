//! Commits as results describe them.

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::mailmap::Snapshot;

use crate::error::Result;
use crate::types;
use crate::view::View;

/// The longest message that is handed to a guest.
const MAX_MESSAGE_BYTES: usize = 32 << 10;

impl View {
    pub fn describe(&self, id: ObjectId, mailmap: &Snapshot) -> Result<types::Commit> {
        let object = self.git.find_commit(id)?;
        let commit = object.decode()?;
        let author = mailmap.resolve(commit.author()?);
        let message = &commit.message[..commit.message.len().min(MAX_MESSAGE_BYTES)];
        let message = message.to_str_lossy().replace("\r\n", "\n");
        let (subject, body) = message.trim().split_once("\n\n").unwrap_or((message.trim(), ""));
        Ok(types::Commit {
            id: id.to_string(),
            parents: commit.parents().map(|parent| parent.to_string()).collect(),
            author: author.name.to_string(),
            email: author.email.to_string(),
            date: author.time.format_or_unix(gix::date::time::format::ISO8601_STRICT),
            subject: subject.replace('\n', " "),
            body: body.trim_start_matches('\n').to_owned(),
        })
    }

    /// A commit's parents, which a shallow clone lacks at its boundary.
    pub fn parents(
        &self,
        commit: &gix::Commit<'_>,
        shallow: Option<&gix::shallow::Commits>,
    ) -> Vec<ObjectId> {
        if shallow.is_some_and(|boundary| boundary.contains(&commit.id)) {
            return Vec::new();
        }
        commit.parent_ids().map(gix::Id::detach).collect()
    }
}
