//! Splits CSV text into rows.

use csv::{ReaderBuilder, StringRecord};

use super::{
    Separator,
    cell::{Cell, trim_cell},
};

/// A CSV record.
pub struct Row {
    /// The line of the file on which the record starts, counted from 1.
    pub line_number: usize,
    /// Greater than `line_number` if a cell contains a line break.
    pub last_line_number: usize,
    pub(super) record: StringRecord,
}

impl Row {
    /// Returns the trimmed text at `column_index`, or `""` past the end of the row.
    pub fn get_text(&self, column_index: usize) -> &str {
        self.record.get(column_index).map_or("", trim_cell)
    }

    pub(super) fn parse_cell(&self, column_index: usize) -> Cell {
        Cell::parse(self.get_text(column_index))
    }

    /// Returns the number of cells, without trailing empty ones.
    pub(super) fn count_columns(&self) -> usize {
        (0..self.record.len()).rfind(|&index| !self.get_text(index).is_empty()).map_or(0, |last_index| last_index + 1)
    }

    pub(super) fn count_non_empty_cells(&self) -> usize {
        self.record.iter().filter(|text| !trim_cell(text).is_empty()).count()
    }

    pub(super) fn count_text_cells(&self, column_indices: &[usize]) -> usize {
        column_indices.iter().filter(|&&index| self.parse_cell(index) == Cell::Text).count()
    }

    pub(super) fn has_number(&self) -> bool {
        self.iter_numbers().next().is_some()
    }

    pub(super) fn iter_numbers(&self) -> impl Iterator<Item = f64> {
        self.record.iter().filter_map(|text| Cell::parse(text).to_number())
    }
}

/// Iterates over the rows of `text` that have a cell that is not empty. Rows may differ in length.
pub fn read_rows(text: &str, separator: Separator) -> impl Iterator<Item = Row> {
    read_records(text, separator).filter(|row| row.count_columns() > 0)
}

/// As [`read_rows`], but skips only lines of length zero.
pub fn read_records(text: &str, separator: Separator) -> impl Iterator<Item = Row> {
    let bytes = text.strip_prefix('\u{feff}').unwrap_or(text).as_bytes();
    let mut reader =
        ReaderBuilder::new().delimiter(separator as u8).has_headers(false).flexible(true).from_reader(bytes);
    let mut record = StringRecord::new();
    // Lines are counted here because the reader's count ignores a lone carriage return and lags after empty lines.
    let is_line_break =
        |&index: &usize| bytes[index] == b'\n' || bytes[index] == b'\r' && bytes.get(index + 1) != Some(&b'\n');
    let is_content = |&index: &usize| !matches!(bytes[index], b'\n' | b'\r');
    let mut last_line_number = 1;
    let mut previous_end = 0;
    std::iter::from_fn(move || {
        reader.read_record(&mut record).expect("a flexible reader of UTF-8 in memory cannot fail").then(|| {
            let mut consumed = previous_end..reader.position().byte() as usize;
            let start = consumed.clone().find(is_content).unwrap_or(previous_end);
            let end = consumed.rfind(is_content).map_or(start, |index| index + 1);
            let line_number = last_line_number + (previous_end..start).filter(is_line_break).count();
            last_line_number = line_number + (start..end).filter(is_line_break).count();
            previous_end = end;
            let record = match separator {
                Separator::Space => record.iter().filter(|text| !text.is_empty()).collect(),
                _ => record.clone(),
            };
            Row { line_number, last_line_number, record }
        })
    })
}
