//! Views of a surface with a draggable discontinuity, the gates' response to it, and the learned weights and tuning.

use ndarray::{Array2, Array3};

use super::{metrics::Evaluator, params::DiscontinuityParams};
use crate::{
    data::Inputs,
    datasets::discontinuous_surfaces::{DiscontinuousSurface, DiscontinuousSurfaceDataset},
    evaluation::Calibration,
    objectives::{
        experts::WEIGHTS_PER_EXPERT,
        interpolator::{CENTRE_INDEX, NEIGHBOUR_INDICES, WINDOW_SIZE},
    },
    playground::{
        evaluation_set::EvaluatedSet,
        experiment::Metrics,
        experiments::common::{
            dot_strips::draw_outlined_patches,
            surface_profile::{
                build_profile_plot, calibrate_profile_points, create_example_rng, render_example, to_profile_point,
            },
        },
        params::Column,
        training_context::TrainingContext,
        views::{Axis, ColourRole, Drag, Image, Matrix, Panel, Plot, ReferenceMetric, SeriesStyle, View},
    },
};

const EXPERT_LABELS: [&str; 8] = ["A", "B", "C", "D", "E", "F", "G", "H"];
const POSITION_LABELS: [&str; WINDOW_SIZE] = ["None", "1 | 2", "2 | 3", "3 | 4", "4 | 5"];

/// The example shown.
pub struct ViewCache {
    /// `None` if the inputs are true depths instead of dots.
    stereo_panel: Option<Panel>,
    ground_truth_plot: Plot,
    /// Raw inputs `[1, module, input]`.
    test_example: Inputs,
}

impl ViewCache {
    pub fn new(context: &TrainingContext, dataset: &DiscontinuousSurfaceDataset, params: &DiscontinuityParams) -> Self {
        let mut rng = create_example_rng(context, params.example_number);
        let surface = DiscontinuousSurface {
            spline: dataset.sample_spline(WINDOW_SIZE, &mut rng),
            break_position: params.test_position - 1.0,
            jump_size: params.test_jump_size,
        };
        let disparities = Vec::from_iter((0..WINDOW_SIZE).map(|patch| surface.evaluate_at(patch as f64)));
        // Rendering ignores the second latent, the position of the discontinuity.
        let latents = Vec::from_iter(disparities.iter().flat_map(|&disparity| [disparity, 0.0]));
        let stereo_panel = dataset.true_depth_noise_std.is_none().then(|| {
            let drag = Some(Drag { param: "breakAt", per_pixel: 1.0 / dataset.dots.get_stride() as f64 });
            let image = Image { drag, ..draw_outlined_patches(&dataset.dots, &disparities, WINDOW_SIZE, &rng) };
            Panel::new("eyes", Column::Input, "Two eyes, five patches", View::Image(image))
        });
        let ground_truth_plot = build_profile_plot(WINDOW_SIZE, &|position| surface.evaluate_at(position))
            .with_marker(params.test_position, "edge")
            .with_drag_param("breakAt");
        Self { stereo_panel, ground_truth_plot, test_example: render_example(dataset, &latents, &rng) }
    }

    pub fn build_panels(
        &self,
        context: &TrainingContext,
        evaluator: &Evaluator,
        held_out: &EvaluatedSet,
    ) -> Vec<Panel> {
        let outputs = context.predict_batch(self.test_example.clone());
        let prediction = evaluator.predict_calibrated(&outputs);
        let mut panels = Vec::from_iter(self.stereo_panel.clone());
        panels.extend([
            self.build_surface_panel(evaluator, &outputs, prediction.centre[0]),
            build_gate_panel(evaluator, &prediction.gate_probabilities),
            build_weight_panel(evaluator),
            build_tuning_panel(evaluator, held_out),
        ]);
        panels
    }

    /// Shows the local depths in `outputs[module, 0, 0]`, the baseline's prediction and `predicted_depth` (px).
    fn build_surface_panel(&self, evaluator: &Evaluator, outputs: &Array3<f64>, predicted_depth: f64) -> Panel {
        let local_points = calibrate_profile_points(outputs, &Calibration::fit(evaluator.training.predictions()), 0);
        let baseline_depth = evaluator.predict_linear_baseline(outputs)[0];
        // A horizontal segment stays visible where a dot would be hidden by the centre's own dot.
        let to_segment = |depth| [-0.3, 0.3].map(|offset| to_profile_point(CENTRE_INDEX as f64 + offset, depth));
        let plot = (self.ground_truth_plot.clone())
            .with_series("Depths", SeriesStyle::Dots, ColourRole::Muted, local_points)
            .with_series("One interpolator", SeriesStyle::Line, ColourRole::Category(1), to_segment(baseline_depth))
            .with_series("Prediction", SeriesStyle::Line, ColourRole::Accent, to_segment(predicted_depth));
        Panel::new("surface", Column::Input, "Drag the discontinuity along the surface", View::Plot(plot))
            .with_caption("The task is to predict patch 3 from the other four.")
    }
}

/// Returns the baselines, followed by the gate metrics that the model has.
pub fn list_reference_metrics(metrics: &Metrics) -> Vec<ReferenceMetric> {
    let mut reference_metrics = vec![
        ReferenceMetric {
            label: "One interpolator",
            value: 0.0,
            help: "The best single set of weights, fitted to the ground truth. The score is 1 minus the ratio of the \
                   root mean squared errors.",
        },
        ReferenceMetric {
            label: "Local depth",
            value: 1.0 - metrics["localError"] / metrics["singleError"],
            help: "The output of the centre's own module. It sees the dots there, and the experts do not.",
        },
    ];
    let gate_metrics = [
        (
            "breaksPlaced",
            "Localisation",
            "How often the winning gate gives a discontinuity's position. Chance is 0.25.",
        ),
        ("positionRight", "Five-class accuracy", "The same, with “continuous” as a fifth class. Chance is about 0.2."),
        ("breaksRejected", "Detection rate", "The fraction of discontinuities beside the centre that are rejected."),
        ("unbrokenRejected", "False-alarm rate", "The fraction of continuous surfaces that are rejected."),
    ];
    for (key, label, help) in gate_metrics {
        reference_metrics.extend(metrics.get(key).map(|&value| ReferenceMetric { label, value, help }));
    }
    reference_metrics
}

/// Returns an axis over the gates. `mixture_label` is its label if they belong to experts.
fn create_gate_axis(evaluator: &Evaluator, mixture_label: &str) -> Axis {
    match evaluator.model.is_mixture() {
        true => Axis::with_categories(mixture_label, &EXPERT_LABELS[..evaluator.head.len() / WEIGHTS_PER_EXPERT]),
        false => Axis::with_categories("Class", ["Inlier", "Outlier"]),
    }
}

/// Shows `gate_probabilities[gate, 0]`.
fn build_gate_panel(evaluator: &Evaluator, gate_probabilities: &Array2<f64>) -> Panel {
    let bars = gate_probabilities.iter().enumerate().map(|(gate, &probability)| (gate as f64, probability));
    let axes = Plot::new(create_gate_axis(evaluator, "Expert"), Axis::with_range("Probability", 0.0, 1.0));
    let plot = axes.with_series("", SeriesStyle::Bars, ColourRole::Accent, bars);
    let (title, caption) = match evaluator.model.is_mixture() {
        true => ("The gates, for the surface shown", "Move the discontinuity, and another gate takes over."),
        false => ("Outlier probability of the surface shown", "An example with a large prediction error is rejected."),
    };
    Panel::new("answer", Column::Model, title, View::Plot(plot)).with_caption(caption)
}

fn build_weight_panel(evaluator: &Evaluator) -> Panel {
    // The outlier model's head is one short chunk: an interpolator without a gate.
    let experts = evaluator.head.chunks(WEIGHTS_PER_EXPERT);
    let expert_axis = Axis::with_categories("Expert", &EXPERT_LABELS[..experts.len()]);
    let mut plot = Plot::new(expert_axis, Axis::with_range("Weight", -0.25, 1.0));
    for (weight_index, patch) in NEIGHBOUR_INDICES.into_iter().enumerate() {
        let bars = experts.clone().enumerate().map(|(index, weights)| (index as f64, weights[weight_index]));
        let colour = ColourRole::Category(2 + weight_index);
        plot = plot.with_series(format!("Patch {}", patch + 1), SeriesStyle::Bars, colour, bars);
    }
    let caption = match evaluator.model.is_mixture() {
        true => "An expert learns to weight the patches on the centre's side of its edge.",
        false => "The only interpolator learns from the inliers.",
    };
    Panel::new("weights", Column::Model, "Each expert's weights", View::Plot(plot)).with_caption(caption)
}

fn build_tuning_panel(evaluator: &Evaluator, held_out: &EvaluatedSet) -> Panel {
    let matrix = Matrix {
        rows: Axis::with_categories("Edge between", POSITION_LABELS),
        columns: create_gate_axis(evaluator, "Gate"),
        cells: evaluator.compute_gate_tuning(held_out),
        max_value: 1.0,
    };
    Panel::new("tuning", Column::Results, "Tuning: mean probability by edge position", View::Matrix(matrix))
}
