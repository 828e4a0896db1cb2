//! XLSX and CSV, as a line for each row with ` | ` between the cells.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, Reader, SheetType, Xlsx};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

/// How many rows decide which separator a file has.
const SAMPLE: usize = 100;
/// A wider gap between cells is not spelled out.
const MAX_GAP: u32 = 50;

pub(super) fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut cells: Vec<String> = cells
        .into_iter()
        .map(|cell| cell.as_ref().split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells.join(" | ")
}

pub(super) fn of_xlsx(bytes: Vec<u8>) -> Result<Extracted> {
    let mut book = Xlsx::new(Cursor::new(bytes))?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut sections = Vec::new();
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        // Cell by cell: one stray cell far down would make a whole range enormous.
        let (mut reader, mut rows) =
            (book.worksheet_cells_reader(&name)?, BTreeMap::<u32, Vec<(u32, String)>>::new());
        while let Some(cell) = reader.next_cell()? {
            let ((number, column), text) =
                (cell.get_position(), shown(cell.get_value().clone().into()));
            if !text.trim().is_empty() {
                rows.entry(number).or_default().push((column, text));
            }
        }
        let first = rows.values().flatten().map(|(column, _)| *column).min().unwrap_or(0);
        let spread = |cells: &Vec<(u32, String)>| {
            let mut next = first;
            row(cells.iter().flat_map(|(column, text)| {
                let gap =
                    column.saturating_sub(std::mem::replace(&mut next, column + 1)).min(MAX_GAP);
                std::iter::repeat_n("", gap as usize).chain([text.as_str()])
            }))
        };
        if !rows.is_empty() {
            sections.push(Section {
                label: Some(format!("sheet {name}")),
                text: rows.values().map(spread).collect::<Vec<_>>().join("\n"),
            });
        }
    }
    Ok(Extracted { sections, warning: None })
}

fn shown(cell: Data) -> String {
    match cell {
        // Spreadsheets show 15 digits, and so 0.3 for 0.1 + 0.2.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!(
                "{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds.abs() / 60 % 60,
                seconds.abs() % 60
            )
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        other => other.to_string(),
    }
}

/// Values stay as they are written. A file that is no table under any separator stays as it is.
pub(super) fn of_csv(text: String) -> String {
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_once('\n'))
        .filter(|(separator, _)| separator.len() == 1);
    let Some((separator, body)) = declared
        .map(|(separator, body)| (separator.as_bytes()[0], body))
        .or_else(|| Some((separator_of(&text)?, &text)))
    else {
        return text;
    };
    // A quote that is never closed would make one cell of all the rest, this line end included.
    let (mut lines, mut is_unclosed) = (Vec::new(), false);
    for record in records(&format!("{body}\n"), separator) {
        is_unclosed = record.iter().next_back().is_some_and(|cell| cell.ends_with('\n'));
        lines.push(row(&record));
    }
    lines.retain(|line| !line.is_empty());
    if is_unclosed { text } else { lines.join("\n") }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// The one that gives the most rows the same number of cells. A comma comes last: it is also in numbers.
fn separator_of(text: &str) -> Option<u8> {
    let fit = |separator: u8| {
        let rows: Vec<csv::StringRecord> =
            records(text, separator).take(SAMPLE).filter(|record| record.len() > 1).collect();
        let is_decimal = |record: &csv::StringRecord| {
            separator == b','
                && record.len() == 2
                && record.iter().all(|cell| cell.parse::<i64>().is_ok())
        };
        let alike = rows
            .iter()
            .map(|row| rows.iter().filter(|other| other.len() == row.len()).count())
            .max()?;
        let is_most =
            alike * 3 >= text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE).count();
        (is_most && !rows.iter().all(is_decimal)).then_some((alike, separator))
    };
    b",|;\t"
        .iter()
        .filter_map(|separator| fit(*separator))
        .max_by_key(|(alike, _)| *alike)
        .map(|(_, separator)| separator)
}
