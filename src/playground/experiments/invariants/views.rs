//! Views of the filters, their outputs for one patch, and their tuning to disparity.

use ndarray::{Array1, Array3, Axis as ArrayAxis, s};

use crate::{
    datasets::{
        SyntheticDataset,
        dot_strips::MAX_DISPARITY,
        planes::{DISPARITIES, DepthPlaneDataset},
    },
    evaluation::{baselines::compute_disparity_match_scores, compute_confusion_matrices},
    model::BatchWorkspace,
    objectives::{gmax::Gmax, weighted},
    playground::{
        evaluation_set::EvaluatedSet,
        experiment::{Dashboard, EvaluationSize, Metrics},
        experiments::common::{
            clustering::ClassSet,
            competing_units::{TUNING_POINT_COUNT, build_stem_plot, build_tuning_plot},
            dot_strips::{PATCH_WIDTH, draw_stereo_pair},
            network_diagram::{NetworkDiagram, TuningSweep},
            plots::build_matrix_view,
        },
        params::Column,
        training_context::TrainingContext,
        views::{Axis, ColourRole, Drag, Image, Panel, ReferenceMetric, SeriesStyle, View},
    },
};

/// A single unit's output is shown squared and divided by Vq, so that its tuning curve is Vp / Vq.
const SQUARED_OUTPUT_LABEL: &str = "Squared output";

/// The example shown, and the baselines.
pub struct ViewCache {
    diagram: NetworkDiagram,
    test_example: BatchWorkspace,
    /// In pixels.
    test_disparity: f64,
    stereo_panel: Panel,
    baselines: Vec<ReferenceMetric>,
}

impl ViewCache {
    pub fn new(context: &TrainingContext, dataset: &DepthPlaneDataset, test_disparity: f64) -> Self {
        let inputs = dataset.render_latent_sweep(&[test_disparity], 1, 1, &context.create_display_rng(1));
        let draw_patch = |patch: &[f32]| draw_stereo_pair(&dataset.dots, &patch[..PATCH_WIDTH], &patch[PATCH_WIDTH..]);
        let stereo_image = Image {
            drag: Some(Drag { param: "disparity", per_pixel: 0.5 }),
            ..draw_patch(&inputs.slice(s![0, 0, ..]).to_vec())
        };
        let disparities = Array1::linspace(-MAX_DISPARITY, MAX_DISPARITY, TUNING_POINT_COUNT).to_vec();
        let tuning = TuningSweep::from_dataset(context, dataset, Axis::new("Disparity (px)"), &disparities);
        Self {
            test_example: context.create_workspace(inputs.clone()),
            diagram: NetworkDiagram::new(context, 0, inputs, draw_patch, tuning),
            test_disparity,
            stereo_panel: Panel::new("eyes", Column::Input, "Two eyes, one patch", View::Image(stereo_image))
                .with_caption("Drag sideways to change the disparity."),
            baselines: compute_baselines(context),
        }
    }

    pub fn build_dashboard(&mut self, context: &TrainingContext, gmax: &Gmax, held_out: &EvaluatedSet) -> Dashboard {
        let weights = context.get_module_weights(0);
        let is_single_unit = context.architecture().output_size() == 1;
        let (mut network_panel, _) = self.diagram.build_panel_with(context, |outputs| match is_single_unit {
            true => gmax.normalise_outputs(outputs, weights).mapv_into(|output| output * output),
            false => gmax.compute_responsibilities(outputs.view(), weights),
        });
        if let View::Network(view) = &mut network_panel.view {
            view.layers[0].label = if is_single_unit { SQUARED_OUTPUT_LABEL } else { "Responsibilities" }.into();
        }
        network_panel.title = if is_single_unit { "The filter" } else { "The filters" }.into();
        network_panel.caption = "Weights on the left eye, over those on the right (blue +, orange −).".into();

        let tuning_plot = if is_single_unit {
            let unit_ratio_line = [(-MAX_DISPARITY, 1.0), (MAX_DISPARITY, 1.0)];
            let plot = build_tuning_plot(&network_panel, "Output variance, Vp / Vq", self.test_disparity);
            plot.with_series("Independent pixels", SeriesStyle::Dashed, ColourRole::Reference, unit_ratio_line)
        } else {
            build_tuning_plot(&network_panel, "Responsibility", self.test_disparity)
        };
        let mut panels = vec![
            self.stereo_panel.clone(),
            build_output_panel(&gmax.normalise_outputs(self.test_example.compute_outputs(weights), weights)),
            network_panel,
            Panel::new("tuning", Column::Results, "Tuning to disparity", View::Plot(tuning_plot)),
        ];
        let responsibilities = gmax.compute_responsibilities(held_out.outputs.view(), weights);
        if !is_single_unit {
            panels.push(build_confusion_panel(held_out, &responsibilities));
        }
        let normalised_outputs = gmax.normalise_outputs(held_out.outputs.clone(), weights);
        let mean_ratio = compute_mean_variance_ratio(&normalised_outputs, &responsibilities);
        Dashboard {
            objective_label: if gmax.uses_divergence { "Divergence G (nats)" } else { "Log variance ratio" },
            score_label: "Purity of the winning unit",
            supervision_note: match is_single_unit {
                true => "One unit wins every example, so its purity is chance. Watch its filter and its variance.",
                false => "Labels only assign a disparity to each unit, on training examples.",
            },
            reference_metrics: self.baselines.clone(),
            formula_values: Metrics::from([("typicalRatio".into(), mean_ratio)]),
            warning: None,
            panels,
        }
    }
}

/// Returns the held-out accuracy of chance, a supervised linear model and block matching.
fn compute_baselines(context: &TrainingContext) -> Vec<ReferenceMetric> {
    let classes =
        ClassSet { values: DISPARITIES.to_vec(), names: Vec::new(), latent_name: "disparity", output_size: 0 };
    let held_out = &context.evaluate_network(EvaluationSize::Full).held_out;
    let match_scores = compute_disparity_match_scores(held_out.inputs.view(), &DISPARITIES);
    let block_matching = ReferenceMetric {
        label: "Block matching",
        value: classes.compute_baseline_accuracy(held_out, &match_scores),
        help: "The shift at which the two eyes differ least. The definition of disparity is built into it.",
    };
    classes.compute_baselines(context, block_matching)
}

/// Returns the geometric mean of Vq / Vp over units, weighted by their mean responsibilities.
/// `normalised_outputs`, which are divided by √Vq, and `responsibilities` are `[1, unit, example]`.
fn compute_mean_variance_ratio(normalised_outputs: &Array3<f64>, responsibilities: &Array3<f64>) -> f64 {
    let units = normalised_outputs.rows().into_iter().zip(responsibilities.rows());
    units.map(|(x, p)| -p.sum() / p.len() as f64 * weighted::compute_variance(x, p).value.ln()).sum::<f64>().exp()
}

/// Shows the magnitude of each unit's output in `normalised_outputs[0, unit, 0]`, or the square of a single unit's.
fn build_output_panel(normalised_outputs: &Array3<f64>) -> Panel {
    let unit_count = normalised_outputs.len();
    let (title, y_label, exponent, caption) = match unit_count {
        1 => ("The filter's output", SQUARED_OUTPUT_LABEL, 2, "For this patch. Its mean over patches is Vp / Vq."),
        _ => ("Each filter's output", "Output magnitude", 1, "The smallest wins. A wrong one can be small by chance."),
    };
    let points = normalised_outputs.iter().enumerate().map(|(unit, output)| (unit as f64, output.abs().powi(exponent)));
    let plot = build_stem_plot(Axis::with_categories("Unit", 1..=unit_count), y_label, points);
    Panel::new("outputs", Column::Input, title, View::Plot(plot)).with_caption(caption)
}

/// Shows how often each unit has the highest of the `responsibilities[0, unit, example]`, at each true disparity.
fn build_confusion_panel(held_out: &EvaluatedSet, responsibilities: &Array3<f64>) -> Panel {
    let mut fractions = compute_confusion_matrices(held_out.pair_with_ground_truth(responsibilities), &DISPARITIES)
        .index_axis_move(ArrayAxis(0), 0);
    for mut row in fractions.rows_mut() {
        row /= row.sum().max(1.0);
    }
    let disparity_axis = Axis::with_categories("True (px)", ["−1", "0", "1"]);
    let unit_axis = Axis::with_categories("Winning unit", 1..=responsibilities.dim().1);
    let view = build_matrix_view(disparity_axis, unit_axis, &fractions, 1.0);
    Panel::new("winners", Column::Results, "Confusion matrix", view)
}
