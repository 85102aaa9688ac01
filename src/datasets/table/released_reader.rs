//! Expresses as explicit settings how version 0.2.0 read a table, so that the runs that it saved keep their data.

use std::ops::RangeInclusive;

use super::{
    Column, ColumnKind, Header, ReadOptions, SelectionRequest, Table,
    column_kind::{contains_word, is_evenly_spaced, is_index_name, is_monotonic, sort_numbers},
    header::LeadingRows,
    layout::{Layout, detect_separator},
    row_filter::{RowFilter, find_summary_label, is_text_row},
};
use crate::error::Result;

const TIME_WORDS: [&str; 8] = ["t", "time", "timestamp", "date", "day", "year", "frame", "seconds"];

/// Replaces the characters that version 0.2.0 accepted and that now indicate a wrong encoding, by ones that are parsed
/// in the same way: NUL by a zero-width space, and U+FFFD by a box.
pub fn replace_rejected_characters(text: &str) -> String {
    text.replace('\0', "\u{200b}").replace('\u{fffd}', "□")
}

/// Returns the options, and the names of each view's columns, that select the numbers that version 0.2.0 selected from
/// `text` for `request`.
pub fn resolve_released_settings(text: &str, request: &SelectionRequest) -> Result<(ReadOptions, [Vec<String>; 2])> {
    let separator = detect_separator(text);
    let sample = LeadingRows::read(text, separator, None)?;
    let header_index = sample.find_text_header().or(sample.find_evenly_spaced_header());
    let mut options = ReadOptions {
        separator: Some(separator),
        header: Some(header_index.map_or(Header::Absent, |index| Header::Line(sample.rows[index].line_number))),
        missing_codes: Some(Vec::new()),
        skipped_lines: Vec::new(),
    };
    options.skipped_lines = list_skipped_lines(text, &Layout::from_csv(text, &options)?);

    let mut table = Table::from_csv_with_options(text, &options)?;
    for column in &mut table.columns {
        if matches!(column.kind, ColumnKind::Numeric | ColumnKind::Index) {
            column.kind = if is_index_column(column) { ColumnKind::Index } else { ColumnKind::Numeric };
        }
    }
    let get_name = |index: usize| table.columns[index].name.clone();
    Ok((options, table.resolve_views(request)?.map(|view| view.into_iter().map(get_name).collect())))
}

/// Returns the lines that version 0.2.0 skipped and that are now data.
fn list_skipped_lines(text: &str, layout: &Layout) -> Vec<RangeInclusive<usize>> {
    let mut filter = RowFilter::new(text, layout, &[]);
    let rows = layout.read_body_rows(text).filter(|row| {
        filter.classify_row(row).is_none() && (is_text_row(row, layout) || find_summary_label(row).is_some())
    });
    let line_numbers = Vec::from_iter(rows.map(|row| row.line_number));
    line_numbers.chunk_by(|a, b| a + 1 == *b).map(|lines| lines[0]..=lines[lines.len() - 1]).collect()
}

fn is_index_column(Column { name, values, .. }: &Column) -> bool {
    let values = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    let is_integer = values.iter().all(|value| value.fract() == 0.0);
    let has_id_name = contains_word(name, &["id"]) || name.ends_with("Id") || name.ends_with("ID");
    let is_consecutive = || sort_numbers(&values).array_windows().all(|[previous, next]| next - previous == 1.0);
    is_index_name(name)
        || is_monotonic(&values) && (is_integer || is_evenly_spaced(&values) || contains_word(name, &TIME_WORDS))
        || is_integer && (has_id_name || is_consecutive())
}
