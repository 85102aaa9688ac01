//! Exports every row's learned features as CSV.

use super::{
    TABLE_INPUT,
    experiment::SensesExperiment,
    recording::RecordingSource,
    source::{DataSource, MAX_EVALUATION_BATCH_SIZE},
};
use crate::{
    datasets::table::{ColumnSelection, encode_csv, escape_formulas},
    playground::inputs::UserInputs,
};

/// The columns that precede the features: a table's line numbers and unused columns, or the built-in data's label.
struct CarriedColumns<'a> {
    names: Vec<String>,
    /// The cells of each record, and whether it is a row of the dataset.
    records: Box<dyn Iterator<Item = (Vec<String>, bool)> + 'a>,
    /// The number of rows of the dataset.
    row_count: usize,
}

/// Writes one record for each row of the source: its number, its carried cells, its split, and both modules' features.
/// A module's features are empty if its view of the row has a missing value.
pub fn write_features_csv(experiment: &SensesExperiment, user_inputs: &UserInputs) -> Vec<u8> {
    let SensesExperiment { params, source, dataset, .. } = experiment;
    let carried = match source {
        DataSource::Signals(_) => CarriedColumns::from_labels("cause", &dataset.ground_truth),
        DataSource::Digits => CarriedColumns::from_labels("digit", &dataset.ground_truth),
        DataSource::Table(table) => {
            let text = table.built_in_text.as_deref().or(user_inputs.get_text(TABLE_INPUT));
            let text = text.expect("the table was parsed from `user_inputs`");
            CarriedColumns::from_table(&table.selection, text)
        }
    };
    let (view_names, mut results): (&[&str], Box<dyn Iterator<Item = _>>) = match source.get_recording() {
        Some(recording) => (&["A"], Box::new(iter_recording_cells(experiment, recording))),
        None => (&["A", "B"], Box::new(iter_result_cells(experiment, carried.row_count))),
    };
    let mut skipped_cells = vec![String::new(); 1 + view_names.len() * params.feature_count];
    skipped_cells[0] = "unused".into();

    let header = build_header(&carried.names, view_names, params.feature_count);
    let records = carried.records.enumerate().map(|(record_index, (cells, is_data))| {
        let result_cells =
            if is_data { results.next().expect("each data row has a result") } else { skipped_cells.clone() };
        [vec![(record_index + 1).to_string()], cells, result_cells].concat()
    });
    encode_csv(&mut [header].into_iter().chain(records))
}

/// Iterates over the split and the features of each of the dataset's `row_count` rows.
fn iter_result_cells(experiment: &SensesExperiment, row_count: usize) -> impl Iterator<Item = Vec<String>> {
    let SensesExperiment { dataset, context, .. } = experiment;
    let mut split_names = vec!["unused"; row_count];
    for (examples, split_name) in [(&dataset.split.training, "training"), (&dataset.split.held_out, "held out")] {
        examples.iter().flatten().for_each(|&row_index| split_names[row_index] = split_name);
    }
    let convert_to_features = experiment.fit_feature_transform();
    (0..row_count).step_by(MAX_EVALUATION_BATCH_SIZE).flat_map(move |batch_start| {
        let row_range = batch_start..row_count.min(batch_start + MAX_EVALUATION_BATCH_SIZE);
        let examples = Vec::from_iter(row_range.clone().map(|row_index| [row_index; 2]));
        let features = convert_to_features(context.predict_batch(dataset.build_batch(&examples).inputs));
        Vec::from_iter(row_range.map(|row_index| {
            let mut cells = vec![split_names[row_index].to_owned()];
            for (view, view_features) in dataset.views.iter().zip(features.outer_iter()) {
                let is_complete = !view.get_row(row_index).any(f64::is_nan);
                let format_feature =
                    |&feature: &f64| if is_complete { (feature as f32).to_string() } else { String::new() };
                cells.extend(view_features.column(row_index - batch_start).iter().map(format_feature));
            }
            cells
        }))
    })
}

/// As [`iter_result_cells`], for a recording, which has one module.
fn iter_recording_cells(
    experiment: &SensesExperiment,
    recording: &RecordingSource,
) -> impl Iterator<Item = Vec<String>> {
    let features = recording.get_row_features(&experiment.context);
    let mut split_names = vec!["unused"; features.nrows()];
    let split = &recording.series.split;
    for (segments, split_name) in
        [(&split.training, "training"), (&split.validation, "validation"), (&split.test, "held out")]
    {
        recording.iter_rows(segments).for_each(|row_index| split_names[row_index] = split_name);
    }
    split_names.into_iter().enumerate().map(move |(row_index, split_name)| {
        let format_feature = |feature: &f32| if feature.is_nan() { String::new() } else { feature.to_string() };
        [split_name.to_owned()].into_iter().chain(features.row(row_index).iter().map(format_feature)).collect()
    })
}

impl<'a> CarriedColumns<'a> {
    fn from_labels(name: &str, labels: &'a [f64]) -> Self {
        let records = Box::new(labels.iter().map(|&label| (vec![(label as f32).to_string()], true)));
        Self { names: vec![name.into()], records, row_count: labels.len() }
    }

    fn from_table(selection: &'a ColumnSelection, text: &'a str) -> Self {
        let table = &selection.table;
        let selected_indices = selection.list_selected_columns();
        let column_indices = Vec::from_iter((0..table.columns.len()).filter(|index| !selected_indices.contains(index)));
        let mut names = vec!["line".to_owned()];
        names.extend(column_indices.iter().map(|&index| escape_formulas(&table.columns[index].name)));
        let records = table.read_all_rows(text).map(move |row| {
            let mut cells = vec![row.line_number.to_string()];
            cells.extend(column_indices.iter().map(|&index| escape_formulas(row.get_text(index))));
            (cells, table.line_numbers.binary_search(&row.line_number).is_ok())
        });
        Self { names, records: Box::new(records), row_count: table.row_count }
    }
}

/// Returns the column names. One of `carried_names` that collides with another name gets the suffix " (yours)".
fn build_header(carried_names: &[String], view_names: &[&str], feature_count: usize) -> Vec<String> {
    let mut header = [&["row".into()], carried_names, &["split".into()]].concat();
    header.extend(view_names.iter().flat_map(|view| (1..=feature_count).map(move |number| format!("{view}{number}"))));
    for index in (1..=carried_names.len()).rev() {
        while header.iter().filter(|&name| *name == header[index]).count() > 1 {
            header[index] += " (yours)";
        }
    }
    header
}
