//! Finds the header among the first rows of a file.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    Header, MAX_COLUMN_COUNT, Separator, build_limit_error,
    cell::Cell,
    row::{Row, read_rows},
};
use crate::error::{Error, Result};

/// The number of leading rows from which the separator and the header are detected.
pub const SAMPLE_ROW_COUNT: usize = 200;
/// A row of numbers is compared with the rows below it only if there are this many.
const MIN_COMPARED_ROW_COUNT: usize = 10;

/// The first non-empty rows of a file.
pub struct LeadingRows {
    pub rows: Vec<Row>,
    /// The number of cells in a data row.
    pub column_count: usize,
    /// The indices of the columns that hold more numbers than text.
    pub numeric_columns: Vec<usize>,
    separator: Separator,
    /// True if the first column could hold the row names that R writes without a header cell.
    has_row_labels: bool,
}

impl LeadingRows {
    /// Fails if there are no rows, or if `header` is to be detected and there are no numbers.
    pub fn read(text: &str, separator: Separator, header: Option<Header>) -> Result<Self> {
        let first_line_number = if let Some(Header::Line(line_number)) = header { line_number } else { 0 };
        let rows = read_rows(text, separator).skip_while(|row| row.line_number < first_line_number);
        let rows = Vec::from_iter(rows.take(SAMPLE_ROW_COUNT));
        if rows.is_empty() && first_line_number == 0 {
            return Err(Error::InvalidInput("the table is empty".into()));
        }
        let mut data_rows = Vec::from_iter(rows.iter().filter(|row| row.has_number()));
        if data_rows.is_empty() && header.is_some() {
            data_rows.extend(&rows);
        }
        // The first half may still include titles and notes.
        let data_rows = &data_rows[data_rows.len() / 2..];
        let column_count = data_rows.iter().map(|row| row.count_columns()).max().unwrap_or(0);
        if column_count > MAX_COLUMN_COUNT {
            return Err(build_limit_error(MAX_COLUMN_COUNT, "columns"));
        }
        let numeric_columns = Vec::from_iter((0..column_count).filter(|&index| is_numeric_column(data_rows, index)));
        if numeric_columns.is_empty() && header.is_none() {
            return Err(Error::InvalidInput(
                "the table has no rows of numbers. Its cells must be separated by commas, semicolons, tabs or spaces"
                    .into(),
            ));
        }
        let has_row_labels = has_row_labels(data_rows, column_count);
        Ok(Self { rows, column_count, numeric_columns, separator, has_row_labels })
    }

    /// Returns the index of the header in `rows`. Fails if there is text above the data that cannot be its header.
    pub fn detect_header(&self) -> Result<Option<usize>> {
        let first_data_index = self.find_first_data_index();
        let preamble = &self.rows[..first_data_index];
        let is_text = |row: &Row| row.count_text_cells(&Vec::from_iter(0..self.column_count)) > 0;
        let text_index = match self.separator {
            // The words of a title are cells too, so only their number identifies the header.
            Separator::Space => preamble.iter().rposition(|row| is_text(row) && self.align_header(row).is_ok()),
            _ => self.find_text_header(),
        };
        let header_index = text_index
            .or(self.find_evenly_spaced_header())
            .or(self.is_unlike_rows_below(first_data_index).then_some(first_data_index))
            .or(preamble.iter().rposition(|row| is_text(row) && self.omits_row_label_cell(row)));
        match preamble.iter().find(|row| !row.has_number()) {
            Some(Row { line_number, .. }) if header_index.is_none() => Err(Error::InvalidInput(format!(
                "the table's rows have {} cells, but line {line_number} does not name that many columns. Add a header \
                 row, and if numbers have decimal commas, separate the cells by semicolons",
                self.column_count
            ))),
            _ => Ok(header_index),
        }
    }

    /// Returns the text of `header` above each column.
    pub fn align_header<'a>(&self, header: &'a Row) -> Result<Vec<&'a str>> {
        let cell_count = header.record.len().min(self.column_count).max(header.count_columns());
        let mut cells = Vec::from_iter((0..cell_count).map(|index| header.get_text(index)));
        if self.separator == Separator::Space && cell_count == self.column_count + 1 && cells[0] == "#" {
            // NumPy writes its header as a comment.
            cells.remove(0);
        } else if self.omits_row_label_cell(header) {
            cells.insert(0, "");
        }
        if self.separator == Separator::Space && cells.len() != self.column_count {
            return Err(Error::InvalidInput(format!(
                "line {} has {cell_count} names for {} columns. Put quotation marks around any name with a space",
                header.line_number, self.column_count
            )));
        }
        Ok(cells)
    }

    /// Returns the index of a header of text. Titles, notes and units can surround it, but they fill fewer cells.
    pub fn find_text_header(&self) -> Option<usize> {
        let count_text_cells = |row: &Row| row.count_text_cells(&self.numeric_columns);
        let is_mostly_text = |row: &Row| 2 * count_text_cells(row) > self.numeric_columns.len();
        let is_candidate = |&index: &usize| {
            let row = &self.rows[index];
            is_mostly_text(row) || count_text_cells(row) > 0 && row.count_non_empty_cells() >= self.column_count
        };
        // Ties go against a title that an empty line follows, and then against a later row, such as units.
        let rank_candidate = |&index: &usize| {
            let row = &self.rows[index];
            let line_gap = self.rows.get(index + 1).map_or(0, |next| next.last_line_number - row.last_line_number);
            (is_mostly_text(row), row.count_non_empty_cells(), Reverse(line_gap))
        };
        (0..self.find_first_data_index()).rev().filter(is_candidate).max_by_key(rank_candidate)
    }

    /// Returns the index of the first row of numbers if it has three or more that rise in equal steps, as years do.
    pub fn find_evenly_spaced_header(&self) -> Option<usize> {
        let index = self.find_first_data_index();
        let numbers = Vec::from_iter(self.rows.get(index)?.iter_numbers());
        let &[first, second, _, ..] = &numbers[..] else { return None };
        let is_even = numbers.array_windows().all(|[previous, next]| next - previous == second - first);
        (second > first && is_even).then_some(index)
    }

    fn find_first_data_index(&self) -> usize {
        let is_complete = |row: &Row| self.numeric_columns.iter().all(|&index| row.parse_cell(index).is_number());
        self.rows.iter().position(is_complete).unwrap_or(self.rows.len())
    }

    fn omits_row_label_cell(&self, header: &Row) -> bool {
        self.has_row_labels && header.record.len() + 1 == self.column_count
    }

    /// Returns true if the numbers in the row at `row_index` differ from each other, and most are either far outside
    /// the range of their column or integers above a column of fractions.
    fn is_unlike_rows_below(&self, row_index: usize) -> bool {
        let Some((row, rows_below)) = self.rows[row_index..].split_first() else { return false };
        let is_atypical = |&&column_index: &&usize| {
            let value = row.parse_cell(column_index).to_number().expect("the row is complete");
            let column = Vec::from_iter(rows_below.iter().filter_map(|row| row.parse_cell(column_index).to_number()));
            let (min, max) = column.iter().fold((f64::MAX, f64::MIN), |(min, max), &x| (min.min(x), max.max(x)));
            let integer_count = column.iter().filter(|value| value.fract() == 0.0).count();
            column.len() >= MIN_COMPARED_ROW_COUNT
                && (value < min - (max - min)
                    || value > max + (max - min)
                    || value.fract() == 0.0 && 20 * integer_count < column.len())
        };
        let first_number = row.iter_numbers().next();
        row.iter_numbers().any(|number| Some(number) != first_number)
            && 2 * self.numeric_columns.iter().filter(is_atypical).count() > self.numeric_columns.len()
    }
}

fn is_numeric_column(rows: &[&Row], column_index: usize) -> bool {
    let iter_cells = || rows.iter().map(|row| row.parse_cell(column_index));
    iter_cells().filter(|cell| cell.is_number()).count() > iter_cells().filter(|&cell| cell == Cell::Text).count()
}

/// Returns true if all `rows` have `column_count` cells, of which the first is unique and is not part of a number with
/// a decimal comma.
fn has_row_labels(rows: &[&Row], column_count: usize) -> bool {
    let has_decimal_point = rows.iter().any(|row| row.iter_numbers().any(|number| number.fract() != 0.0));
    let numbers = Vec::from_iter(rows.iter().filter_map(|row| row.parse_cell(0).to_number()));
    let is_consecutive = numbers.array_windows().all(|[previous, next]| next - previous == 1.0);
    rows.iter().all(|row| row.record.len() == column_count)
        && BTreeSet::from_iter(rows.iter().map(|row| row.get_text(0))).len() == rows.len()
        && numbers.iter().all(|number| number.fract() == 0.0)
        && (has_decimal_point || is_consecutive)
}
