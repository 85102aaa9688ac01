//! Selects the columns and rows of a table that form two views.

use std::collections::BTreeSet;

use super::{
    CellExcerpt, Column, ColumnKind, Table,
    column_pattern::{expand_pattern, find_columns},
};
use crate::{
    datasets::paired::{FeatureColumns, RowPair},
    error::{Error, Result},
};

/// With this many complete rows, at least 20 are held out.
const MIN_ROW_COUNT: usize = 80;
/// The number of column names that an error message lists.
const MAX_LISTED_NAME_COUNT: usize = 12;

/// The columns that the caller requests for each view.
pub struct SelectionRequest<'a> {
    /// For each view, names as [`Table::find_columns`] accepts them, patterns such as `n*`, or ranges such as `n0:n9`.
    /// An empty view is filled from the numeric columns.
    pub column_names: [Vec<String>; 2],
    /// If true, view B is taken from the row after view A's, and the views may share columns.
    pub is_time_lagged: bool,
    /// What error messages call the two entries of `column_names`.
    pub view_option_names: [&'a str; 2],
    /// What error messages call `is_time_lagged`, if the user can set it.
    pub time_lag_option_name: Option<&'a str>,
}

/// A table with a validated selection of columns for two views.
pub struct ColumnSelection {
    /// The whole table, including the columns that are not selected.
    pub table: Table,
    /// For each view, indices into `table.columns`.
    pub column_indices: [Vec<usize>; 2],
    /// If true, view B is taken from the row after view A's.
    pub is_time_lagged: bool,
    /// The number of rows with a missing value in a selected column.
    pub incomplete_row_count: usize,
}

impl ColumnSelection {
    /// Resolves `request`, and returns the selection with its complete examples in row order.
    ///
    /// # Errors
    ///
    /// If a name is not that of one numeric column, if a view is empty or constant, if the views overlap, or
    /// if there are fewer than 80 complete examples.
    pub fn select_views(table: Table, request: &SelectionRequest) -> Result<(Self, Vec<RowPair>)> {
        let SelectionRequest { is_time_lagged, .. } = *request;
        if table.row_count < MIN_ROW_COUNT {
            return Err(build_too_small_error(format!("it has {}", table.row_count)));
        }
        let column_indices = select_column_pair(&table.columns, request)?;

        let [is_complete_a, is_complete_b] = column_indices.each_ref().map(|view| table.build_complete_row_mask(view));
        let is_complete = |&[row_a, row_b]: &RowPair| is_complete_a[row_a] && is_complete_b[row_b];
        let lag = usize::from(is_time_lagged);
        let examples = Vec::from_iter((lag..table.row_count).map(|row| [row - lag, row]).filter(is_complete));
        let incomplete_row_count = (0..table.row_count).filter(|&row| !is_complete(&[row, row])).count();
        if examples.len() < MIN_ROW_COUNT {
            let selected_columns = column_indices.iter().flatten().map(|&index| &table.columns[index]);
            let hint = selected_columns
                .max_by_key(|column| column.missing_count)
                .filter(|_| incomplete_row_count > 0)
                .map_or_default(|column| format!(". \"{:.40}\" has the most missing values", column.name));
            return Err(build_too_small_error(format!("only {} can be used{hint}", examples.len())));
        }
        Ok((Self { table, column_indices, is_time_lagged, incomplete_row_count }, examples))
    }

    /// Returns the indices of the columns that are in either view, in increasing order.
    pub fn list_selected_columns(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.column_indices.concat()).into_iter().collect()
    }

    /// Returns a copy of the values of both views.
    pub fn copy_view_columns(&self) -> [FeatureColumns; 2] {
        let copy_column = |&index: &usize| self.table.columns[index].values.clone();
        self.column_indices.each_ref().map(|view| view.iter().map(copy_column).collect())
    }
}

fn build_too_small_error(reason: String) -> Error {
    Error::InvalidInput(format!(
        "the table is too small to score: that takes {MIN_ROW_COUNT} complete rows, and {reason}"
    ))
}

impl Table {
    /// Returns the column indices of each view of `request`. Fails if a name is not that of one numeric column.
    pub fn resolve_views(&self, request: &SelectionRequest) -> Result<[Vec<usize>; 2]> {
        resolve_views(&self.columns, request)
    }

    /// Returns, for each row, whether it has a number in every column of `column_indices`.
    pub fn build_complete_row_mask(&self, column_indices: &[usize]) -> Vec<bool> {
        let mut mask = vec![true; self.row_count];
        for &index in column_indices {
            for (is_complete, value) in mask.iter_mut().zip(&self.columns[index].values) {
                *is_complete &= !value.is_nan();
            }
        }
        mask
    }
}

/// Returns the indices in `columns` of both views of `request`. Fails as [`ColumnSelection::select_views`] does, except
/// that it does not count rows.
pub fn select_column_pair(columns: &[Column], request: &SelectionRequest) -> Result<[Vec<usize>; 2]> {
    let views = resolve_views(columns, request)?;
    validate_views(columns, &views, request)?;
    Ok(views)
}

/// Returns the indices in `columns` of one view: those that `names` select, or if it is empty, all numeric columns. An
/// error message refers to `names` as `option_name`.
pub fn select_columns(columns: &[Column], names: &[String], option_name: &str) -> Result<Vec<usize>> {
    match list_numeric_columns(columns) {
        _ if !names.is_empty() => resolve_column_names(columns, names, option_name),
        indices if !indices.is_empty() => Ok(indices),
        _ => Err(Error::InvalidInput(format!(
            "the table has no column of numbers that vary and are not an index. Name its columns with \"{option_name}\""
        ))),
    }
}

fn resolve_views(columns: &[Column], request: &SelectionRequest) -> Result<[Vec<usize>; 2]> {
    let [view_a, view_b] =
        [0, 1].map(|view| resolve_column_names(columns, &request.column_names[view], request.view_option_names[view]));
    Ok(fill_empty_views(columns, view_a?, view_b?, request.is_time_lagged))
}

fn list_numeric_columns(columns: &[Column]) -> Vec<usize> {
    (0..columns.len()).filter(|&index| columns[index].kind == ColumnKind::Numeric).collect()
}

/// Converts `names` to column indices. An error message refers to the list as `option_name`.
fn resolve_column_names(columns: &[Column], names: &[String], option_name: &str) -> Result<Vec<usize>> {
    let mut column_indices = Vec::new();
    for name in names {
        let reason = match find_columns(columns, name)[..] {
            [] => match expand_pattern(columns, name) {
                Some(mut matches) if !matches.is_empty() => {
                    let named = BTreeSet::from_iter(&column_indices);
                    matches.retain(|index| !named.contains(index));
                    column_indices.extend(matches);
                    continue;
                }
                Some(_) => "matches no column of measurements".into(),
                None => format!("the table does not have. Its columns are {}", format_column_names(columns)),
            },
            [index] if column_indices.contains(&index) => "it has named already".into(),
            [index] => match (columns[index].kind, &columns[index].first_text_cell) {
                (ColumnKind::Text, Some(CellExcerpt { line_number, text })) => {
                    format!("is not numeric: line {line_number} has \"{text}\"")
                }
                (ColumnKind::Empty, _) => "is empty".into(),
                _ => {
                    column_indices.push(index);
                    continue;
                }
            },
            _ => "matches several columns. Give it in its exact letter case".into(),
        };
        return Err(Error::InvalidInput(format!("\"{option_name}\" names \"{name:.40}\", which {reason}")));
    }
    Ok(column_indices)
}

pub(super) fn format_column_names(columns: &[Column]) -> String {
    let names = columns.iter().take(MAX_LISTED_NAME_COUNT).map(|column| format!("{:.40}", column.name));
    Vec::from_iter(names).join(", ") + if columns.len() > MAX_LISTED_NAME_COUNT { " and more" } else { "" }
}

/// Fills an empty view with the numeric columns that the other view lacks, or with the same columns if
/// `is_time_lagged`. If both are empty, view A first gets half of the numeric columns, or all if `is_time_lagged`.
fn fill_empty_views(
    columns: &[Column],
    view_a: Vec<usize>,
    view_b: Vec<usize>,
    is_time_lagged: bool,
) -> [Vec<usize>; 2] {
    let numeric_columns = list_numeric_columns(columns);
    let select_other_view = |view: &[usize]| -> Vec<usize> {
        if is_time_lagged {
            return view.to_vec();
        }
        let excluded = BTreeSet::from_iter(view);
        numeric_columns.iter().copied().filter(|index| !excluded.contains(index)).collect()
    };
    let view_a = match (view_a.is_empty(), view_b.is_empty()) {
        (false, _) => view_a,
        (true, false) => return [select_other_view(&view_b), view_b],
        (true, true) => {
            let column_count = if is_time_lagged { numeric_columns.len() } else { numeric_columns.len().div_ceil(2) };
            numeric_columns[..column_count].to_vec()
        }
    };
    let view_b = if view_b.is_empty() { select_other_view(&view_a) } else { view_b };
    [view_a, view_b]
}

fn validate_views(columns: &[Column], views: &[Vec<usize>; 2], request: &SelectionRequest) -> Result<()> {
    let view_b = BTreeSet::from_iter(&views[1]);
    if !request.is_time_lagged
        && let Some(&shared_index) = views[0].iter().find(|index| view_b.contains(index))
    {
        let [option_a, option_b] = request.view_option_names;
        return Err(Error::InvalidInput(format!(
            "\"{:.40}\" is in both \"{option_a}\" and \"{option_b}\", so the views would agree by copying it",
            columns[shared_index].name
        )));
    }
    for (view, option_name) in views.iter().zip(request.view_option_names) {
        if view.is_empty() {
            let alternative = (request.time_lag_option_name)
                .map_or_default(|name| format!(", or one if each row is paired with the next (\"{name}\")"));
            return Err(Error::InvalidInput(format!(
                "no column is left for \"{option_name}\". A table needs two columns of numbers that vary and are not \
                 an index{alternative}"
            )));
        }
        if view.iter().all(|&index| columns[index].kind == ColumnKind::Constant) {
            return Err(Error::InvalidInput(format!(
                "every column of \"{option_name}\" is constant, so there is nothing to learn from it"
            )));
        }
    }
    Ok(())
}
