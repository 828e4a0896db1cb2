//! `filter`: the tool ranker, over any MCP tool list and with no daemon.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::{Places, Policy};
use toolbay_search::{Candidate, Engine, Method, RankError, Ranking, Request, Toolset};
use toolbay_server::{Client, protocol};

use super::Workspace;
use crate::output::say;

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Filter {
    /// A JSON list of MCP tools, or the result of tools/list
    #[arg(long, value_name = "FILE", required_unless_present = "forget")]
    tools: Option<PathBuf>,
    /// How many tools for each query [default: 10]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Rank each query as a whole, not step by step
    #[arg(long)]
    no_split: bool,
    /// Rank nothing, and forget what context_filter has learned in a workspace
    #[arg(long, conflicts_with = "tools")]
    forget: bool,
    #[command(flatten)]
    workspace: Workspace,
    /// The output is JSON in any case
    #[arg(long, hide = true)]
    json: bool,
}

#[derive(Deserialize)]
struct Line {
    #[serde(alias = "message")]
    query: String,
    /// The tools that were then called.
    #[serde(default)]
    used: Vec<String>,
}

/// A tool list, and what it has learned in this run.
struct Ranker {
    engine: Arc<Engine>,
    candidates: Vec<Candidate>,
    /// None if it must be made again.
    toolset: Option<Toolset>,
    limit: usize,
    split: bool,
}

impl Ranker {
    fn rank(&mut self, message: &str) -> Result<Ranking, RankError> {
        let make = || Toolset::new(self.engine.clone(), self.candidates.clone());
        let request =
            Request { message, limit: self.limit, split: self.split, patience: Duration::MAX };
        self.toolset.get_or_insert_with(make).rank(&request)
    }

    fn answer(&mut self, Line { query, used }: &Line) -> Result<Value, RankError> {
        let ranked = self.rank(query)?.tools;
        let mut answer = json!({ "tools": ranked.iter().map(|&number| &*self.candidates[number].name).collect::<Value>() });
        for name in used {
            // Of several servers' tools with one name, the best ranked is most likely meant.
            let mut numbers = ranked.iter().copied().chain(0..self.candidates.len());
            match numbers.find(|&number| self.candidates[number].name == *name) {
                Some(number) => {
                    self.candidates[number].learn(query);
                    self.toolset = None;
                }
                None => {
                    answer["note"] =
                        format!("{name:.100} is not in the tool list, so it has learned nothing.")
                            .into()
                }
            }
        }
        Ok(answer)
    }
}

impl Filter {
    /// Each line of input gets one of output, so that a bad one does not shift the rest.
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let Some(file) = &self.tools else {
            let request = protocol::Request::ForgetExamples(self.workspace.hints()?);
            let count: usize = Client::new(places.clone())?.ask(&request)?;
            return say(format!("The filter has forgotten {count} example(s) of this workspace."));
        };
        let policy = Policy::load(places)?;
        let candidates = read_tools(file)
            .with_context(|| format!("{} is not a usable tool list", file.display()))?;
        let mut ranker = Ranker {
            engine: Engine::start(places, policy.search())?,
            candidates,
            toolset: None,
            limit: self.limit.unwrap_or(policy.filter().limit).get(),
            split: !self.no_split,
        };
        match ranker.rank("")?.method {
            Method::Hybrid { device, provider } => writeln!(
                io::stderr(),
                "Ranking {} tools on the {device}, with the {provider} provider.",
                ranker.candidates.len()
            )?,
            Method::Bm25 { note } => writeln!(io::stderr(), "{note}")?,
        }

        let mut mistakes = 0;
        for (line, number) in io::stdin().lock().split(b'\n').zip(1..) {
            let line = line?;
            let line = encoding_rs::UTF_8.decode(&line).0;
            let answer = match serde_json::from_str::<Line>(&line) {
                _ if line.trim().is_empty() => continue,
                Ok(line) if line.query.trim().is_empty() => json!({ "tools": [] }),
                Ok(line) => ranker.answer(&line)?,
                Err(error) => {
                    mistakes += 1;
                    json!({ "tools": [], "error": format!("Line {number} is not of the form {{\"query\": \"…\"}}: {error}.") })
                }
            };
            writeln!(io::stdout(), "{answer}")?;
        }
        ensure!(
            mistakes == 0,
            "{mistakes} line(s) were not understood; each has an error in its answer"
        );
        Ok(())
    }
}

fn read_tools(file: &Path) -> anyhow::Result<Vec<Candidate>> {
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is larger than 64 MiB");
    let document: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
    let list = [&document, &document["tools"], &document["result"]["tools"]]
        .into_iter()
        .find_map(Value::as_array);
    let list =
        list.context(r#"give [{"name": …, "description": …}, …], alone or under "tools""#)?;

    let mut names = HashSet::new();
    let read = |(tool, number): (&Value, usize)| {
        let tool = Candidate::deserialize(tool).with_context(|| format!("tool {number}"))?;
        ensure!(
            names.insert((
                tool.name.clone(),
                tool.server.as_ref().map(|server| server.name.clone())
            )),
            "two tools are named {}; give each its own name",
            tool.name
        );
        Ok(tool)
    };
    list.iter().zip(1..).map(read).collect()
}
