//! How the two shifts lie in the output plane, and how well each can be decoded.

use ndarray::{Array1, Array2, Array3, ArrayView2, s};

use super::{FeaturesParams, ObjectiveKind};
use crate::{
    data::Inputs,
    datasets::{SyntheticDataset, dot_field::DotPatchDataset, dot_strips::MAX_DISPARITY},
    evaluation::{Cca, baselines, compute_canonical_correlation_range},
    math::{
        linalg::invert_positive_definite,
        statistics::{centre_rows, compute_centred_variance, compute_correlation, compute_covariance},
    },
    model::BatchWorkspace,
    playground::{
        evaluation_set::Evaluation,
        experiment::{Dashboard, EvaluationSize, Metrics},
        experiments::common::{
            dot_patches,
            network_diagram::{NetworkDiagram, TuningSweep},
            plots::build_prediction_scatter,
        },
        params::Column,
        training_context::TrainingContext,
        views::{Axis, ColourRole, Panel, Plot, ReferenceMetric, SeriesStyle, View},
    },
};

/// The embedding panel shows a square grid of shifts with this many points on each side.
const GRID_SIZE: usize = 5;
const PATCHES_PER_GRID_POINT: usize = 40;
const TUNING_POINT_COUNT: usize = 5;
const SCATTER_POINT_COUNT: usize = 300;
/// In pixels.
const MAX_PLOTTED_SHIFT: f64 = 1.5 * MAX_DISPARITY;
/// In standard deviations.
const MAX_PLOTTED_OUTPUT: f64 = 2.5;
/// Outputs with a larger absolute correlation are reported as redundant.
const REDUNDANCY_THRESHOLD: f64 = 0.95;

pub struct ViewCache {
    diagram: NetworkDiagram,
    stereo_panel: Panel,
    /// Patches for each grid point, with the horizontal shift varying fastest.
    grid_examples: BatchWorkspace,
    baselines: Vec<ReferenceMetric>,
}

impl ViewCache {
    pub(super) fn new(context: &TrainingContext, dataset: &DotPatchDataset, params: &FeaturesParams) -> Self {
        let to_shift = |index: usize| MAX_DISPARITY * (2.0 * index as f64 / (GRID_SIZE - 1) as f64 - 1.0);
        let grid_shifts =
            (0..GRID_SIZE * GRID_SIZE).flat_map(|index| [to_shift(index % GRID_SIZE), to_shift(index / GRID_SIZE)]);
        let grid_inputs = dataset.render_latent_sweep(
            &Vec::from_iter(grid_shifts),
            PATCHES_PER_GRID_POINT,
            1,
            &context.create_display_rng(2),
        );
        Self {
            diagram: create_diagram(context, dataset, params),
            stereo_panel: dot_patches::build_stereo_panel(context, dataset, params.dots.get_test_shifts()),
            grid_examples: context.create_workspace(grid_inputs),
            baselines: compute_baselines(context, dataset.patch_size),
        }
    }

    pub(super) fn build_dashboard(
        &mut self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        params: &FeaturesParams,
    ) -> Dashboard {
        let (network_panel, example_outputs) = self.diagram.build_panel(context);
        let module_index = self.diagram.module_index;
        let test_shifts = params.dots.get_test_shifts();
        let outputs = evaluation.held_out.outputs.slice(s![module_index, .., ..]);
        let decoders = Cca::fit_per_module(evaluation.training.predictions());
        let predictions = decoders[module_index].predict_targets(outputs);
        let build_scatter_panel = |latent_index: usize, key, title| {
            let true_shifts = evaluation.held_out.ground_truth.slice(s![module_index, latent_index, ..]);
            let points = true_shifts.into_iter().zip(predictions.row(latent_index)).take(SCATTER_POINT_COUNT);
            let points = points.map(|(&shift, &prediction)| (shift, clamp_shift(prediction)));
            let colour = ColourRole::Category(latent_index);
            let plot = build_prediction_scatter(
                "True (px)",
                MAX_DISPARITY,
                create_shift_axis("Predicted (px)"),
                colour,
                points,
            )
            .with_marker(test_shifts[latent_index], "")
            .with_drag_param(key);
            Panel::new(key, Column::Results, title, View::Plot(plot)).with_half_width()
        };

        let correlation = compute_correlation(outputs.row(0), outputs.row(1));
        let is_second_half = 2 * context.trainer.step() > context.trainer.stages()[0].step_count;
        let mut formula_values = compute_determinant_terms(&evaluation.held_out.outputs);
        formula_values.insert("outputCorrelation".into(), correlation);
        let grid_outputs = self.grid_examples.compute_outputs(context.get_module_weights(module_index));
        Dashboard {
            objective_label: match params.objective {
                ObjectiveKind::LogDeterminant => "Information (nats)",
                ObjectiveKind::ModelTwo => "Information per output (nats)",
            },
            score_label: "Smallest canonical correlation",
            supervision_note: "True shifts only fit the linear decoder, on other examples.",
            reference_metrics: self.baselines.clone(),
            formula_values,
            warning: (correlation.abs() > REDUNDANCY_THRESHOLD && is_second_half)
                .then(|| format!("Outputs 1 and 2 are near copies: their correlation is {correlation:.2}.")),
            panels: vec![
                self.stereo_panel.clone(),
                build_prediction_panel(&example_outputs, &decoders, test_shifts),
                network_panel,
                build_embedding_panel(grid_outputs.slice(s![0, .., ..]), outputs),
                build_scatter_panel(0, "horizontal", "Horizontal shift"),
                build_scatter_panel(1, "vertical", "Vertical shift"),
            ],
        }
    }
}

/// Creates the diagram of one module, with its tuning to the horizontal shift at the vertical shift shown.
fn create_diagram(context: &TrainingContext, dataset: &DotPatchDataset, params: &FeaturesParams) -> NetworkDiagram {
    let test_shifts = params.dots.get_test_shifts();
    let test_example =
        dataset.render_latent_sweep(&test_shifts, 1, params.network.module_count, &context.create_display_rng(1));
    let horizontal_shifts = Array1::linspace(-MAX_DISPARITY, MAX_DISPARITY, TUNING_POINT_COUNT);
    let latents =
        Vec::from_iter(horizontal_shifts.into_iter().flat_map(|shift| [shift, params.dots.test_vertical_shift]));
    let tuning = TuningSweep::from_dataset(context, dataset, Axis::new("Horizontal shift (px)"), &latents);
    let draw_patch = |patch: &[f32]| dot_patches::draw_patch(dataset, patch);
    NetworkDiagram::new(context, params.network.get_shown_module_index(), test_example, draw_patch, tuning)
}

/// Scores the baselines as the network is scored, by the smallest canonical correlation.
fn compute_baselines(context: &TrainingContext, patch_size: usize) -> Vec<ReferenceMetric> {
    let Evaluation { training, held_out, .. } = &*context.evaluate_network(EvaluationSize::Full);
    let compute_score = |predict: &dyn Fn(&Inputs) -> Array3<f64>| {
        let [smallest, _] = compute_canonical_correlation_range(
            training.pair_with_ground_truth(&predict(&training.inputs)),
            held_out.pair_with_ground_truth(&predict(&held_out.inputs)),
        );
        smallest
    };
    let predict_linear = baselines::fit_linear_baseline(training.inputs.view(), training.ground_truth.view());
    vec![
        ReferenceMetric { label: "Chance", value: 0.0, help: "Outputs that miss either of the shifts." },
        ReferenceMetric {
            label: "Supervised linear",
            value: compute_score(&|inputs| predict_linear(inputs.view())),
            help: "A linear map of the pixels, fitted to the true shifts.",
        },
        ReferenceMetric {
            label: "Lucas-Kanade",
            value: compute_score(&|inputs| baselines::estimate_lucas_kanade_shifts(inputs.view(), patch_size)),
            help: "A classical baseline on the same patches. The definition of a shift is built into it.",
        },
    ]
}

/// Returns `sumDeterminant` and `differenceDeterminant` for `outputs[module, output, example]`. They are geometric means
/// over neighbouring pairs, so that they reproduce eq. 7.1 without its ridge. Each output is scaled to unit variance,
/// which does not change their ratio.
fn compute_determinant_terms(outputs: &Array3<f64>) -> Metrics {
    let pair_count = outputs.dim().0 - 1;
    let compute_mean_determinant = |sign: f64| {
        let log_determinants = (0..pair_count).map(|index| {
            let (a, b) = (outputs.slice(s![index, .., ..]), outputs.slice(s![index + 1, .., ..]));
            let log_scale: f64 =
                centre_rows(a.to_owned()).outer_iter().map(|output| compute_centred_variance(output).ln()).sum();
            let covariance = compute_covariance(centre_rows(&b * sign + a).view(), 0.0);
            let (_, log_determinant) = invert_positive_definite(covariance.view());
            log_determinant - log_scale
        });
        // Identical outputs have a determinant of zero, whose logarithm can be NaN.
        (log_determinants.sum::<f64>() / pair_count as f64).exp().max(0.0)
    };
    Metrics::from([
        ("sumDeterminant".into(), compute_mean_determinant(1.0)),
        ("differenceDeterminant".into(), compute_mean_determinant(-1.0)),
    ])
}

fn create_shift_axis(label: &str) -> Axis {
    Axis::with_range(label, -MAX_PLOTTED_SHIFT, MAX_PLOTTED_SHIFT)
}

fn clamp_shift(shift: f64) -> f64 {
    shift.clamp(-MAX_PLOTTED_SHIFT, MAX_PLOTTED_SHIFT)
}

/// Shows each module's decoded shifts, from `outputs[module, output, 0]`, against the true ones.
fn build_prediction_panel(outputs: &Array3<f64>, decoders: &[Cca], [horizontal, vertical]: [f64; 2]) -> Panel {
    let predictions = decoders.iter().zip(outputs.outer_iter()).map(|(decoder, outputs)| {
        let shifts = decoder.predict_targets(outputs);
        (clamp_shift(shifts[[0, 0]]), clamp_shift(shifts[[1, 0]]))
    });
    let ends = [-MAX_PLOTTED_SHIFT, MAX_PLOTTED_SHIFT];
    let plot = Plot::new(create_shift_axis("Horizontal shift (px)"), create_shift_axis("Vertical shift (px)"))
        .with_series("Ground truth", SeriesStyle::Dashed, ColourRole::Reference, ends.map(|x| (x, vertical)))
        .with_series("Ground truth", SeriesStyle::Dashed, ColourRole::Reference, ends.map(|y| (horizontal, y)))
        .with_series("Prediction", SeriesStyle::Dots, ColourRole::Accent, predictions);
    Panel::new("answers", Column::Input, "Each module's prediction", View::Plot(plot.with_drag_param("horizontal")))
}

/// Shows the mean of the first two outputs at each grid point, standardised by the statistics of `held_out_outputs`.
/// Both arguments are `[output, example]`.
fn build_embedding_panel(grid_outputs: ArrayView2<f64>, held_out_outputs: ArrayView2<f64>) -> Panel {
    let centred_outputs = centre_rows(held_out_outputs.to_owned());
    let embedding = Array2::from_shape_fn((2, GRID_SIZE * GRID_SIZE), |(output_index, point_index)| {
        let examples = point_index * PATCHES_PER_GRID_POINT..(point_index + 1) * PATCHES_PER_GRID_POINT;
        let point_mean = grid_outputs.slice(s![output_index, examples]).sum() / PATCHES_PER_GRID_POINT as f64;
        let held_out_mean = held_out_outputs.row(output_index).sum() / held_out_outputs.ncols() as f64;
        (point_mean - held_out_mean) / compute_centred_variance(centred_outputs.row(output_index)).sqrt()
    });
    let create_axis = |label| Axis::with_range(label, -MAX_PLOTTED_OUTPUT, MAX_PLOTTED_OUTPUT);
    let mut plot = Plot::new(create_axis("Output 1 (standard deviations)"), create_axis("Output 2"));
    let directions = [("Horizontal shift varies", 1, GRID_SIZE), ("Vertical shift varies", GRID_SIZE, 1)];
    for (latent_index, (label, point_stride, line_stride)) in directions.into_iter().enumerate() {
        for line_index in 0..GRID_SIZE {
            let indices = (0..GRID_SIZE).map(|index| line_index * line_stride + index * point_stride);
            let points = indices.map(|index| (embedding[[0, index]], embedding[[1, index]]));
            plot = plot.with_series(label, SeriesStyle::Line, ColourRole::Category(latent_index), points);
        }
    }
    Panel::new("map", Column::Results, "Embedding of a grid of shifts", View::Plot(plot))
}
