//! Printing for people and for programs.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use serde_json::Value;
pub use toolbay_manage::plain;

/// The option of every command that prints data.
#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Format {
    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints the data as JSON, or else the text for people.
    pub fn print(
        &self,
        data: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> anyhow::Result<()> {
        let text = if self.json { serde_json::to_string_pretty(data)? } else { printable(&text()) };
        Ok(writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))?)
    }
}

/// File contents, plugins and clients supply much of the text, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// Rows in aligned columns.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> =
        rows.into_iter().map(|row| row.map(|cell| cell.replace('\n', " "))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        cells.trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// An object's members, one to a line.
pub fn fields(object: &Value) -> String {
    let members = object.as_object().into_iter().flatten();
    table(
        members
            .map(|(name, value)| [name.clone(), plain(value)])
            .filter(|[_, value]| !value.is_empty()),
    )
}

/// Prints a line for people.
pub fn say(text: impl AsRef<str>) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(text.as_ref()))?)
}

/// Asks on stderr, and reads the answer from stdin. If the user does not answer, that counts as no.
pub fn confirm(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{} [y/N] ", printable(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() {
        writeln!(io::stderr())?;
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Says that a compiler is about to be installed, which takes a while.
pub fn announce_install(packages: &[&str], folder: &std::path::Path) {
    eprintln!("Installing {} in {}", packages.join(", "), folder.display());
}
