//! Prepares a table for a saved run, and migrates the runs that earlier versions saved.

use std::collections::BTreeSet;

use super::{
    TABLE_INPUT, create_spec,
    explorer::build_column_action,
    params::{
        BLOCK_SPLIT_KEY, CLIP_KEY, DECORRELATE_KEY, DETECT_SORTING_KEY, SensesParams, TIME_LAG_KEY, TRIAL_KEY,
        VIEW_KEYS, WINDOWS_KEY,
    },
    recording::RecordingSource,
    source::TableSource,
    table_params::convert_options_to_values,
};
use crate::{
    datasets::table::{
        ReadOptions, Table,
        released_reader::{replace_rejected_characters, resolve_released_settings},
    },
    error::Result,
    playground::{
        inputs::{InputData, UserInputs},
        params::{Settings, Value, Values},
        views::format_column_names,
    },
};

/// Earlier versions filled a view that was not given with at most this many columns.
const EARLIER_MAX_VIEW_WIDTH: usize = 500;

/// Returns the table with only its selected columns, and explicit settings for whatever was inferred from the rest of
/// it. Returns `None` if there is no other column and no skipped line.
pub fn remove_unused_columns(
    source: &TableSource,
    params: &SensesParams,
    user_inputs: &UserInputs,
) -> Option<(UserInputs, Values)> {
    let TableSource { selection, is_sorted, recording, .. } = source;
    let table = &selection.table;
    let text = user_inputs.get_text(TABLE_INPUT)?;
    let trial_indices = recording.as_ref().map_or_default(|recording| recording.trials.column_indices.clone());
    let selected_indices =
        Vec::from_iter(BTreeSet::from_iter([selection.list_selected_columns(), trial_indices].concat()));
    if selected_indices.len() == table.columns.len() && table.skipped_line_count == 0 {
        return None;
    }
    let options = params.reading.to_options().expect("the run was created with these parameters");
    // The missing-value codes stay in the text, so that the parameter can still be changed.
    let raw_options = ReadOptions { missing_codes: Some(Vec::new()), ..options.clone() };
    let mut raw_table = Table::from_csv_with_options(text, &raw_options).expect("the run was created from this text");

    let options = ReadOptions { separator: Some(table.separator()), header: Some(table.header()), ..options };
    let mut changes = convert_options_to_values(&options);
    let get_names = |view: &Vec<usize>| view.iter().map(|&index| table.columns[index].name.clone()).collect();
    set_view_columns(&mut changes, selection.column_indices.each_ref().map(get_names));
    changes.insert(DETECT_SORTING_KEY.into(), false.into());
    changes.insert(BLOCK_SPLIT_KEY.into(), (params.use_block_split && !is_sorted).into());
    if table.find_columns(&params.explorer.column_name).iter().any(|index| !selected_indices.contains(index)) {
        changes.extend(build_column_action("").map(|(key, value)| (key.into(), value)));
    }
    match recording {
        Some(RecordingSource { trials, .. }) if !trials.column_indices.is_empty() => {
            // Only numbers are saved, so those of the trials replace labels that are text.
            let numbers = trials.label_rows().into_iter().map(|index| index as f64);
            for &index in trials.column_indices.iter().filter(|&&index| table.columns[index].first_text_cell.is_some())
            {
                raw_table.columns[index].values = numbers.clone().collect();
            }
            changes.insert(TRIAL_KEY.into(), Value::Text(format_column_names(&get_names(&trials.column_indices))));
        }
        _ if params.is_time_lagged => drop(changes.insert(TRIAL_KEY.into(), "none".into())),
        _ => {}
    }
    let text = raw_table.write_columns(&selected_indices);
    Some((UserInputs([(TABLE_INPUT.into(), InputData::Text(text))].into()), changes))
}

/// Adds to `values` the settings under which a run of an earlier version has the data that it had then.
pub fn migrate_saved_run(values: &mut Values, user_inputs: &mut UserInputs) -> Result<()> {
    // A saved run holds every parameter, and those versions did not have this one.
    if values.contains_key(WINDOWS_KEY) {
        return Ok(());
    }
    migrate_released_run(values, user_inputs)?;
    let Some(text) = user_inputs.get_text(TABLE_INPUT) else { return Ok(()) };
    if values.get(TIME_LAG_KEY) == Some(&true.into()) {
        values.insert(WINDOWS_KEY.into(), false.into());
    }
    let params = parse_params(values)?;
    let table = Table::from_csv_with_options(text, &params.reading.to_options()?)?;
    let views = table.resolve_views(&params.to_selection_request())?;
    if views.iter().any(|view| view.len() > EARLIER_MAX_VIEW_WIDTH) {
        let get_name = |index: usize| table.columns[index].name.clone();
        set_view_columns(
            values,
            views.map(|view| view.into_iter().take(EARLIER_MAX_VIEW_WIDTH).map(get_name).collect()),
        );
    }
    Ok(())
}

fn parse_params(values: &Values) -> Result<SensesParams> {
    let mut own_values = values.clone();
    own_values.retain(|key, _| key != "seed" && key != "preset");
    Ok(Settings::resolve(&create_spec().params, &[], &own_values)?.to_params())
}

/// If version 0.2.0 saved `values`, adds the settings under which the run has the same rows, columns, split, scaling
/// and predictions as it had then.
fn migrate_released_run(values: &mut Values, user_inputs: &mut UserInputs) -> Result<()> {
    if values.contains_key(CLIP_KEY) {
        return Ok(());
    }
    let mut params = parse_params(values)?;
    values.insert(DECORRELATE_KEY.into(), (params.feature_count == 1).into());
    if let Some(InputData::Text(text)) = user_inputs.0.get_mut(TABLE_INPUT) {
        for text in [&mut *text, &mut params.view_a_columns, &mut params.view_b_columns] {
            *text = replace_rejected_characters(text);
        }
        let (options, column_names) = resolve_released_settings(text, &params.to_selection_request())?;
        values.extend(convert_options_to_values(&options));
        values.extend([CLIP_KEY, DETECT_SORTING_KEY].map(|key| (key.into(), false.into())));
        set_view_columns(values, column_names);
    }
    Ok(())
}

fn set_view_columns(values: &mut Values, column_names: [Vec<String>; 2]) {
    for (key, names) in VIEW_KEYS.into_iter().zip(column_names) {
        values.insert(key.into(), Value::Text(format_column_names(&names)));
    }
}
