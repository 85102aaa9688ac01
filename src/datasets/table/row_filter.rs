//! Decides which rows below the header are data.

use std::ops::RangeInclusive;

use super::{Separator, layout::Layout, row::Row};

/// First cells of a row that may summarise the rows above it.
const SUMMARY_LABELS: [&str; 7] = ["total", "totals", "grand total", "sum", "subtotal", "mean", "average"];
/// The relative error that rounded cells may cause in a total.
const SUM_TOLERANCE: f64 = 1e-3;

/// Why a non-empty row is not data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SkipReason {
    /// A title or a note.
    AboveHeader,
    /// Units, a note, or a repetition of the header.
    NoNumbers,
    /// A total or a mean of the rows above it.
    Summary,
    /// The separator is the space, so it is unknown which cells the row lacks.
    TooFewCells,
    /// It is in [`super::ReadOptions::skipped_lines`].
    Requested,
}

/// Classifies the rows below the header, which must be passed in order.
pub struct RowFilter<'a> {
    layout: &'a Layout,
    /// The requested ranges that the rows have not passed yet.
    skipped_lines: &'a [RangeInclusive<usize>],
    /// The first and the last line that has numbers and no summary label.
    data_lines: Option<RangeInclusive<usize>>,
    /// The number of rows with each of [`SUMMARY_LABELS`].
    label_counts: [usize; SUMMARY_LABELS.len()],
    /// For each numeric column, the sum of all data rows so far, and of those since the last summary.
    sums: [Vec<f64>; 2],
}

impl<'a> RowFilter<'a> {
    /// Scans `text` for the extent of its data.
    pub fn new(text: &str, layout: &'a Layout, skipped_lines: &'a [RangeInclusive<usize>]) -> Self {
        let mut data_lines: Option<RangeInclusive<usize>> = None;
        let mut label_counts = [0; _];
        for row in layout.read_body_rows(text) {
            if let Some(label_index) = find_summary_label(&row) {
                label_counts[label_index] += 1;
            } else if row.has_number() {
                data_lines = Some(data_lines.map_or(row.line_number, |lines| *lines.start())..=row.line_number);
            }
        }
        let sums = [(); 2].map(|()| vec![0.0; layout.numeric_columns.len()]);
        Self { layout, skipped_lines, data_lines, label_counts, sums }
    }

    /// Returns `None` if `row` is data. That includes a record between data rows whose measurements are all text.
    pub fn classify_row(&mut self, row: &Row) -> Option<SkipReason> {
        while self.skipped_lines.first().is_some_and(|lines| *lines.end() < row.line_number) {
            self.skipped_lines = &self.skipped_lines[1..];
        }
        let layout = self.layout;
        let is_within_data = self.data_lines.as_ref().is_some_and(|lines| lines.contains(&row.line_number));
        let repeats_header = || layout.header.as_ref().is_some_and(|header| header.record == row.record);
        if self.skipped_lines.first().is_some_and(|lines| lines.contains(&row.line_number)) {
            Some(SkipReason::Requested)
        } else if is_text_row(row, layout) && (!is_within_data || is_note(row) || repeats_header()) {
            Some(SkipReason::NoNumbers)
        } else if self.is_summary(row) {
            self.sums[1].fill(0.0);
            Some(SkipReason::Summary)
        } else if layout.separator == Separator::Space && row.count_columns() < layout.column_names.len() {
            Some(SkipReason::TooFewCells)
        } else {
            self.add_to_sums(row);
            None
        }
    }

    /// A label such as `Average` may also be a category, so it marks a summary only on a row that holds the sums of the
    /// rows above, or that is the only one with its label and is below all data.
    fn is_summary(&self, row: &Row) -> bool {
        let Some(label_index) = find_summary_label(row) else { return false };
        let is_below_data = self.data_lines.as_ref().is_some_and(|lines| row.line_number > *lines.end());
        let matches_sums = |sums: &Vec<f64>| {
            let cells = self.layout.numeric_columns.iter().map(|&index| row.parse_cell(index).to_number());
            let mut pairs = cells.zip(sums).filter_map(|(value, sum)| Some((value?, sum)));
            pairs.clone().any(|(value, _)| value != 0.0)
                && pairs.all(|(value, sum)| (value - sum).abs() <= SUM_TOLERANCE * sum.abs())
        };
        let is_sum_label = !["mean", "average"].contains(&SUMMARY_LABELS[label_index]);
        is_below_data && self.label_counts[label_index] == 1 || is_sum_label && self.sums.iter().any(matches_sums)
    }

    fn add_to_sums(&mut self, row: &Row) {
        if self.label_counts.iter().all(|&count| count == 0) {
            return;
        }
        for (sum_index, &column_index) in self.layout.numeric_columns.iter().enumerate() {
            let value = row.parse_cell(column_index).to_number().unwrap_or(0.0);
            self.sums.iter_mut().for_each(|sums| sums[sum_index] += value);
        }
    }
}

/// Returns the index in [`SUMMARY_LABELS`] of the first cell of `row`.
pub fn find_summary_label(row: &Row) -> Option<usize> {
    let label = row.get_text(0).trim_end_matches(':');
    SUMMARY_LABELS.iter().position(|summary_label| summary_label.eq_ignore_ascii_case(label))
}

/// Returns true if `row` has no number, and is a note or has text in a numeric column.
pub fn is_text_row(row: &Row, layout: &Layout) -> bool {
    !row.has_number() && (row.count_text_cells(&layout.numeric_columns) > 0 || is_note(row))
}

fn is_note(row: &Row) -> bool {
    row.count_columns() == 1 && row.get_text(0).contains(' ')
}
