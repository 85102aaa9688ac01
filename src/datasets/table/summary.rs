//! Describes to the user what was read from a table, and what was left out.

use std::fmt;

use super::{CellExcerpt, Column, ColumnKind, ColumnSelection, Header, SkipReason, format_thousands};

/// The number of missing-value codes, and of line numbers, that a summary lists.
const MAX_LISTED_COUNT: usize = 4;

impl ColumnSelection {
    /// Describes the table's size, and the rows that were skipped or left out.
    pub fn format_summary(&self) -> String {
        let table = &self.table;
        let mut summary =
            format!("{}, {}.", format_count(table.row_count, "row"), format_count(table.columns.len(), "column"));
        if self.incomplete_row_count > 0 {
            let mut selected_columns = self.column_indices.iter().flatten().map(|&index| &table.columns[index]);
            let example = selected_columns.find_map(|column| column.first_text_cell.as_ref()).map_or_default(
                |CellExcerpt { line_number, text }| {
                    format!(" or not numbers, such as \"{text}\" on line {line_number}")
                },
            );
            let rows = format_count(self.incomplete_row_count, "row");
            summary += &format!(" {rows} left out for cells that are missing{example}.");
        }
        if let Some(codes) = self.format_missing_codes() {
            summary += &format!(" {codes} read as missing.");
        }
        if table.skipped_line_count > 0 {
            let line_numbers = format_list(table.skipped_lines.iter().map(|(line_number, _)| line_number));
            summary += &format!(" {} skipped (line {line_numbers}).", format_count(table.skipped_line_count, "line"));
        }
        if table.header() == Header::Absent {
            summary += " It has no header row.";
        }
        summary
    }

    /// Lists the numbers that were read as missing values in the selected columns, if there are any.
    pub fn format_missing_codes(&self) -> Option<String> {
        let selected_columns = self.list_selected_columns().into_iter().map(|index| &self.table.columns[index]);
        let mut codes = Vec::from_iter(selected_columns.flat_map(|column| column.missing_codes.iter().copied()));
        codes.sort_unstable_by(f64::total_cmp);
        codes.dedup();
        (!codes.is_empty()).then(|| format_list(codes.iter()))
    }
}

impl Column {
    /// Returns a few words on the column's kind and missing values. They are empty for complete measurements.
    pub fn format_remark(&self) -> String {
        let remark = match self.kind {
            ColumnKind::Numeric if self.missing_count > 0 => &format!("{} missing", self.missing_count),
            ColumnKind::Numeric => "",
            ColumnKind::Index => "index",
            ColumnKind::Constant => "constant",
            ColumnKind::Sparse => "mostly empty",
            ColumnKind::Text => "text",
            ColumnKind::Empty => "empty",
        };
        match self.missing_codes[..] {
            [] => remark.into(),
            _ => format!("{remark} (code {})", format_list(self.missing_codes.iter())),
        }
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::AboveHeader => "above the header",
            Self::NoNumbers => "no numbers",
            Self::Summary => "a total or mean",
            Self::TooFewCells => "too few cells",
            Self::Requested => "skipped as requested",
        })
    }
}

/// Formats, for example, `1 row` or `1,200 rows`.
fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_thousands(count), if count == 1 { "" } else { "s" })
}

fn format_list(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let suffix = if items.len() > MAX_LISTED_COUNT { " and more" } else { "" };
    Vec::from_iter(items.take(MAX_LISTED_COUNT).map(|item| item.to_string())).join(", ") + suffix
}
