//! `log`: git's default order, and its default simplification of a path's history.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use crate::error::{Result, fail};
use crate::types;
use crate::view::View;

/// The most commits in a page, whatever a guest asks for.
const MAX_COMMITS: u32 = 1000;

/// The commits that a query's revisions select.
#[derive(Default)]
struct Selection {
    tips: Vec<ObjectId>,
    /// Where a range ends.
    bottoms: Vec<ObjectId>,
    /// The commits of a range; none for a tip's whole history.
    members: Option<HashSet<ObjectId>>,
}

impl Selection {
    fn contains(&self, id: &ObjectId) -> bool {
        self.members.as_ref().is_none_or(|members| members.contains(id))
    }
}

/// Commits to visit: the newest first, and among equals the one found first.
#[derive(Default)]
struct Queue {
    heap: BinaryHeap<(i64, Reverse<usize>, ObjectId)>,
    seen: HashSet<ObjectId>,
}

impl View {
    pub fn log(&self, query: &types::LogQuery, zone: &TimeZone) -> Result<types::History> {
        let path = self.path(query.path.as_deref())?;
        let since =
            query.since.as_deref().map(|text| parse_date(text, Time::MIN, zone)).transpose()?;
        let until =
            query.until.as_deref().map(|text| parse_date(text, Time::MAX, zone)).transpose()?;
        let author = query.author.as_ref().map(|author| author.to_lowercase());
        let words = query.message.as_ref().map(|words| words.to_lowercase());
        let selection = self.select(query.revisions.as_deref())?;
        let (mailmap, shallow) = (self.mailmap(), self.git.shallow_commits()?);

        let mut queue = Queue::default();
        self.enqueue(&mut queue, &selection, &selection.tips)?;
        let (mut commits, mut to_skip) = (Vec::new(), query.skip);
        while let Some((time, _, id)) = queue.heap.pop() {
            self.keep_going()?;
            if since.is_some_and(|since| time < since) {
                continue;
            }
            let commit = self.git.find_commit(id)?;
            let mut parents = self.parents(&commit, shallow.as_ref());
            let changes_path =
                path.is_empty() || self.simplify(id, &mut parents, path.as_ref(), &selection)?;
            self.enqueue(&mut queue, &selection, &parents)?;

            if !changes_path || until.is_some_and(|until| time > until) {
                continue;
            }
            if let Some(wanted) = &author {
                let author = mailmap.resolve(commit.author()?);
                if !format!("{} <{}>", author.name, author.email).to_lowercase().contains(wanted) {
                    continue;
                }
            }
            if let Some(words) = &words
                && !commit.message_raw()?.to_lowercase().contains_str(words)
            {
                continue;
            }
            if to_skip > 0 {
                to_skip -= 1;
            } else if commits.len() < query.limit.min(MAX_COMMITS) as usize {
                commits.push(self.describe(id, &mailmap)?);
            } else {
                return Ok(types::History { commits, more: true });
            }
        }
        if commits.is_empty()
            && to_skip == query.skip
            && since.or(until).is_none()
            && author.or(words).is_none()
        {
            self.expect_on_disk(path.as_ref())?;
        }
        Ok(types::History { commits, more: false })
    }

    fn select(&self, revisions: Option<&str>) -> Result<Selection> {
        let Some(revisions) = revisions else {
            return Ok(Selection {
                tips: Vec::from_iter(self.head_commit()?),
                ..Selection::default()
            });
        };
        let (tips, bottoms) = match self.range(revisions)? {
            None => {
                return Ok(Selection {
                    tips: vec![self.commit(revisions)?],
                    ..Selection::default()
                });
            }
            Some(range) if range.symmetric => {
                let bases = self.git.merge_bases_many(range.from, &[range.to])?;
                (vec![range.from, range.to], bases.into_iter().map(gix::Id::detach).collect())
            }
            Some(range) => (vec![range.to], vec![range.from]),
        };
        let mut members = HashSet::new();
        for commit in self.git.rev_walk(tips.clone()).with_hidden(bottoms.clone()).all()? {
            self.keep_going()?;
            members.insert(commit?.id);
        }
        Ok(Selection { tips, bottoms, members: Some(members) })
    }

    fn enqueue(
        &self,
        queue: &mut Queue,
        selection: &Selection,
        commits: &[ObjectId],
    ) -> Result<()> {
        for &id in commits {
            if selection.contains(&id) && queue.seen.insert(id) {
                let time = self.git.find_commit(id)?.committer()?.seconds();
                queue.heap.push((time, Reverse(queue.seen.len()), id));
            }
        }
        Ok(())
    }

    /// Whether a commit changes a path. If the path came unchanged from one parent, the others
    /// cannot explain it, and only that one is left to follow.
    fn simplify(
        &self,
        id: ObjectId,
        parents: &mut Vec<ObjectId>,
        path: &BStr,
        selection: &Selection,
    ) -> Result<bool> {
        let own = self.entry(Some(id), path)?;
        let in_range =
            |parent: &ObjectId| selection.contains(parent) || selection.bottoms.contains(parent);
        if !parents.iter().any(in_range) {
            let theirs = parents.iter().map(|&parent| self.entry(Some(parent), path));
            let theirs = theirs.collect::<Result<Vec<_>>>()?;
            return Ok(if theirs.is_empty() {
                own.is_some()
            } else {
                theirs.iter().any(|entry| *entry != own)
            });
        }
        for parent in parents.clone().into_iter().filter(in_range) {
            if self.entry(Some(parent), path)? == own {
                *parents = vec![parent];
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A date in Unix seconds. Git completes a bare date with the present time of day, which makes
/// results depend on the hour; here `since` and `until` both take in the whole day.
fn parse_date(text: &str, time_of_day: Time, zone: &TimeZone) -> Result<i64> {
    let (text, now) = (text.trim(), Timestamp::now().to_zoned_datetime(zone.clone()));
    if let Ok(date) = Date::strptime("%Y-%m-%d", text.replace(['/', '.'], "-"))
        && date.year() >= 1970
    {
        return Ok(date
            .to_datetime(time_of_day)
            .to_zoned_datetime(zone.clone())?
            .timestamp()
            .as_second());
    }
    match gix::date::parse(text, Some(now)) {
        Ok(time) => Ok(time.seconds),
        Err(_) => fail!(
            "{text:?} is not a date. Write it as 2026-03-01, 2026-03-01T09:30:00+01:00 or \"2 \
             weeks ago\"."
        ),
    }
}
