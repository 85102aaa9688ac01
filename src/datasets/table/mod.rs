//! A tolerant CSV reader, and the selection of two views from its columns. `docs/data.md` gives the rules.

mod cell;
mod column;
mod column_kind;
mod column_pattern;
mod header;
mod layout;
mod missing_codes;
mod options;
pub mod released_reader;
mod row;
mod row_filter;
pub mod row_order;
mod selection;
mod summary;
mod text_column;
mod trials;
mod writer;

use cell::DecimalMark;
use column::ColumnBuilder;
pub use column::{CellExcerpt, Column};
pub use column_kind::{ColumnKind, contains_word};
use layout::Layout;
pub use options::{Header, ReadOptions, Separator};
pub use row::Row;
use row_filter::RowFilter;
pub use row_filter::SkipReason;
pub use selection::{ColumnSelection, SelectionRequest, select_column_pair, select_columns};
pub use text_column::TextColumn;
pub use trials::Trials;
pub use writer::{encode_csv, escape_formulas, format_row_labels};

use crate::error::{Error, Result};

/// The limit on rows below the header.
pub const MAX_ROW_COUNT: usize = 1_000_000;
/// The limit on columns.
pub const MAX_COLUMN_COUNT: usize = 5000;
/// The limit on rows times columns.
pub const MAX_CELL_COUNT: usize = 10_000_000;
/// The limit on the length of [`Table::skipped_lines`].
const MAX_LISTED_LINE_COUNT: usize = 200;

/// Named columns of numbers.
pub struct Table {
    /// In the order of the file.
    pub columns: Vec<Column>,
    /// The number of data rows.
    pub row_count: usize,
    /// The line on which each data row starts, counted from 1.
    pub line_numbers: Vec<usize>,
    /// The number of non-empty rows that are neither the header nor data.
    pub skipped_line_count: usize,
    /// The line number of each of the first 200 of those, and why it is not data.
    pub skipped_lines: Vec<(usize, SkipReason)>,
    layout: Layout,
}

impl Table {
    /// Parses CSV `text`, detecting its separator, header, decimal mark and missing-value codes.
    ///
    /// ```
    /// use coherence_playground::datasets::table::Table;
    ///
    /// let table = Table::from_csv("Trial 4\n\nmass;speed\n1,5;1.234,5\n0,25;7\nTotal;1.241,5\n").unwrap();
    /// assert_eq!(table.columns[0].values, [1.5, 0.25]);
    /// assert_eq!(table.columns[1].values, [1234.5, 7.0]);
    /// assert_eq!(table.skipped_line_count, 2);
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] if a limit is exceeded, and [`Error::InvalidInput`] if `text` is malformed or ambiguous.
    pub fn from_csv(text: &str) -> Result<Self> {
        Self::from_csv_with_options(text, &ReadOptions::default())
    }

    /// As [`Self::from_csv`], but detects only what `options` leave open.
    pub fn from_csv_with_options(text: &str, options: &ReadOptions) -> Result<Self> {
        let layout = Layout::from_csv(text, options)?;
        check_row_count(text, &layout)?;
        let mut builders = Vec::from_iter(layout.column_names.iter().map(|_| ColumnBuilder::default()));
        let mut line_numbers = Vec::new();
        let header_line_number = layout.header.as_ref().map_or(0, |row| row.line_number);
        let titles = row::read_rows(text, layout.separator).take_while(|row| row.line_number < header_line_number);
        let mut skipped_lines = Vec::from_iter(titles.map(|row| (row.line_number, SkipReason::AboveHeader)));
        let mut filter = RowFilter::new(text, &layout, &options.skipped_lines);
        for row in layout.read_body_rows(text) {
            let skip_reason = filter.classify_row(&row);
            let is_spaced_note = skip_reason.is_some() && layout.separator == Separator::Space;
            if skip_reason != Some(SkipReason::Requested) && !is_spaced_note {
                layout.validate_row(&row)?;
            }
            if let Some(reason) = skip_reason {
                skipped_lines.push((row.line_number, reason));
            } else {
                builders.iter_mut().enumerate().for_each(|(index, builder)| builder.push_cell(&row, index));
                line_numbers.push(row.line_number);
            }
        }
        let skipped_line_count = skipped_lines.len();
        skipped_lines.truncate(MAX_LISTED_LINE_COUNT);

        let table_marks = [DecimalMark::Point, DecimalMark::Comma]
            .map(|mark| builders.iter().any(|builder| builder.observed_marks[mark as usize] && !builder.is_text()));
        let default_mark =
            if layout.separator == Separator::Semicolon { DecimalMark::Comma } else { DecimalMark::Point };
        let columns = builders
            .into_iter()
            .zip(&layout.column_names)
            .map(|(builder, name)| {
                builder.build_column(name.clone(), table_marks, default_mark, options.missing_codes.as_deref())
            })
            .collect::<Result<_>>()?;
        Ok(Self { columns, row_count: line_numbers.len(), line_numbers, skipped_line_count, skipped_lines, layout })
    }

    /// The separator that was given or detected.
    pub fn separator(&self) -> Separator {
        self.layout.separator
    }

    /// The position of the header that was given or detected.
    pub fn header(&self) -> Header {
        self.layout.header.as_ref().map_or(Header::Absent, |row| Header::Line(row.line_number))
    }

    /// Iterates over every row below the header as a spreadsheet would show it, including empty rows and rows that are
    /// not data. `text` must be the text from which the table was parsed.
    pub fn read_all_rows(&self, text: &str) -> impl Iterator<Item = Row> {
        self.layout.read_all_rows(text)
    }

    /// Returns the index of the column called exactly `name`, or else the indices of all case-insensitive matches.
    pub fn find_columns(&self, name: &str) -> Vec<usize> {
        column_pattern::find_columns(&self.columns, name)
    }
}

/// Enforces the row and cell limits before any value is parsed or stored.
fn check_row_count(text: &str, layout: &Layout) -> Result<()> {
    let max_row_count = MAX_ROW_COUNT.min(MAX_CELL_COUNT / layout.column_names.len());
    let count_bytes = |target: u8| text.bytes().filter(|&byte| byte == target).count();
    let max_line_count = count_bytes(b'\n') + count_bytes(b'\r');
    if max_line_count <= max_row_count || layout.read_body_rows(text).nth(max_row_count).is_none() {
        Ok(())
    } else if max_row_count == MAX_ROW_COUNT {
        Err(build_limit_error(MAX_ROW_COUNT, "rows"))
    } else {
        Err(build_limit_error(MAX_CELL_COUNT, "cells"))
    }
}

fn build_limit_error(limit: usize, unit: &str) -> Error {
    Error::TooLarge(format!("the table is over the limit of {} {unit}", format_thousands(limit)))
}

/// Formats `count` with commas as thousands separators.
pub fn format_thousands(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", format_thousands(count / 1000), count % 1000) }
}
