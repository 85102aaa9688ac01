//! Each method's formula above its raw outputs, and the methods' metrics by step.

use std::convert::identity;

use ndarray::s;

use super::{
    comparison::{DotDataset, ObjectiveComparison},
    methods::{METHODS, Method},
};
use crate::{
    datasets::{dot_strips::MAX_DISPARITY, transpose_inputs},
    evaluation::Cca,
    math::statistics::centre_rows,
    playground::{
        evaluation_set::EvaluatedSet,
        experiment::{Dashboard, MetricChart, MetricLine, Metrics},
        experiments::common::{dot_patches, dot_strips},
        params::Column,
        views::{Axis, ColourRole, Panel, Plot, ReferenceMetric, SeriesStyle, View},
    },
};

const SCATTER_POINT_COUNT: usize = 180;
/// An output axis extends at least this far from zero, so that a collapse is visible.
const MIN_AXIS_LIMIT: f64 = 0.5;
/// Outputs with a smaller standard deviation are reported as collapsed.
const COLLAPSE_THRESHOLD: f64 = 0.01;
/// The distance between the dots of adjacent modules, as a fraction of that between methods.
const MODULE_SPACING: f64 = 0.17;
/// The legends for one latent variable and for two. Bit `i` of an index is set if latent `i` is positive.
const SIGN_LABELS: [&[&str]; 2] = [
    &["True disparity below 0", "above 0"],
    &["True shift: left and up", "right and up", "left and down", "right and down"],
];

pub fn build_dashboard(comparison: &ObjectiveComparison, metrics: &Metrics) -> Dashboard {
    let context = comparison.imax_context();
    let (score_label, mut panels) = match &comparison.dataset {
        DotDataset::Strips(dataset) => {
            let disparity = comparison.params.strips.test_disparity;
            let stereo_panel = dot_strips::build_stereo_panel(context, dataset, disparity);
            let prediction_panel = build_prediction_panel(comparison, &[disparity], "Disparity (px)");
            ("Imax's correlation with depth", vec![stereo_panel, prediction_panel])
        }
        DotDataset::Patches(dataset) => {
            let shifts = comparison.params.patches.get_test_shifts();
            let stereo_panel = dot_patches::build_stereo_panel(context, dataset, shifts);
            let prediction_panel = build_prediction_panel(comparison, &shifts, "Horizontal shift (px)");
            ("Imax's smallest canonical correlation", vec![stereo_panel, prediction_panel])
        }
    };
    for (method_index, method) in METHODS.iter().enumerate() {
        let has_legend = method_index + 1 == METHODS.len();
        panels.push(build_method_panel(
            method,
            &comparison.evaluate_method(method_index).held_out,
            metrics,
            has_legend,
        ));
    }
    Dashboard {
        objective_label: "Imax's information (nats)",
        score_label,
        supervision_note: "Marked terms prevent collapse. Labels are not used in training.",
        reference_metrics: vec![
            ReferenceMetric { label: "Chance", value: 0.0, help: "Outputs that are independent of the ground truth." },
            ReferenceMetric {
                label: "Linear CCA",
                value: metrics["ccaScore"],
                help: "The linear projections of the pixels that correlate best between neighbours, in closed form.",
            },
        ],
        formula_values: Metrics::new(),
        warning: None,
        panels,
    }
}

pub fn list_metric_charts() -> Vec<MetricChart> {
    let list_lines = |suffix: &str| {
        Vec::from_iter(METHODS.iter().map(|method| MetricLine {
            metric_key: method.format_metric_key(suffix),
            label: method.short_name.into(),
            colour: method.colour,
        }))
    };
    vec![
        MetricChart {
            id: "race",
            title: "Comparison of objectives",
            y_axis: Axis::with_range("Score, held out", 0.0, 1.0),
            transform: identity,
            lines: list_lines("Score"),
        },
        MetricChart {
            id: "spread",
            title: "Spread of the outputs",
            y_axis: Axis::with_range("log₁₀ standard deviation", -3.0, 1.0),
            transform: f64::log10,
            lines: list_lines("Spread"),
        },
    ]
}

/// Plots a single output against the ground truth, or two outputs against each other. They are centred but not scaled,
/// and coloured by the signs of the ground truth.
fn build_method_panel(method: &Method, held_out: &EvaluatedSet, metrics: &Metrics, has_legend: bool) -> Panel {
    let outputs = centre_rows(held_out.outputs.slice(s![0, .., ..SCATTER_POINT_COUNT]).to_owned());
    let limit = outputs.iter().fold(MIN_AXIS_LIMIT, |limit, output| output.abs().max(limit));
    let create_output_axis = |label| Axis::with_range(label, -limit, limit);
    let (mut plot, x_values) = match outputs.nrows() {
        1 => (
            Plot::new(
                Axis::with_range("True disparity (px)", -MAX_DISPARITY, MAX_DISPARITY),
                create_output_axis("Output"),
            ),
            held_out.ground_truth.slice(s![0, 0, ..]),
        ),
        _ => (Plot::new(create_output_axis("Output 2"), create_output_axis("Output 1")), outputs.row(1)),
    };
    let compute_sign_index = |example: usize| {
        let latents = held_out.ground_truth.slice(s![0, .., example]);
        latents.iter().enumerate().map(|(bit, &latent)| usize::from(latent > 0.0) << bit).sum::<usize>()
    };
    for (sign_index, &label) in SIGN_LABELS[outputs.nrows() - 1].iter().enumerate() {
        let examples = (0..SCATTER_POINT_COUNT).filter(|&example| compute_sign_index(example) == sign_index);
        let points = examples.map(|example| (x_values[example], outputs[[0, example]]));
        let label = if has_legend { label } else { "" };
        plot = plot.with_series(label, SeriesStyle::Scatter, ColourRole::Category(sign_index), points);
    }
    let title = match metrics[&method.format_metric_key("Spread")] < COLLAPSE_THRESHOLD {
        true => format!("{}: collapsed", method.name),
        false => format!("{}: {:.3}", method.name, metrics[&method.format_metric_key("Score")]),
    };
    Panel::new(method.id, Column::Model, title, View::Plot(plot))
        .with_formula(method.formulas[outputs.nrows() - 1])
        .with_half_width()
}

/// Shows each drawn module's prediction of the first of `latents` for the example shown, by method. A linear decoder is
/// fitted on the training set.
fn build_prediction_panel(comparison: &ObjectiveComparison, latents: &[f64], latent_label: &str) -> Panel {
    let imax_context = comparison.imax_context();
    let module_count = imax_context.architecture().module_count;
    let example = comparison.dataset.as_dataset().render_latent_sweep(
        latents,
        1,
        module_count,
        &imax_context.create_display_rng(1),
    );
    let limit = 1.5 * MAX_DISPARITY;
    let method_axis = Axis::with_categories("", METHODS.iter().map(|method| method.short_name));
    let truth_line = [-0.5, METHODS.len() as f64 - 0.5].map(|x| (x, latents[0]));
    let mut plot = Plot::new(method_axis, Axis::with_range(latent_label, -limit, limit)).with_series(
        "Ground truth",
        SeriesStyle::Dashed,
        ColourRole::Reference,
        truth_line,
    );
    for (method_index, method) in METHODS.iter().enumerate() {
        let outputs = match comparison.contexts.get(method_index) {
            Some(context) => context.predict_batch(example.clone()),
            None => {
                comparison.cca.compute_outputs(transpose_inputs(&imax_context.scaler.transform(example.clone())).view())
            }
        };
        let training = &comparison.evaluate_method(method_index).training;
        let decoder = Cca::fit(training.outputs.slice(s![0, .., ..]), training.ground_truth.slice(s![0, .., ..]), 0.0);
        let shown_count = module_count.min(dot_strips::SHOWN_PATCH_COUNT);
        let points = outputs.outer_iter().take(shown_count).enumerate().map(|(module_index, module)| {
            let offset = MODULE_SPACING * (module_index as f64 - (shown_count - 1) as f64 / 2.0);
            (method_index as f64 + offset, decoder.predict_targets(module)[[0, 0]].clamp(-limit, limit))
        });
        plot = plot.with_series("", SeriesStyle::Dots, method.colour, points);
    }
    Panel::new("answers", Column::Input, "Predictions by method, one dot per module", View::Plot(plot))
}
