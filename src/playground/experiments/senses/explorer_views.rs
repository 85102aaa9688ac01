//! The panels of a table's explorer: the embedding, the decoding of a column, and the rows around the selected one.

use super::{
    column_variable::ColumnType,
    explorer::{COLUMN_KEY, COLUMN_TYPE_KEY, Explorer, ROW_KEY, ROW_NUMBER_NAME, SPLIT_NAME, VariableSource},
    row_embeddings::embed_rows,
};
use crate::{
    data::VariableScale,
    datasets::table::format_thousands,
    math::sorting::IndirectSort,
    playground::{
        params::{Choice, Column},
        views::{Cell, EmbeddingQuery, EmbeddingView, Panel, PointVariable, Projection, Table, VariableMenu, View},
    },
};

const LISTED_ROW_COUNT: usize = 7;
const MAX_LISTED_COLUMN_COUNT: usize = 40;
/// In characters.
const MAX_HEADING_LENGTH: usize = 24;

/// Builds the three panels.
pub fn build_explorer_panels(explorer: Explorer) -> Vec<Panel> {
    let row_index = explorer.experiment.params.explorer.row_number.min(explorer.source.selection.table.row_count) - 1;
    vec![
        build_embedding_panel(explorer, row_index),
        build_decoding_panel(explorer),
        build_rows_panel(explorer, row_index),
    ]
}

fn build_embedding_panel(explorer: Explorer, selected_row: usize) -> Panel {
    let Explorer { experiment, source } = explorer;
    let (points, complete_rows) = (explorer.get_points(), &experiment.explorer_state.complete_rows);
    let (row_indices, embeddings) = (&points.row_indices, &points.embeddings);
    let has_query = complete_rows.binary_search(&selected_row).is_ok();
    let query = embed_rows(experiment, &[selected_row][..usize::from(has_query)]);
    let mut projections = vec![Projection {
        name: "Features",
        axis_names: embeddings.feature_names.clone(),
        positions: embeddings.features.values.clone(),
        query_position: query.features.values,
    }];
    if embeddings.outputs.column_count > 1 && !row_indices.is_empty() {
        projections.push(Projection::from_principal_components(&embeddings.outputs, &query.outputs.values));
    }
    let select_points = |PointVariable { name, values, scale }: &PointVariable| PointVariable {
        name: name.clone(),
        values: row_indices.iter().map(|&row_index| values[row_index]).collect(),
        scale: scale.clone(),
    };

    let table = &source.selection.table;
    let mut names =
        Vec::from_iter(explorer.list_column_indices().into_iter().map(|index| table.columns[index].name.clone()));
    let other_names = [ROW_NUMBER_NAME, SPLIT_NAME].into_iter().filter(|name| table.find_columns(name).is_empty());
    names.splice(..0, other_names.map(String::from));
    let is_whole_series = source.selection.is_time_lagged && row_indices.len() == complete_rows.len();
    let trial_indices = source.recording.as_ref().map_or_default(|recording| recording.trials.label_rows());
    let is_path_start = |&point: &usize| {
        let row = row_indices[point];
        point == 0 || row_indices[point - 1] + 1 < row || trial_indices.get(row - 1) != trial_indices.get(row)
    };

    let mut caption = match row_indices.len() == table.row_count {
        true => format!("All {} rows", format_thousands(table.row_count)),
        false => format!("{} of the {} rows", format_thousands(row_indices.len()), format_thousands(table.row_count)),
    };
    let view = EmbeddingView {
        label: format!("{caption}, placed by their features"),
        point_noun: "Row",
        point_numbers: row_indices.iter().map(|&row_index| row_index as u32 + 1).collect(),
        projections,
        variables: explorer.get_variables().iter().map(select_points).collect(),
        variable_menu: Some(VariableMenu {
            param: COLUMN_KEY,
            names,
            other_values: [(COLUMN_TYPE_KEY.into(), ColumnType::Automatic.into())].into(),
        }),
        path_starts: (0..row_indices.len()).filter(|point| is_whole_series && is_path_start(point)).collect(),
        query: has_query.then(|| EmbeddingQuery {
            label: "Selected row",
            point: row_indices.binary_search(&selected_row).ok(),
            ..EmbeddingQuery::default()
        }),
        selection_param: Some(ROW_KEY),
        ..EmbeddingView::default()
    };
    caption += ", training and held out. A1 is view A's best feature.";
    let requested_name = &experiment.params.explorer.column_name;
    if !requested_name.is_empty() && explorer.find_requested_source().is_none() {
        caption += &format!(" The table has no column “{requested_name:.40}”.");
    }
    Panel::new("scatter", Column::Results, "Embedding", View::Embedding(Box::new(view))).with_caption(caption)
}

fn build_decoding_panel(explorer: Explorer) -> Panel {
    let create_panel = |table| Panel::new("decoding", Column::Results, "Decoding", View::Table(table));
    let empty_table = || Table { header: Vec::new(), rows: Vec::new() };
    let VariableSource::Column(column_index) = explorer.get_shown_source() else {
        return create_panel(empty_table()).with_caption("Colour by a column to see how well the features predict it.");
    };
    let variables = explorer.get_variables();
    let PointVariable { name, scale, .. } = &variables[0];
    let (column_type, score_name) = match scale {
        VariableScale::Linear => (ColumnType::Number, "R²".into()),
        VariableScale::Circular { .. } => (ColumnType::Angle, "R² of the cosine and sine".into()),
        VariableScale::Categorical { names } => {
            (ColumnType::Category, format!("accuracy among {} categories", names.len()))
        }
    };
    let mut panel = match explorer.decode_column() {
        Some([embedding, baseline]) => {
            let baseline_name = if explorer.source.recording.is_some() { "Smoothing + PCA" } else { "PCA of inputs" };
            let rows = [
                ("Embedding", [embedding.linear, embedding.nearest_neighbours]),
                (baseline_name, [baseline.linear, baseline.nearest_neighbours]),
                ("Chance", [embedding.chance; 2]),
            ];
            let mut caption =
                format!("Predicting “{name:.40}” from view A's features: {score_name}, on held-out rows.");
            if explorer.source.selection.column_indices[0].contains(&column_index) {
                caption += " The column is one of their inputs.";
            }
            create_panel(Table::from_scores(&["Features", "Linear", "Neighbours"], rows)).with_caption(caption)
        }
        None => {
            create_panel(empty_table()).with_caption(format!("“{name:.40}” has too few different values to decode."))
        }
    };
    if !explorer.experiment.explorer_state.text_columns.contains_key(&column_index) {
        for (option, _, label) in &ColumnType::OPTIONS[1..] {
            if *option != column_type {
                panel =
                    panel.with_action(format!("As {}", label.to_lowercase()), &[(COLUMN_TYPE_KEY, (*option).into())]);
            }
        }
    }
    panel
}

fn build_rows_panel(explorer: Explorer, selected_row: usize) -> Panel {
    let table = &explorer.source.selection.table;
    let mut column_indices = explorer.list_column_indices();
    let (column_count, shown_source) = (column_indices.len(), explorer.get_shown_source());
    column_indices.indirect_sort_by_key(|&index| VariableSource::Column(index) != shown_source);
    column_indices.truncate(MAX_LISTED_COLUMN_COUNT);
    let format_cell = |row_index: usize, column_index: usize| match explorer
        .experiment
        .explorer_state
        .text_columns
        .get(&column_index)
    {
        Some(texts) => texts.get_text(row_index).into(),
        None => format_number(table.columns[column_index].values[row_index]),
    };
    let build_row = |row_index: usize| {
        let row_number = row_index as i32 + 1;
        let header = Cell::new(row_number).with_action(&[(ROW_KEY, row_number.into())], row_index == selected_row);
        [header]
            .into_iter()
            .chain(column_indices.iter().map(|&index| Cell::new(format_cell(row_index, index))))
            .collect()
    };
    let first_row = selected_row.saturating_sub(LISTED_ROW_COUNT / 2).min(table.row_count - LISTED_ROW_COUNT);
    let headings = column_indices.iter().map(|&index| format!("{:.MAX_HEADING_LENGTH$}", table.columns[index].name));
    let view = Table {
        header: ["Row".into()].into_iter().chain(headings).collect(),
        rows: (first_row..first_row + LISTED_ROW_COUNT).map(build_row).collect(),
    };
    let mut caption = "Choose a row to mark its point.".to_owned();
    if column_count > MAX_LISTED_COLUMN_COUNT {
        caption += &format!(" {MAX_LISTED_COLUMN_COUNT} of the {} columns.", format_thousands(column_count));
    }
    Panel::new("rows", Column::Results, "Rows", View::Table(view)).with_caption(caption)
}

/// Rounds to four significant figures, but keeps every digit before the point. A missing value is empty.
fn format_number(value: f64) -> String {
    match value.abs() {
        magnitude if magnitude.is_nan() => String::new(),
        0.0 => "0".into(),
        1e-4..1e15 => {
            let factor = 10_f64.powi((3 - value.abs().log10().floor() as i32).max(0));
            ((value * factor).round() / factor).to_string()
        }
        _ => format!("{value:.3e}"),
    }
}
