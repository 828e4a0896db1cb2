//! Exact search. One pass counts the matching lines of each file, and a second reads those of a page.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use ignore::overrides::{Override, OverrideBuilder};
use serde::Serialize;
use toolbay_os::ConfinedFile;

use super::{Coverage, LineSearch, Pattern, PatternError, ScanError, Scope, Visitor, excerpt};
use crate::files::{ancestors, not_utf8};

/// A search for lines.
pub struct Grep {
    /// What they must have.
    pub pattern: Pattern,
    /// The files to keep to, as ripgrep's `--glob` takes it.
    pub glob: Option<String>,
    /// A further condition on their paths.
    pub only: fn(&str) -> bool,
    /// How many lines to give before and after each.
    pub context: usize,
    /// Which of them to return, in the order of their paths.
    pub page: Range<usize>,
}

/// A page of matching lines.
pub struct Matches {
    /// The page.
    pub matches: Vec<GrepMatch>,
    /// How many lines match in all.
    pub total: usize,
    /// On files that were left out or misread.
    pub notes: Vec<String>,
}

/// A matching line.
#[derive(Debug, Serialize)]
pub struct GrepMatch {
    /// Relative to the workspace.
    pub path: String,
    /// Counted from 1.
    line: usize,
    /// The line, or the part of a long one around the match.
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    before: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    after: Vec<String>,
}

#[derive(Clone)]
struct Counter<'a> {
    search: LineSearch,
    glob: &'a Override,
    /// True for `!vendor` and `src`, but not for `*.js`, which `chart.js/` would match.
    may_name_folder: bool,
    only: fn(&str) -> bool,
    /// The folder or the file that is searched.
    folder: &'a str,
}

impl Visitor for Counter<'_> {
    type Found = usize;

    /// A glob may start at the workspace or at the folder that is searched.
    fn wants(&self, path: &str) -> bool {
        if self.glob.is_empty() {
            return (self.only)(path);
        }
        let inner = path.strip_prefix(self.folder).and_then(|rest| rest.strip_prefix('/'));
        let steps = [path].into_iter().chain(inner).flat_map(|path| ancestors(path).enumerate());
        let mut verdicts = steps
            .filter(|(level, step)| !step.is_empty() && (*level == 0 || self.may_name_folder))
            .map(|(level, step)| self.glob.matched(step, level > 0));
        let fits = match self.glob.num_whitelists() {
            0 => !verdicts.any(|verdict| verdict.is_ignore()),
            _ => verdicts.any(|verdict| verdict.is_whitelist()),
        };
        fits && (self.only)(path)
    }

    fn visit(&mut self, path: &str, file: ConfinedFile) -> io::Result<Option<usize>> {
        let mut count = 0;
        let is_text = self.search.run(file, |_| {
            count += 1;
            true
        })?;
        if !is_text && path == self.folder {
            return Err(io::Error::other("it is binary, since it has a NUL byte"));
        }
        Ok((is_text && count > 0).then_some(count))
    }
}

impl Grep {
    /// This blocks.
    pub fn run(&self, scope: &Scope) -> Result<Matches, ScanError> {
        let (search, glob) = (LineSearch::new(&self.pattern, &scope.cancelled)?, self.glob()?);
        let written = self.glob.as_deref().unwrap_or_default();
        let may_name_folder = written.starts_with('!') || !written.contains(['*', '?']);
        let counter =
            Counter { search, glob: &glob, may_name_folder, only: self.only, folder: &scope.path };
        let scanned = scope.scan(Coverage::Unignored, &counter)?;

        let mut search = counter.search.numbered(self.context);
        let mut found = Matches { matches: Vec::new(), total: 0, notes: scanned.notes };
        for (path, count) in &scanned.files {
            let Range { start, end } = self.page;
            let own =
                start.saturating_sub(found.total)..end.saturating_sub(found.total).min(*count);
            found.total += count;
            // A file that has changed or gone since it was counted gives what it has now.
            if !own.is_empty()
                && let Ok(file) = ConfinedFile::open(&scope.root, path.as_ref())
            {
                let _ = self.read_page(&mut search, path, file, own, &mut found);
            }
        }
        scope.keep_going()?;
        Ok(found)
    }

    fn glob(&self) -> Result<Override, PatternError> {
        let mut builder = OverrideBuilder::new("");
        if let Some(glob) = &self.glob {
            builder
                .add(&glob.strip_prefix("./").map_or(glob.clone(), |rest| format!("/{rest}")))?;
        }
        Ok(builder.build()?)
    }

    /// Adds those of a file's matches that are `wanted`, counted from 0.
    fn read_page(
        &self,
        search: &mut LineSearch,
        path: &str,
        file: ConfinedFile,
        wanted: Range<usize>,
        found: &mut Matches,
    ) -> io::Result<()> {
        let (finder, context) = (search.clone(), self.context);
        let (mut lines, mut numbers) = (BTreeMap::new(), Vec::<usize>::new());
        let (mut seen, mut is_lossy) = (0, false);
        search.run(file, |line| {
            if line.is_match && wanted.contains(&seen) {
                numbers.push(line.number);
                is_lossy |= std::str::from_utf8(line.bytes).is_err();
            }
            seen += usize::from(line.is_match);
            lines.insert(line.number, excerpt(line.bytes, finder.match_in(line.bytes).start));
            if numbers.is_empty() && lines.len() > context {
                lines.pop_first();
            }
            seen < wanted.end || numbers.last().is_some_and(|last| line.number < last + context)
        })?;
        let texts = |numbers: Range<usize>| lines.range(numbers).map(|it| it.1.clone()).collect();
        found.matches.extend(numbers.into_iter().map(|line| GrepMatch {
            path: path.to_owned(),
            line,
            text: lines[&line].clone(),
            before: texts(line.saturating_sub(context)..line),
            after: texts(line + 1..line + 1 + context),
        }));
        if is_lossy && found.notes.len() < 20 {
            found.notes.push(not_utf8(path));
        }
        Ok(())
    }
}
