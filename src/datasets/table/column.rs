//! Collects one column's values and infers its kind.

use std::collections::BTreeSet;

use super::{
    cell::{Cell, DecimalMark, find_unit_suffix},
    column_kind::{ColumnKind, infer_kind},
    missing_codes::detect_missing_codes,
    row::Row,
};
use crate::error::{Error, Result};

const PREVIEW_CELL_COUNT: usize = 3;
/// In characters.
const MAX_EXCERPT_LENGTH: usize = 24;
/// A column with more runs of equal cells than this is not taken for a class label.
const MAX_GROUP_COUNT: usize = 1000;

/// One parsed column of a [`super::Table`].
pub struct Column {
    /// Unique within the table, and not empty.
    pub name: String,
    /// One value for each data row. NaN where the cell is not a number, or is a missing-value code.
    pub values: Vec<f64>,
    /// The number of NaN values.
    pub missing_count: usize,
    /// The numbers that occur in the column and were read as missing values.
    pub missing_codes: Vec<f64>,
    /// The index of the first row of each run of equal cells, if no cell's text occurs in two runs. Otherwise empty.
    pub group_starts: Vec<usize>,
    /// The inferred kind.
    pub kind: ColumnKind,
    /// The original text of the first three cells, truncated.
    pub preview: Vec<String>,
    /// The first cell that is neither a number nor a missing value.
    pub first_text_cell: Option<CellExcerpt>,
}

impl Column {
    /// Returns a numeric column without rows, for selecting among the columns of an array.
    pub fn from_name(name: String) -> Self {
        Self {
            name,
            values: Vec::new(),
            missing_count: 0,
            missing_codes: Vec::new(),
            group_starts: Vec::new(),
            kind: ColumnKind::Numeric,
            preview: Vec::new(),
            first_text_cell: None,
        }
    }
}

/// A cell's location and truncated text, for error messages.
#[derive(Clone)]
pub struct CellExcerpt {
    /// The line of the file, counted from 1.
    pub line_number: usize,
    /// At most 24 characters.
    pub text: String,
}

/// Accumulates a [`Column`] row by row.
#[derive(Default)]
pub struct ColumnBuilder {
    values: Vec<f64>,
    preview: Vec<String>,
    first_text_cell: Option<CellExcerpt>,
    text_cell_count: usize,
    groups: GroupTracker,
    /// The unit suffix of the first cell that is not missing, or `""` if it has none. No other unit is accepted.
    unit: Option<String>,
    /// Indexed by [`DecimalMark`]: true if some cell uses it unambiguously as the decimal mark.
    pub observed_marks: [bool; 2],
    /// Indexed by [`DecimalMark`].
    ambiguous_cells: [AmbiguousCells; 2],
}

/// The cells in which one mark could be either the decimal mark or a thousands separator.
#[derive(Default)]
struct AmbiguousCells {
    row_indices: Vec<u32>,
    first: Option<CellExcerpt>,
}

/// Records the runs of equal cells, until a cell's text recurs in a second run.
#[derive(Default)]
struct GroupTracker {
    starts: Vec<usize>,
    labels: BTreeSet<String>,
    current_label: Option<String>,
    is_ungrouped: bool,
}

impl GroupTracker {
    fn push_label(&mut self, label: &str, row_index: usize) {
        if self.is_ungrouped || self.current_label.as_deref() == Some(label) {
            return;
        }
        self.starts.push(row_index);
        self.current_label = Some(label.into());
        if !self.labels.insert(label.into()) || self.starts.len() > MAX_GROUP_COUNT {
            *self = Self { is_ungrouped: true, ..Self::default() };
        }
    }
}

impl ColumnBuilder {
    /// Appends the cell of `row` at `column_index`.
    pub fn push_cell(&mut self, row: &Row, column_index: usize) {
        let text = row.get_text(column_index);
        self.groups.push_label(text, self.values.len());
        let mut cell = Cell::parse(text);
        if cell != Cell::Missing {
            let unit = self
                .unit
                .get_or_insert_with(|| find_unit_suffix(text).filter(|_| cell == Cell::Text).unwrap_or("").into());
            if !unit.is_empty() {
                cell = text.strip_suffix(&*unit).map_or(cell, Cell::parse);
            }
        }
        let build_excerpt =
            || CellExcerpt { line_number: row.line_number, text: text.chars().take(MAX_EXCERPT_LENGTH).collect() };
        match cell {
            Cell::Number(_, Some(mark)) => self.observed_marks[mark as usize] = true,
            Cell::AmbiguousNumber(_, mark) => {
                let ambiguous_cells = &mut self.ambiguous_cells[mark as usize];
                ambiguous_cells.row_indices.push(self.values.len() as u32);
                ambiguous_cells.first.get_or_insert_with(build_excerpt);
            }
            Cell::Text => {
                self.text_cell_count += 1;
                self.first_text_cell.get_or_insert_with(build_excerpt);
            }
            Cell::Number(_, None) | Cell::Missing => {}
        }
        if self.preview.len() < PREVIEW_CELL_COUNT {
            self.preview.push(build_excerpt().text);
        }
        self.values.push(cell.to_number().unwrap_or(f64::NAN));
    }

    /// Returns true if there are more text cells than numbers.
    pub fn is_text(&self) -> bool {
        self.text_cell_count > self.values.iter().filter(|value| !value.is_nan()).count()
    }

    /// Finishes the column. Ambiguous numbers are resolved by the column's own decimal marks, else by `table_marks`
    /// (those observed in any numeric column), else by `default_mark`. Fails if they remain ambiguous.
    /// `missing_codes` are detected if they are `None`.
    pub fn build_column(
        mut self,
        name: String,
        table_marks: [bool; 2],
        default_mark: DecimalMark,
        missing_codes: Option<&[f64]>,
    ) -> Result<Column> {
        let (kind, missing_codes) = if self.is_text() {
            (ColumnKind::Text, Vec::new())
        } else {
            let observed_marks = if self.observed_marks.contains(&true) { self.observed_marks } else { table_marks };
            self.resolve_ambiguous_numbers(&name, observed_marks, default_mark)?;
            let mut codes = missing_codes.map_or_else(|| detect_missing_codes(&self.values), <[f64]>::to_vec);
            codes.retain(|code| self.values.contains(code));
            self.values.iter_mut().filter(|value| codes.contains(value)).for_each(|value| *value = f64::NAN);
            (infer_kind(&name, &self.values), codes)
        };
        let Self { mut values, preview, first_text_cell, groups, .. } = self;
        values.shrink_to_fit();
        let missing_count = values.iter().filter(|value| value.is_nan()).count();
        let group_starts = groups.starts;
        Ok(Column { name, values, missing_count, missing_codes, group_starts, kind, preview, first_text_cell })
    }

    fn resolve_ambiguous_numbers(
        &mut self,
        name: &str,
        observed_marks: [bool; 2],
        default_mark: DecimalMark,
    ) -> Result<()> {
        for (mark, cells) in [DecimalMark::Point, DecimalMark::Comma].into_iter().zip(&self.ambiguous_cells) {
            let Some(CellExcerpt { line_number, text }) = &cells.first else { continue };
            let is_decimal = observed_marks[mark as usize];
            let is_other_mark_decimal = observed_marks[1 - mark as usize];
            match (is_decimal, is_other_mark_decimal) {
                (true, false) => {}
                (false, false) if mark == default_mark => {}
                (false, true) => {
                    for &row_index in &cells.row_indices {
                        let value = &mut self.values[row_index as usize];
                        *value = (*value * 1000.0).round();
                    }
                }
                _ => {
                    return Err(Error::InvalidInput(format!(
                        "\"{text}\" on line {line_number} of the table, under \"{name:.40}\", could be a decimal or a \
                         number of thousands. Save the table with one decimal mark and without thousands separators"
                    )));
                }
            }
        }
        Ok(())
    }
}
