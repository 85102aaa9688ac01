//! The operations with which the command line reads and writes CSV and `.npy` files, and scores labelled pictures.

use js_sys::{Float64Array, Object};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use super::{
    array::{CoreArray, FileBytes},
    to_values,
};
use crate::{
    data::InputArray,
    datasets::{
        npy,
        table::{self, Column, ColumnKind, Header, SelectionRequest, Table},
    },
    error::Result as CoreResult,
    evaluation::ClusterScores,
    playground::{experiments::parse_read_options, views::parse_column_names},
};

/// The columns that the user requests for one view.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ViewRequest {
    /// What error messages call `columns`.
    option_name: String,
    /// Names, patterns and ranges, comma-separated or as a JSON list. Empty for the default.
    columns: String,
}

/// CSV text, and how to read it.
#[derive(Deserialize, Tsify)]
pub struct TableText {
    text: String,
    /// Values of the parameters `separator`, `header`, `missing` and `skipLines`.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Record<string, string | undefined>")]
    options: Object,
}

#[derive(Deserialize, Tsify)]
pub struct TableRequest {
    table: TableText,
    /// At most two.
    views: Vec<ViewRequest>,
    /// If the rows are time steps, the columns that label trials, or `auto` or `none`.
    #[tsify(optional)]
    trial: Option<String>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ParsedTable {
    columns: Vec<ParsedColumn>,
    /// For each requested view, indices into `columns`.
    view_indices: Vec<Vec<usize>>,
    /// The line of each data row, counted from 1.
    line_numbers: Vec<usize>,
    /// If `trial` was given, the number of rows in each trial.
    trial_lengths: Option<Vec<usize>>,
    has_header: bool,
    /// The number of non-empty lines that are neither the header nor data.
    skipped_line_count: usize,
    /// The line number of each of the first 200 of those, and why it is not data.
    skipped_lines: Vec<(usize, String)>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ParsedColumn {
    name: String,
    /// One for each data row. NaN where the cell is missing or is not a number.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Float64Array")]
    values: Float64Array,
    /// The numbers that were read as missing values.
    missing_codes: Vec<f64>,
    /// A few words such as "index" or "3 missing". Empty for complete measurements.
    remark: String,
    is_text: bool,
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct RowLabelRequest {
    table: TableText,
    column_indices: Vec<usize>,
}

/// See `format_row_labels`.
#[derive(Serialize, Tsify)]
pub struct RowLabels(Vec<(usize, String)>);

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ArrayColumnRequest {
    column_names: Vec<String>,
    /// At most two.
    views: Vec<ViewRequest>,
}

/// For each requested view, the indices of its columns.
#[derive(Serialize, Tsify)]
pub struct ViewIndices(Vec<Vec<usize>>);

/// At least two labelled images, with one cluster index and one class index for each.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ClusterScoreRequest {
    images: CoreArray,
    cluster_count: usize,
    cluster_indices: Vec<u32>,
    class_indices: Vec<u32>,
}

pub async fn read_table(request: TableRequest) -> Result<ParsedTable, JsError> {
    let TableRequest { table: TableText { text, options }, views, trial } = request;
    let mut table = Table::from_csv_with_options(&text, &parse_read_options(&to_values(&options))?)?;
    let trials =
        trial.map(|names| table.split_into_trials(&text, &parse_column_names(&names), "--trial")).transpose()?;
    let convert_column = |column: &Column| ParsedColumn {
        name: column.name.clone(),
        values: column.values[..].into(),
        missing_codes: column.missing_codes.clone(),
        remark: column.format_remark(),
        is_text: column.kind == ColumnKind::Text,
    };
    Ok(ParsedTable {
        view_indices: select_views(&table.columns, &views)?,
        columns: table.columns.iter().map(convert_column).collect(),
        trial_lengths: trials.map(|trials| trials.lengths),
        has_header: table.header() != Header::Absent,
        skipped_line_count: table.skipped_line_count,
        skipped_lines: table.skipped_lines.iter().map(|(line, reason)| (*line, reason.to_string())).collect(),
        line_numbers: table.line_numbers,
    })
}

pub async fn format_row_labels(request: RowLabelRequest) -> Result<RowLabels, JsError> {
    let RowLabelRequest { table: TableText { text, options }, column_indices } = request;
    Ok(RowLabels(table::format_row_labels(&text, &parse_read_options(&to_values(&options))?, &column_indices)?))
}

pub async fn select_array_columns(request: ArrayColumnRequest) -> Result<ViewIndices, JsError> {
    let columns = Vec::from_iter(request.column_names.into_iter().map(Column::from_name));
    Ok(ViewIndices(select_views(&columns, &request.views)?))
}

pub async fn read_npy(file: FileBytes) -> Result<CoreArray, JsError> {
    let array = npy::read_npy(&file.bytes.to_vec())?;
    Ok(array.into())
}

pub async fn write_npy(array: CoreArray) -> Result<FileBytes, JsError> {
    match array.into_input_array()? {
        InputArray::F32(array) => Ok(npy::write_npy(array.view()).into()),
        _ => Err(JsError::new("writeNpy takes a Float32Array.")),
    }
}

pub async fn score_clusters(request: ClusterScoreRequest) -> Result<ClusterScores, JsError> {
    let ClusterScoreRequest { images, cluster_count, cluster_indices, class_indices } = request;
    let InputArray::U8(images) = images.into_input_array()? else {
        return Err(JsError::new("scoreClusters takes a Uint8Array."));
    };
    Ok(ClusterScores::compute(images.view().into_dimensionality()?, cluster_count, &cluster_indices, &class_indices))
}

/// Two views are selected together, since they must not overlap and each defaults to what the other leaves.
fn select_views(columns: &[Column], views: &[ViewRequest]) -> CoreResult<Vec<Vec<usize>>> {
    let select_view =
        |view: &ViewRequest| table::select_columns(columns, &parse_column_names(&view.columns), &view.option_name);
    let [a, b] = views else { return views.iter().map(select_view).collect() };
    let request = SelectionRequest {
        column_names: [a, b].map(|view| parse_column_names(&view.columns)),
        is_time_lagged: false,
        view_option_names: [&a.option_name, &b.option_name],
        time_lag_option_name: None,
    };
    Ok(table::select_column_pair(columns, &request)?.into())
}
