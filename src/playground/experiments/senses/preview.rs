//! Describes what is read from a user's table and what is left out, also if no run can be created from it.

use serde::Serialize;

use super::{params::SensesParams, source::select_table_columns};
use crate::{
    datasets::table::{Header, Table},
    error::Result,
    math::sorting::IndirectSort,
    playground::params::{Choice, Settings},
};

const FIRST_LINE_COUNT: usize = 10;
const MAX_LEFT_OUT_COUNT: usize = 200;
/// In characters.
const MAX_LINE_LENGTH: usize = 200;

/// How a table is read with some settings.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TablePreview {
    /// The first 10 lines of the file, truncated.
    pub first_lines: Vec<String>,
    /// Why no run can be created. If the file could not be parsed, the fields below are empty.
    pub error: Option<String>,
    /// A few sentences on the size of the table and on what was left out. Empty if there is an `error`.
    pub summary: String,
    /// The separator in use, as the parameter `separator` names it.
    pub separator: Option<&'static str>,
    /// The header's line number, counted from 1, if there is a header.
    pub header_line: Option<usize>,
    /// The number of data rows, including those with missing values.
    pub row_count: usize,
    pub columns: Vec<PreviewColumn>,
    /// The number of non-empty lines that are not data, or have a missing value in a selected column.
    pub left_out_count: usize,
    /// At most 200 of those of each of the two kinds, in the order of the file.
    pub left_out: Vec<LeftOutLine>,
}

/// One column of a [`TablePreview`].
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PreviewColumn {
    pub name: String,
    /// "A", "B" or "A, B". Empty if the column is not used.
    pub view: &'static str,
    /// A few words such as "index" or "3 missing". Empty for complete measurements.
    pub remark: String,
    /// The numbers that were read as missing values.
    pub missing_codes: Vec<f64>,
    /// The text of the first three cells.
    pub cells: Vec<String>,
}

/// A line of the file that is neither trained on nor scored.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LeftOutLine {
    /// Counted from 1.
    pub line: usize,
    pub reason: String,
    /// Truncated.
    pub text: String,
}

impl TablePreview {
    /// Reads the CSV `text` with the `settings` of the experiment.
    pub fn new(text: &str, settings: &Settings) -> Self {
        let first_lines = iter_lines(text).take(FIRST_LINE_COUNT).map(truncate_line).collect();
        let mut preview = Self { first_lines, ..Self::default() };
        preview.error = preview.read_table(text, &settings.to_params()).err().map(|error| error.to_string());
        preview
    }

    /// Fills in as many fields as it can before an error.
    fn read_table(&mut self, text: &str, params: &SensesParams) -> Result<()> {
        let table = Table::from_csv_with_options(text, &params.reading.to_options()?)?;
        let request = params.to_selection_request();
        let views = table.resolve_views(&request).unwrap_or_default();
        self.separator = Some(Some(table.separator()).get_key());
        self.header_line = if let Header::Line(line_number) = table.header() { Some(line_number) } else { None };
        self.row_count = table.row_count;
        self.columns = Vec::from_iter(table.columns.iter().enumerate().map(|(index, column)| PreviewColumn {
            name: column.name.clone(),
            view: match views.each_ref().map(|view| view.contains(&index)) {
                [true, true] => "A, B",
                [true, false] => "A",
                [false, true] => "B",
                [false, false] => "",
            },
            remark: column.format_remark(),
            missing_codes: column.missing_codes.clone(),
            cells: column.preview.clone(),
        }));
        self.list_left_out_lines(text, &table, &views.concat());
        self.summary = select_table_columns(table, text, params)?.0.format_summary();
        Ok(())
    }

    fn list_left_out_lines(&mut self, text: &str, table: &Table, selected_indices: &[usize]) {
        let is_complete = table.build_complete_row_mask(selected_indices);
        let incomplete_rows = (0..table.row_count).filter(|&row_index| !is_complete[row_index]);
        self.left_out_count = table.skipped_line_count + incomplete_rows.clone().count();
        let describe_row = |row_index: usize| {
            let mut columns = selected_indices.iter().map(|&index| &table.columns[index]);
            let column = columns.find(|column| column.values[row_index].is_nan()).expect("the row is incomplete");
            (table.line_numbers[row_index], format!("\"{:.40}\" is missing", column.name))
        };
        let mut reasons = Vec::from_iter(incomplete_rows.take(MAX_LEFT_OUT_COUNT).map(describe_row));
        reasons.extend(table.skipped_lines.iter().map(|(line_number, reason)| (*line_number, reason.to_string())));
        reasons.indirect_sort_by_key(|&(line_number, _)| line_number);
        let mut lines = (1..).zip(iter_lines(text));
        self.left_out = Vec::from_iter(reasons.into_iter().map(|(line, reason)| {
            let text =
                lines.find(|&(line_number, _)| line_number == line).map_or_default(|(_, text)| truncate_line(text));
            LeftOutLine { line, reason, text }
        }));
    }
}

/// Splits `text` at line endings of any kind.
fn iter_lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))
}

fn truncate_line(line: &str) -> String {
    line.chars().take(MAX_LINE_LENGTH).collect()
}
