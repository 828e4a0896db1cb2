//! CSV with any usual separator, as a line for each row.

use super::outcome::row;

/// How many rows decide which separator a file has.
const SAMPLE: usize = 100;

/// Values stay as they are written. A file that is no table under any separator stays as it is.
pub(super) fn to_rows(text: String) -> String {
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
