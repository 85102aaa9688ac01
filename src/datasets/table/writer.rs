//! Writes a table's cells back as CSV.

use csv::{Writer, WriterBuilder};

use super::{Header, ReadOptions, Table, cell::Cell, layout::Layout};
use crate::error::Result;

impl Table {
    /// Returns CSV text that holds the numbers of the columns at `column_indices` and no other cell, title or note.
    ///
    /// It has this table's separator, and each row is on its original line. If there is no header, the other columns
    /// remain as missing values, since columns are then named by position.
    pub fn write_columns(&self, column_indices: &[usize]) -> String {
        let is_selected = Vec::from_iter((0..self.columns.len()).map(|index| column_indices.contains(&index)));
        let is_written = |&index: &usize| is_selected[index] || self.header() == Header::Absent;
        let written_indices = Vec::from_iter((0..self.columns.len()).filter(is_written));
        let separator = self.separator() as u8;
        let mut text = String::new();
        let mut next_line_number = 1;
        let mut write_line = |line_number: usize, line: &str| {
            text.extend(std::iter::repeat_n("\n", line_number - next_line_number).chain([line, "\n"]));
            next_line_number = line_number + 1;
        };
        if let Header::Line(line_number) = self.header() {
            let mut writer = WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            let names = written_indices.iter().map(|&index| &self.columns[index].name);
            writer.write_record(names).expect("writing to a `Vec` cannot fail");
            let bytes = writer.into_inner().expect("writing to a `Vec` cannot fail");
            write_line(line_number, String::from_utf8_lossy(&bytes).trim_end_matches('\n'));
        }
        for (row_index, &line_number) in self.line_numbers.iter().enumerate() {
            let format_cell = |&index: &usize| {
                format_number(if is_selected[index] { self.columns[index].values[row_index] } else { f64::NAN })
            };
            let cells = Vec::from_iter(written_indices.iter().map(format_cell));
            write_line(line_number, &cells.join(char::from(separator).encode_utf8(&mut [0; 4])));
        }
        text
    }
}

/// Returns the line number of each row of the CSV `text` below its header, including empty and skipped rows, with the
/// row's cells at `column_indices` as comma-separated text that is escaped for spreadsheets.
pub fn format_row_labels(text: &str, options: &ReadOptions, column_indices: &[usize]) -> Result<Vec<(usize, String)>> {
    let layout = Layout::from_csv(text, options)?;
    let format_cell = |text: &str| match escape_formulas(text) {
        text if text.contains(['"', ',', ';', '\t', '\r', '\n']) => format!("\"{}\"", text.replace('"', "\"\"")),
        text => text,
    };
    let labels = layout.read_all_rows(text).map(|row| {
        let cells = Vec::from_iter(column_indices.iter().map(|&index| format_cell(row.get_text(index))));
        (row.line_number, cells.join(","))
    });
    Ok(labels.collect())
}

/// Returns a CSV file of `records`, which must have equal lengths.
pub fn encode_csv(records: &mut dyn Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = Writer::from_writer(Vec::new());
    records.for_each(|cells| writer.write_record(cells).expect("all records have the same length"));
    let bytes = writer.into_inner().expect("writing to a `Vec` cannot fail");
    // Excel reads a file without a byte-order mark in a legacy encoding.
    if bytes.is_ascii() { bytes } else { ["\u{feff}".as_bytes(), &bytes].concat() }
}

/// Formats `value` so that it is parsed to the same bits with any separator.
fn format_number(value: f64) -> String {
    let text = value.to_string();
    if matches!(Cell::parse(&text), Cell::AmbiguousNumber(..)) { text + "0" } else { text }
}

/// Prevents CSV injection: a spreadsheet evaluates text that starts like a formula, unless an apostrophe precedes it.
///
/// A spreadsheet whose locale has another separator ignores the quotation marks and splits `text` at that separator, so
/// the text after each possible separator is escaped too.
pub fn escape_formulas(text: &str) -> String {
    if Cell::parse(text).is_number() && !text.contains(['\t', '\n', '\r']) {
        return text.into();
    }
    let escape_part = |part: &str| {
        let content = part.trim_start_matches(|c: char| c == '"' || c.is_whitespace());
        if content.starts_with(['=', '+', '-', '@']) { format!("'{part}") } else { part.into() }
    };
    text.split_inclusive([';', '\t', '\n', '\r']).map(escape_part).collect()
}
