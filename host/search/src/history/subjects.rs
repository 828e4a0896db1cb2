//! Commits' subjects by their terms, each with its files.

use std::collections::HashMap;

use toolbay_git::CommitSubject;

use crate::terms::Analyzer;

#[derive(Default)]
pub(crate) struct Subjects {
    /// As the files are called now.
    pub paths: Vec<Box<str>>,
    pub commits: Vec<Commit>,
    /// The numbers of the commits that have each term.
    postings: HashMap<Box<str>, Vec<u32>>,
}

pub(crate) struct Commit {
    /// Indexes into `paths`.
    pub files: Box<[u32]>,
    /// How many later commits its repository has.
    pub age: u32,
}

impl Subjects {
    /// Takes each repository's commits, the newest first.
    pub fn of<'a>(repositories: impl Iterator<Item = &'a [CommitSubject]>) -> Self {
        let (mut this, mut analyzer) = (Self::default(), Analyzer::default());
        let mut numbers: HashMap<&str, u32> = HashMap::new();
        for commits in repositories {
            let mut moved_to: HashMap<&str, &str> = HashMap::new();
            for (CommitSubject { subject, files, moves, .. }, age) in commits.iter().zip(0..) {
                let now = |path: &'a String| moved_to.get(path.as_str()).copied().unwrap_or(path);
                let mut number_of = |path: &'a str| {
                    *numbers.entry(path).or_insert_with(|| {
                        this.paths.push(path.into());
                        this.paths.len() as u32 - 1
                    })
                };
                let files: Box<[u32]> = files.iter().map(|path| number_of(now(path))).collect();
                let moves = Vec::from_iter(moves.iter().map(|(old, new)| (old.as_str(), now(new))));
                moved_to.extend(moves);
                if !files.is_empty() {
                    this.add(analyzer.terms(subject).iter(), Commit { files, age });
                }
            }
        }
        this
    }

    fn add<'t>(&mut self, terms: impl Iterator<Item = &'t str>, commit: Commit) {
        let number = self.commits.len() as u32;
        for term in terms {
            let having = self.postings.entry(term.into()).or_default();
            if having.last() != Some(&number) {
                having.push(number);
            }
        }
        self.commits.push(commit);
    }

    pub fn len(&self) -> usize {
        self.commits.len()
    }

    /// The numbers of the commits whose subjects have a term.
    pub fn having(&self, term: &str) -> &[u32] {
        self.postings.get(term).map_or(&[], Vec::as_slice)
    }
}
