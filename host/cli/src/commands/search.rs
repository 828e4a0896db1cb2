//! `search` and `index`.

use std::time::{Duration, Instant};

use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value, json};
use toolbay_search::Status;
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use super::Workspace;
use crate::output::{Format, plain};

#[derive(clap::Args)]
pub struct Search {
    /// A question, a description or a name; put -- before one that starts with a dash
    #[arg(required = true)]
    query: Vec<String>,
    /// An app or a folder to keep to
    #[arg(long)]
    app: Option<String>,
    /// How many results, up to 50 [default: 10]
    #[arg(long, short = 'k', visible_alias = "limit", value_name = "N")]
    top_k: Option<u32>,
    /// Leave out results that score less, from 0 to 1
    #[arg(long, value_name = "SCORE")]
    min_score: Option<f64>,
    /// Match words and meaning, or only one of them
    #[arg(long, default_value = "hybrid", value_parser = ["hybrid", "bm25", "semantic"])]
    mode: String,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Index {
    /// Wait until the files and the history are indexed and the vectors are made, on battery too
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

impl Search {
    pub fn run(self, client: &Client) -> anyhow::Result<()> {
        let Self { query, app, top_k, min_score, mode, workspace, format } = self;
        let arguments = json!({ "query": query.join(" "), "app": app, "top_k": top_k, "min_score": min_score, "mode": mode });
        let arguments: Map<String, Value> = serde_json::from_value(arguments)?;
        let result = workspace.query(client, "workspace_search_semantic", arguments)?;
        let status: Status = serde_json::from_value(result["index"].clone())?;
        format.print(&result, || {
            let hits: String =
                result["items"].as_array().into_iter().flatten().map(describe_hit).collect();
            let hits = if hits.is_empty() { "Nothing was found.\n".into() } else { hits };
            format!("{hits}{}\n{}", describe_status(&status), plain(&result["toolbay_notice"]))
        })
    }
}

impl Index {
    pub fn run(self, client: &Client) -> anyhow::Result<()> {
        let request = Request::Index { hints: self.workspace.hints()?, awaited: self.wait };
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}")?);
        // The fewest chunks that were left, when that was, and how many files had been read by then.
        let mut best = (usize::MAX, Instant::now(), 0);
        loop {
            let status: Status = client.ask(&request)?;
            if status.failed {
                bail!(status.notes.join("\n"));
            }
            let (step, done, pending) = match status.busy {
                true => ("Indexing files", status.files, status.files_pending),
                false if status.embeddings_pending == 0 => ("Reading commits", 0, 0),
                false => ("Embedding chunks", status.embedded, status.embeddings_pending),
            };
            if status.busy || pending < best.0 {
                best = (
                    if status.busy { usize::MAX } else { pending },
                    Instant::now(),
                    status.files_read,
                );
            }
            // A file that never stops changing never has all its vectors.
            let is_outrun =
                best.1.elapsed() > Duration::from_secs(5) && status.files_read > best.2 + 3;
            let is_embedded = pending == 0 || is_outrun && pending < 50;
            if !self.wait || !status.busy && !status.commits_pending && is_embedded {
                bar.finish_and_clear();
                return self.format.print(&status, || describe_status(&status));
            }
            bar.set_message(step);
            bar.set_length((done + pending) as u64);
            bar.set_position(done as u64);
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}

fn describe_hit(hit: &Value) -> String {
    let [path, start, end, score, reason, preview] =
        ["path", "start_line", "end_line", "score", "reason", "preview"]
            .map(|key| plain(&hit[key]));
    let preview: String =
        preview.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    let symbol = hit["symbol"].as_str().map(|name| format!("  in {name}")).unwrap_or_default();
    format!("{path}:{start}-{end}  {score} ({reason}){symbol}\n{preview}\n")
}

fn describe_status(status: &Status) -> String {
    let Status { files, chunks, embedded, embeddings_pending, notes, .. } = status;
    let pending = if *embeddings_pending > 0 {
        format!(", {embeddings_pending} to go")
    } else {
        String::new()
    };
    let summary = format!("Indexed: {files} files, {chunks} chunks, {embedded} embedded{pending}.");
    [&[summary], &notes[..]].concat().join("\n")
}
