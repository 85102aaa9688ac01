//! Ranks a table's input columns by their contribution to the features that the two views share.

use ndarray::{Array1, Axis, aview1, s};

use super::{experiment::SensesExperiment, explorer::build_column_action, source::TableSource};
use crate::{
    datasets::table::{encode_csv, escape_formulas},
    evaluation::{Cca, compute_input_sensitivities},
    math::sorting::IndirectSort,
    playground::{
        experiment::EvaluationSize,
        params::Column,
        views::{Cell, Panel, Table, View},
    },
};

const SHOWN_COLUMN_COUNT: usize = 12;
/// The derivatives are averaged over at most this many training rows.
const MAX_EXAMPLE_COUNT: usize = 256;
const VIEW_NAMES: [&str; 2] = ["A", "B"];

/// Returns the name of each column of a view and its share of the total contribution, the largest first.
///
/// A column's contribution is the mean squared derivative of the canonical variates with respect to its standardised
/// value. Each variate is first scaled by its held-out correlation, so that one that is noise does not count.
fn rank_columns<'a>(experiment: &SensesExperiment, source: &'a TableSource, view_index: usize) -> Vec<(&'a str, f64)> {
    let sensitivities = match &source.recording {
        Some(recording) => recording.compute_sensitivities(&experiment.context),
        None => compute_view_sensitivities(experiment, view_index),
    };
    let selection = &source.selection;
    let names = selection.column_indices[view_index].iter().map(|&index| selection.table.columns[index].name.as_str());
    // The input of a constant column is always zero, whatever its weights are.
    let scales = &experiment.dataset.views[view_index].scaler.scale;
    let contributions = sensitivities.iter().zip(scales).map(|(&value, &scale)| if scale > 0.0 { value } else { 0.0 });
    let mut ranking = Vec::from_iter(names.zip(contributions));
    let total = ranking.iter().map(|(_, contribution)| contribution).sum::<f64>() + f64::MIN_POSITIVE;
    ranking.iter_mut().for_each(|(_, contribution)| *contribution /= total);
    ranking.indirect_sort_by(|a, b| b.1.total_cmp(&a.1));
    ranking
}

fn compute_view_sensitivities(experiment: &SensesExperiment, view_index: usize) -> Array1<f64> {
    let context = &experiment.context;
    let evaluation = context.evaluate_network(EvaluationSize::Full);
    let (training, held_out) = (&evaluation.training, &evaluation.held_out.outputs);
    let cca = Cca::fit(training.outputs.slice(s![0, .., ..]), training.outputs.slice(s![1, .., ..]), 0.0);
    let correlations = cca.compute_correlations(held_out.slice(s![0, .., ..]), held_out.slice(s![1, .., ..]));
    let readout = &cca.directions[view_index] * &aview1(&correlations).insert_axis(Axis(1));
    let inputs = training.inputs.slice(s![..training.inputs.dim().0.min(MAX_EXAMPLE_COUNT), view_index, ..]);
    let weight_set = context.get_module_weights(view_index);
    compute_input_sensitivities(context.architecture(), weight_set, inputs, readout.view())
}

/// Lists the first columns of the shown view. A click on one colours the explorer by it.
pub fn build_ranking_panel(experiment: &SensesExperiment, source: &TableSource) -> Panel {
    let view_index = if source.recording.is_some() { 0 } else { experiment.params.shown_view as usize };
    let ranking = rank_columns(experiment, source, view_index);
    let build_row = |&(name, share): &(&str, f64)| {
        let is_selected = name == experiment.params.explorer.column_name;
        let share_cell =
            Cell::new(format!("{:.1}%", 100.0 * share)).with_bar(share / ranking[0].1.max(f64::MIN_POSITIVE));
        vec![Cell::new(name).with_action(&build_column_action(name), is_selected), share_cell]
    };
    let table = Table {
        header: ["Column", "Contribution"].map(String::from).into(),
        rows: ranking.iter().take(SHOWN_COLUMN_COUNT).map(build_row).collect(),
    };
    let mut caption = "Shares of the features' sensitivity.".to_owned();
    if ranking.len() > SHOWN_COLUMN_COUNT {
        caption += &format!(" Top {SHOWN_COLUMN_COUNT} of {}.", ranking.len());
    }
    let title = match source.recording {
        Some(_) => "Top columns".into(),
        None => format!("Top columns of view {}", VIEW_NAMES[view_index]),
    };
    Panel::new("network", Column::Model, title, View::Table(table)).with_caption(caption)
}

/// Writes the whole ranking of both views.
pub fn write_ranking_csv(experiment: &SensesExperiment, source: &TableSource) -> Vec<u8> {
    let records = VIEW_NAMES.into_iter().enumerate().flat_map(|(view_index, view_name)| {
        let ranking = rank_columns(experiment, source, view_index).into_iter();
        ranking.map(move |(name, share)| vec![view_name.into(), escape_formulas(name), (share as f32).to_string()])
    });
    encode_csv(&mut [["view", "column", "contribution"].map(String::from).into()].into_iter().chain(records))
}
