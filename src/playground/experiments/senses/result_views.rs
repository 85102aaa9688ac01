//! The results column: reference metrics, warnings and views of the learned features.

use ndarray::s;

use super::{
    experiment::{Baselines, SensesExperiment},
    explorer::Explorer,
    input_views::{MAX_PLOTTED_LATENT, VIEW_LABELS, draw_digit},
    source::DataSource,
    table_params::MISSING_KEY,
};
use crate::{
    evaluation::{Cca, ViewAgreement},
    fitting::{Diagnosis, Verdict},
    math::sorting::IndirectSort,
    playground::{
        evaluation_set::Evaluation,
        experiment::{Dashboard, Metrics},
        params::{Column, Values},
        views::{Axis, ColourRole, Gallery, Panel, Plot, ReferenceMetric, SeriesStyle, Tile, View},
    },
};

const SCATTER_POINT_COUNT: usize = 400;
/// Overfitting is reported if the training score exceeds the held-out score by more than this.
const OVERFITTING_THRESHOLD: f64 = 0.15;
/// On the signals, a lower correlation between the modules means that training has not converged.
const MIN_CONVERGED_AGREEMENT: f64 = 0.2;

/// Builds a dashboard with the panels of the results column only.
pub fn build_results_dashboard(
    experiment: &SensesExperiment,
    evaluation: &Evaluation,
    metrics: &Metrics,
    baselines: &Baselines,
) -> Dashboard {
    let agreement = ViewAgreement::new(evaluation.training.outputs.view(), evaluation.held_out.outputs.view());
    let is_recording = experiment.source.get_recording().is_some();
    let has_one_feature = experiment.params.feature_count == 1;
    let mut panels = match &experiment.source {
        DataSource::Signals(_) => vec![build_ground_truth_scatter(evaluation, experiment.params.test_latent)],
        DataSource::Digits => vec![build_ranked_digit_gallery(experiment, &agreement)],
        DataSource::Table(source) => (source.functions.build_explorer_panels)(Explorer { experiment, source }),
    };
    if !has_one_feature {
        panels.push(build_correlation_bars(&agreement, baselines, is_recording));
        if matches!(experiment.source, DataSource::Signals(_)) {
            panels = panels.into_iter().map(Panel::with_half_width).collect();
        }
    }
    let (score_label, supervision_note) = match experiment.source {
        DataSource::Signals(_) => {
            ("Correlation with the cause", "Ground truth only scores, and fits the plots' sign and scale.")
        }
        _ if has_one_feature => ("Correlation between views", "No labels are used. The score is on held-out examples."),
        _ => ("Mean correlation between views", "No labels are used. Features are paired on the training examples."),
    };
    Dashboard {
        objective_label: "Information (nats)",
        score_label,
        supervision_note,
        reference_metrics: list_reference_metrics(metrics, baselines, is_recording),
        formula_values: baselines.list_formula_values(),
        warning: [diagnose_training(experiment, metrics, &agreement), report_missing_codes(experiment)]
            .into_iter()
            .flatten()
            .reduce(|first, second| first + " " + &second),
        panels,
    }
}

fn list_reference_metrics(metrics: &Metrics, baselines: &Baselines, is_recording: bool) -> Vec<ReferenceMetric> {
    let mut references = vec![match metrics.get("shuffled") {
        Some(&value) => ReferenceMetric {
            label: "Shuffled",
            value,
            help: "A permutation test: the best of 19 random pairings of held-out views A and B.",
        },
        None => ReferenceMetric { label: "Chance", value: 0.0, help: "Outputs that are independent of the cause." },
    }];
    references.extend(metrics.get("changes").map(|&value| ReferenceMetric {
        label: "First differences",
        value,
        help: "The score of the outputs' changes from row to row. It is low if the views only share a trend.",
    }));
    let baselines = describe_baselines(is_recording).into_iter().zip([&baselines.cca, &baselines.pca]);
    references.extend(baselines.map(|((label, help), result)| ReferenceMetric { label, value: result.score, help }));
    references
}

/// Returns the label and the help of [`Baselines::cca`] and of [`Baselines::pca`].
fn describe_baselines(is_recording: bool) -> [(&'static str, &'static str); 2] {
    match is_recording {
        true => [
            ("Linear SFA", "Slow feature analysis: the linear features of a window that change least over the lag."),
            ("Smoothing + PCA", "The principal components of the columns' means over a window."),
        ],
        false => [
            ("Linear CCA", "The linear features of the two views that are most correlated."),
            ("PCA", "The linear features of each view with the most variance."),
        ],
    }
}

/// Returns a warning, in the last third of the schedule, if the score is not significant or training has failed.
fn diagnose_training(experiment: &SensesExperiment, metrics: &Metrics, agreement: &ViewAgreement) -> Option<String> {
    let trainer = &experiment.context.trainer;
    if 3 * trainer.step() < 2 * trainer.stages()[0].step_count {
        return None;
    }
    let (score, training_score) = (metrics["score"], metrics["trainingScore"]);
    let diagnosis = experiment.source.get_recording().map(|recording| recording.diagnose_features(&experiment.context));
    if let Some(Diagnosis { finding, .. }) = diagnosis.filter(|diagnosis| diagnosis.verdict != Verdict::SharedSignal) {
        Some(finding + ".")
    } else if metrics.get("shuffled").is_some_and(|&threshold| score <= threshold) {
        Some("Shuffled views agree as well, so nothing has been found.".into())
    } else if experiment.find_step_indices().is_some_and(|start_indices| agreement.may_be_spurious(&start_indices)) {
        Some(
            "The views share a trend, but their first differences are unrelated. The correlation may be spurious."
                .into(),
        )
    } else if training_score - score > OVERFITTING_THRESHOLD {
        Some(format!("Overfitting: {training_score:.2} on training examples, but {score:.2} on held-out ones."))
    } else if matches!(experiment.source, DataSource::Signals(_)) && metrics["agreement"] < MIN_CONVERGED_AGREEMENT {
        Some("Stuck: the modules have found nothing to agree on.".into())
    } else {
        None
    }
}

/// Returns a notice if numbers in the selected columns were taken for missing values without the user's instruction.
fn report_missing_codes(experiment: &SensesExperiment) -> Option<String> {
    let DataSource::Table(table) = &experiment.source else { return None };
    let codes = table.selection.format_missing_codes().filter(|_| experiment.params.reading.detects_missing_codes())?;
    Some(format!("Read as missing values: {codes}. If they are measurements, set \"{MISSING_KEY}\" to none."))
}

fn build_ground_truth_scatter(evaluation: &Evaluation, test_latent: f64) -> Panel {
    let held_out = &evaluation.held_out;
    let y_axis = Axis::with_range("Prediction", -MAX_PLOTTED_LATENT, MAX_PLOTTED_LATENT);
    let mut plot = Plot::new(Axis::with_range("Latent cause", -1.0, 1.0), y_axis);
    for (view_index, cca) in Cca::fit_per_module(evaluation.training.predictions()).iter().enumerate() {
        let predictions = cca.predict_targets(held_out.outputs.slice(s![view_index, .., ..SCATTER_POINT_COUNT]));
        let latents = held_out.ground_truth.slice(s![view_index, 0, ..]);
        let points = latents.iter().copied().zip(predictions.clamp(-MAX_PLOTTED_LATENT, MAX_PLOTTED_LATENT));
        plot =
            plot.with_series(VIEW_LABELS[view_index], SeriesStyle::Scatter, ColourRole::Category(view_index), points);
    }
    let plot = plot.with_marker(test_latent, "").with_drag_param("cause");
    Panel::new("scatter", Column::Results, "Prediction against ground truth", View::Plot(plot))
}

/// Shows, for each of view A's first three canonical variates, the digits at evenly spaced quantiles.
fn build_ranked_digit_gallery(experiment: &SensesExperiment, agreement: &ViewAgreement) -> Panel {
    let variates = &agreement.variates[0];
    let example_count = variates.ncols();
    let (column_count, row_count) = (14, variates.nrows().min(3));
    let select_quantiles = |variate_index: usize| {
        let mut example_indices = Vec::from_iter(0..example_count);
        example_indices
            .indirect_sort_by(|&a, &b| variates[[variate_index, a]].total_cmp(&variates[[variate_index, b]]));
        (0..column_count).map(move |column| example_indices[(2 * column + 1) * example_count / (2 * column_count)])
    };
    let build_tile = |example_index| Tile {
        raster: draw_digit(experiment, example_index),
        is_selected: false,
        values: Values::new(),
    };
    let tiles = (0..row_count).flat_map(select_quantiles).map(build_tile).collect();
    let title = "Digits from low to high, a row for each top feature";
    Panel::new("ranked", Column::Results, title, View::Gallery(Gallery { tiles, column_count, row_count }))
}

fn build_correlation_bars(agreement: &ViewAgreement, baselines: &Baselines, is_recording: bool) -> Panel {
    let [(cca_label, _), (pca_label, _)] = describe_baselines(is_recording);
    let correlations = agreement.compute_correlations();
    let to_bars =
        |values: &[f64]| Vec::from_iter(values.iter().enumerate().map(|(index, &value)| (index as f64, value)));
    let plot =
        Plot::new(Axis::with_categories("Feature", 1..=correlations.len()), Axis::with_range("Correlation", 0.0, 1.0))
            .with_series("Imax", SeriesStyle::Bars, ColourRole::Accent, to_bars(&correlations))
            .with_series(cca_label, SeriesStyle::Bars, ColourRole::Category(2), to_bars(&baselines.cca.correlations))
            .with_series(pca_label, SeriesStyle::Bars, ColourRole::Muted, to_bars(&baselines.pca.correlations));
    Panel::new("pairs", Column::Results, "Correlations", View::Plot(plot))
}
