//! The cells of a table's columns of text, which [`Table`] itself does not keep.

use std::collections::BTreeMap;

use super::{ColumnKind, Table, cell::Cell};

/// In characters.
const MAX_CELL_LENGTH: usize = 80;

/// One text for each data row.
#[derive(Default)]
pub struct TextColumn {
    text: String,
    /// The offset in `text` at which each row's cell ends.
    ends: Vec<u32>,
}

impl TextColumn {
    /// Returns at most 80 characters of the cell at `row_index`, or `""` for a missing value.
    pub fn get_text(&self, row_index: usize) -> &str {
        let start = row_index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[row_index] as usize]
    }

    /// Iterates over [`Self::get_text`] of every row.
    pub fn iter_texts(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|row_index| self.get_text(row_index))
    }
}

impl Table {
    /// Returns the columns of [`ColumnKind::Text`], by index. `text` must be the text from which the table was parsed.
    pub fn read_text_columns(&self, text: &str) -> BTreeMap<usize, TextColumn> {
        let indices = (0..self.columns.len()).filter(|&index| self.columns[index].kind == ColumnKind::Text);
        let mut columns = BTreeMap::from_iter(indices.map(|index| (index, TextColumn::default())));
        if columns.is_empty() {
            return columns;
        }
        for row in
            self.layout.read_body_rows(text).filter(|row| self.line_numbers.binary_search(&row.line_number).is_ok())
        {
            for (&index, column) in &mut columns {
                if row.parse_cell(index) != Cell::Missing {
                    column.text.extend(row.get_text(index).chars().take(MAX_CELL_LENGTH));
                }
                column.ends.push(column.text.len() as u32);
            }
        }
        columns
    }
}
