//! `filter`: the tool ranker, over any MCP tool list and with no daemon.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_policy::{Places, Policy};
use toolbay_search::{Candidate, Engine, Method, Request, Toolset};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Filter {
    /// A JSON list of MCP tools, or the result of tools/list
    #[arg(long, value_name = "FILE")]
    tools: PathBuf,
    /// How many tools for each query [default: 10]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Rank each query as a whole, not step by step
    #[arg(long)]
    no_split: bool,
    /// The output is JSON in any case
    #[arg(long, hide = true)]
    json: bool,
}

#[derive(Deserialize)]
struct Line {
    #[serde(alias = "message")]
    query: String,
}

impl Filter {
    /// Each line of input gets one of output, so that a bad one does not shift the rest.
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let policy = Policy::load(places)?;
        let candidates = read_tools(&self.tools)
            .with_context(|| format!("{} is not a usable tool list", self.tools.display()))?;
        let names: Vec<String> = candidates.iter().map(|tool| tool.name.clone()).collect();
        let toolset = Toolset::new(Engine::start(places, policy.search())?, candidates);
        let limit = self.limit.unwrap_or(policy.filter().limit).get();
        let rank = |message: &str| {
            toolset
                .rank(&Request { message, limit, split: !self.no_split, patience: Duration::MAX })
                .map_err(|why| anyhow!(why))
        };
        match rank("")?.method {
            Method::Hybrid { device, provider } => writeln!(
                io::stderr(),
                "Ranking {} tools on the {device}, with the {provider} provider.",
                names.len()
            )?,
            Method::Bm25 { note } => writeln!(io::stderr(), "{note}")?,
        }

        let mut mistakes = 0;
        for (line, number) in io::stdin().lock().split(b'\n').zip(1..) {
            let line = line?;
            let line = encoding_rs::UTF_8.decode(&line).0;
            let answer = match serde_json::from_str::<Line>(&line) {
                _ if line.trim().is_empty() => continue,
                Ok(Line { query }) if query.trim().is_empty() => json!({ "tools": [] }),
                Ok(Line { query }) => {
                    json!({ "tools": rank(&query)?.tools.iter().map(|&number| &names[number]).collect::<Vec<_>>() })
                }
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
            names.insert(tool.name.clone()),
            "two tools are named {}; give each its own name",
            tool.name
        );
        Ok(tool)
    };
    list.iter().zip(1..).map(read).collect()
}
