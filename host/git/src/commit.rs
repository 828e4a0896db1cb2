//! Commits as results describe them.

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::mailmap::{Snapshot, parse_ignore_errors};
use toolbay_os::{canonical, read_confined};

use crate::error::Result;
use crate::types;
use crate::view::View;

/// The longest message that is handed to a guest.
const MAX_MESSAGE_BYTES: usize = 32 << 10;
/// A larger mailmap is passed over. The Linux kernel's has 60 KiB.
const MAX_MAILMAP_BYTES: u64 = 1 << 20;

impl View {
    /// From `.mailmap`, `mailmap.blob` and `mailmap.file`. As in git, each is optional.
    pub fn mailmap(&self) -> Snapshot {
        let read = |folder, name| read_confined(folder, name, MAX_MAILMAP_BYTES).ok()?.whole();
        let (top, config) = (self.checkout.top(), self.git.config_snapshot());
        let blob = config.string("mailmap.blob").and_then(|revision| {
            let id = self.git.rev_parse_single(revision.as_bstr()).ok()?;
            id.header().ok().filter(|header| header.size() <= MAX_MAILMAP_BYTES)?;
            Some(id.object().ok()?.detach().data)
        });
        let file = config.trusted_path("mailmap.file").ok().flatten();
        let file = file.and_then(|file| canonical(top.join(file)).ok());
        let file = file.as_ref().and_then(|file| read(file.parent()?, file.file_name()?.as_ref()));

        let mut mailmap = Snapshot::default();
        for bytes in [read(top, ".mailmap".as_ref()), blob, file].into_iter().flatten() {
            mailmap.merge(parse_ignore_errors(&bytes));
        }
        mailmap
    }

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
