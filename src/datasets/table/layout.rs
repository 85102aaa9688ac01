//! Detects a CSV file's separator and column names.

use std::collections::BTreeMap;

use super::{
    Header, MAX_COLUMN_COUNT, MAX_ROW_COUNT, ReadOptions, Separator, build_limit_error,
    cell::Cell,
    header::{LeadingRows, SAMPLE_ROW_COUNT},
    row::{Row, read_records, read_rows},
};
use crate::error::{Error, Result};

/// In order of preference. The comma is last because it also occurs within numbers.
const SEPARATORS: [Separator; 4] = [Separator::Tab, Separator::Semicolon, Separator::Bar, Separator::Comma];
/// In bytes.
const MAX_LINE_LENGTH: usize = 1_000_000;
/// In characters.
const MAX_NAME_LENGTH: usize = 200;

/// The structure of a CSV file.
pub struct Layout {
    pub separator: Separator,
    /// Unique, and not empty. They are generated if there is no `header`.
    pub column_names: Vec<String>,
    pub header: Option<Row>,
    /// The indices of the columns that hold more numbers than text in the first rows.
    pub numeric_columns: Vec<usize>,
}

impl Layout {
    /// Detects what `options` leave open from the first rows of `text`. Fails if they do not form a table of numbers.
    pub fn from_csv(text: &str, options: &ReadOptions) -> Result<Self> {
        if text.trim_end_matches('\0').contains('\0') {
            return Err(Error::InvalidInput(
                "the table is not UTF-8 text. It may be a workbook or UTF-16: save it as CSV UTF-8".into(),
            ));
        }
        if text.split('\n').flat_map(|line| line.split('\r')).any(|line| line.len() > MAX_LINE_LENGTH) {
            return Err(build_limit_error(MAX_LINE_LENGTH, "characters in a line"));
        }
        let read_layout = |separator| Self::from_separator(text, separator, options.header);
        if let Some(separator) = options.separator {
            return read_layout(separator);
        }
        // Spaces also occur within numbers and text, so they are the separator only if no other gives a table.
        match read_layout(detect_separator(text)) {
            Err(error) => match read_layout(Separator::Space) {
                Ok(layout) if layout.numeric_columns.len() > 1 => Ok(layout),
                _ => Err(error),
            },
            Ok(layout) if layout.column_names.len() == 1 && layout.column_names[0].contains(' ') => {
                let is_complete = |spaced: &Self| spaced.header.is_some() && spaced.is_rectangular(text);
                Ok(read_layout(Separator::Space).ok().filter(is_complete).unwrap_or(layout))
            }
            layout => layout,
        }
    }

    fn from_separator(text: &str, separator: Separator, header: Option<Header>) -> Result<Self> {
        let mut sample = LeadingRows::read(text, separator, header)?;
        let header = match header {
            None => sample.detect_header()?.map(|index| sample.rows.remove(index)),
            Some(Header::Absent) => None,
            Some(Header::Line(line_number)) => {
                let row = read_rows(text, separator).find(|row| row.line_number >= line_number);
                Some(row.ok_or_else(|| {
                    Error::InvalidInput(format!(
                        "the header is given as line {line_number}, but the table ends before it"
                    ))
                })?)
            }
        };
        let header_cells = match &header {
            Some(row) => sample.align_header(row)?,
            None => vec![""; sample.column_count],
        };
        if header_cells.len() > MAX_COLUMN_COUNT {
            return Err(build_limit_error(MAX_COLUMN_COUNT, "columns"));
        }
        let column_names = build_unique_names(header_cells.into_iter());
        Ok(Self { separator, column_names, header, numeric_columns: sample.numeric_columns })
    }

    /// Returns true if there are several columns, and each of the first rows fills them.
    fn is_rectangular(&self, text: &str) -> bool {
        let column_count = self.column_names.len();
        let mut rows = self.read_body_rows(text).take(SAMPLE_ROW_COUNT);
        column_count > 1 && rows.all(|row| row.count_columns() == column_count)
    }

    /// Returns the header's last line, or 0 if there is no header.
    pub fn count_preamble_lines(&self) -> usize {
        self.header.as_ref().map_or(0, |row| row.last_line_number)
    }

    /// Iterates over the non-empty rows of `text` below the header.
    pub fn read_body_rows(&self, text: &str) -> impl Iterator<Item = Row> {
        read_rows(text, self.separator).skip_while(|row| row.line_number <= self.count_preamble_lines())
    }

    /// As [`Self::read_body_rows`], but includes empty rows.
    pub fn read_all_rows(&self, text: &str) -> impl Iterator<Item = Row> {
        let preamble_line_count = self.count_preamble_lines();
        let mut previous_line_number = preamble_line_count;
        let records = read_records(text, self.separator);
        records.filter(move |row| row.line_number > preamble_line_count).flat_map(move |row| {
            // Empty lines count towards no limit, so this bounds the number that are returned.
            let empty_lines = previous_line_number + 1..row.line_number.min(3 * MAX_ROW_COUNT);
            previous_line_number = row.last_line_number;
            let create_empty_row =
                |line_number| Row { line_number, last_line_number: line_number, record: Default::default() };
            empty_lines.map(create_empty_row).chain([row])
        })
    }

    /// Fails if `row` has an unclosed quotation mark, a wrongly decoded number, or more cells than there are columns.
    pub fn validate_row(&self, row: &Row) -> Result<()> {
        let line_number = row.line_number;
        let separator = char::from(self.separator as u8);
        let contains_data_row = |cell_text: &str| {
            let second_line = cell_text.split(['\n', '\r']).filter(|line| !line.is_empty()).nth(1).unwrap_or("");
            second_line.split(separator).filter(|text| Cell::parse(text).is_number()).count()
                >= self.numeric_columns.len()
        };
        if row.record.iter().any(|text| text.contains(['\n', '\r']) && contains_data_row(text)) {
            return Err(Error::InvalidInput(format!(
                "line {line_number} of the table opens a quotation mark and does not close it"
            )));
        }
        let is_corrupt_number =
            |text: &str| text.contains('\u{fffd}') && Cell::parse(&text.replace('\u{fffd}', "")).is_number();
        if row.record.iter().any(is_corrupt_number) {
            return Err(Error::InvalidInput(format!(
                "a number on line {line_number} of the table contains U+FFFD, so the file was decoded as UTF-8 but has \
                 another encoding, such as Windows-1252. Save it as CSV UTF-8"
            )));
        }
        let (cell_count, column_count) = (row.count_columns(), self.column_names.len());
        if cell_count > column_count {
            return Err(Error::InvalidInput(format!(
                "line {line_number} of the table has {cell_count} cells, but there are {column_count} columns. Give \
                 each column a name, and put quotation marks around any cell that contains {separator:?}"
            )));
        }
        Ok(())
    }
}

/// Returns the separator, other than the space, that yields the most numeric cells in the first rows.
pub fn detect_separator(text: &str) -> Separator {
    let count_numbers = |&separator: &Separator| {
        read_rows(text, separator).take(SAMPLE_ROW_COUNT).map(|row| row.iter_numbers().count()).sum::<usize>()
    };
    // `max_by_key` returns the last maximum.
    SEPARATORS.into_iter().rev().max_by_key(count_numbers).expect("`SEPARATORS` is not empty")
}

/// Collapses runs of whitespace and truncates `name`, so that it can be typed as it is displayed.
pub fn normalise_column_name(name: &str) -> String {
    let collapsed = Vec::from_iter(name.split_whitespace()).join(" ");
    collapsed.chars().take(MAX_NAME_LENGTH).collect::<String>().trim_end().into()
}

/// Names each unnamed column by its position, and appends a number to each duplicate name.
fn build_unique_names<'a>(header_cells: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut use_counts = BTreeMap::<String, usize>::new();
    let build_name = |(index, text): (usize, &str)| {
        let mut name = if text.is_empty() { format!("column {}", index + 1) } else { normalise_column_name(text) };
        while let Some(use_count) = use_counts.get_mut(&name) {
            *use_count += 1;
            name = format!("{name} ({use_count})");
        }
        use_counts.insert(name.clone(), 1);
        name
    };
    header_cells.enumerate().map(build_name).collect()
}
