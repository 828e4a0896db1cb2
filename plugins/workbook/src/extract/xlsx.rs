//! XLSX, sheet by sheet, with each cell as the reader sees it.

use std::io::Cursor;

use office_oxide::xlsx::date::{DateTimeValue, is_date_cell};
use office_oxide::xlsx::{Cell, CellValue, XlsxDocument};
use ssfmt::{DateSystem, FormatOptions};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};

use super::outcome::{damaged, extracted, naming, row, tidy};

/// A wider gap between cells is not spelled out.
const MAX_GAP: usize = 50;

/// The text of each cell, with its column.
type Row = Vec<(usize, String)>;

pub(super) fn extract(bytes: &[u8]) -> Result<Extracted> {
    let mut book = XlsxDocument::from_reader(Cursor::new(bytes)).map_err(damaged)?;
    book.ensure_styles();
    let mut failed = Vec::from_iter(book.unreadable_sheets.iter().map(|(name, _)| name.clone()));
    let mut sections = Vec::new();
    for sheet in std::mem::take(&mut book.worksheets) {
        failed.extend(sheet.damage.map(|_| sheet.name.clone()));
        let cell = |cell: &Cell| (cell.reference.col as usize, shown(&book, cell));
        let rows = sheet.rows.into_iter().map(|row| row.cells.iter().map(cell).collect());
        let comments = sheet.comments.iter().map(|comment| comment.text.as_str());
        sections.push(section(&sheet.name, rows, comments));
    }
    let parts = Vec::from_iter(book.unreadable_parts.iter().map(|(name, _)| name));
    let warning = naming("sheet(s) are damaged", &failed);
    extracted(sections, warning.or_else(|| naming("part(s) are damaged", &parts)))
}

fn section<'a>(
    name: &str,
    rows: impl Iterator<Item = Row>,
    comments: impl Iterator<Item = &'a str>,
) -> Section {
    let filled = |mut cells: Row| {
        cells.retain(|(_, text)| !text.trim().is_empty());
        (!cells.is_empty()).then_some(cells)
    };
    let rows: Vec<Row> = rows.filter_map(filled).collect();
    let first = rows.iter().flatten().map(|(column, _)| *column).min().unwrap_or(0);
    let spread = |cells: Row| {
        let mut next = first;
        row(cells.iter().flat_map(|(column, text)| {
            let gap = column.saturating_sub(std::mem::replace(&mut next, column + 1));
            std::iter::repeat_n("", gap.min(MAX_GAP)).chain([text.as_str()])
        }))
    };
    let lines = Vec::from_iter(rows.into_iter().map(spread).chain(comments.map(tidy)));
    Section { label: Some(format!("sheet {name}")), text: lines.join("\n") }
}

/// A date is also spelled as in `2026-03-02`, since `02/03/26` means another day elsewhere.
fn shown(book: &XlsxDocument, cell: &Cell) -> String {
    let CellValue::Number(number) = cell.value else {
        return unescaped(&book.format_cell_value(cell));
    };
    let styled = book.styles.as_ref().zip(cell.style_index);
    let is_1904 = book.workbook.date1904;
    let formatted = |code: &str| {
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        ssfmt::format(number, code, &FormatOptions { date_system, ..Default::default() }).ok()
    };
    let code = styled.and_then(|(styles, index)| styles.number_format_for(index));
    let is_general = code.is_some_and(|code| matches!(&*code.to_lowercase(), "general" | "@"));
    // Brackets hold a colour, a region or elapsed time.
    let names_a_day = |code: &str| {
        code.split(['[', ']']).step_by(2).any(|part| part.contains(['d', 'y', 'D', 'Y']))
    };
    let is_day =
        is_date_cell(cell.style_index, book.styles.as_ref()) && code.is_none_or(names_a_day);
    let Some(day) = is_day.then(|| DateTimeValue::from_serial(number, is_1904)).flatten() else {
        if styled.is_none() || is_general || number.abs() >= 1e15 {
            // Spreadsheets show 15 digits, and so 0.3 for 0.1 + 0.2.
            return format!("{number:.14e}").parse().unwrap_or(number).to_string();
        }
        return code.and_then(formatted).unwrap_or_else(|| book.format_cell_value(cell));
    };
    let standard = day.to_iso_string().replace('T', " ");
    // A built-in date format depends on the reader's region.
    let own = styled.and_then(|(styles, index)| styles.number_format_override_for(index));
    match own.and_then(formatted) {
        Some(seen) if standard.get(..10).is_some_and(|date| seen.contains(date)) => seen,
        Some(seen) => format!("{seen} ({standard})"),
        None => standard,
    }
}

/// Excel writes a carriage return as `_x000D_`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split("_x");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        let escape = piece.split_once('_').filter(|(digits, _)| digits.len() == 4);
        let decode = |digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
        match escape.and_then(|(digits, rest)| Some((decode(digits)?, rest))) {
            Some((letter, rest)) => done + letter.encode_utf8(&mut [0; 4]) + rest,
            None => done + "_x" + piece,
        }
    })
}
