//! Views of one surface with its predicted depths, and of the interpolator's weights.

use ndarray::Array3;

use super::{
    pair_with_centre_depths,
    params::{NEIGHBOUR_LABELS, PUBLISHED_WEIGHTS, SurfaceParams},
    score_interpolator,
};
use crate::{
    datasets::{SyntheticDataset, curved_surfaces::CurvedSurfaceDataset},
    evaluation::Calibration,
    objectives::interpolator::{CENTRE_INDEX, UNIFORM_WEIGHTS, predict_all_centres},
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation, EvaluationSet},
        experiment::Dashboard,
        experiments::common::{
            dot_strips::{self, TUNING_POINT_COUNT},
            network_diagram::NetworkDiagram,
            surface_profile::{build_profile_plot, calibrate_profile_points, create_example_rng, render_example},
        },
        params::Column,
        training_context::TrainingContext,
        views::{Axis, Cell, ColourRole, Panel, Plot, ReferenceMetric, SeriesStyle, Table, View},
    },
};

const TEST_EXAMPLE_COUNT: usize = 200;
/// The weights that interpolate any noise-free cubic exactly.
const CUBIC_WEIGHTS: [f64; 4] = [-1.0 / 6.0, 2.0 / 3.0, 2.0 / 3.0, -1.0 / 6.0];
/// The weights that interpolate linearly between the two nearest patches.
const LINEAR_WEIGHTS: [f64; 4] = [0.0, 0.5, 0.5, 0.0];

/// The example shown, and the test set.
pub struct ViewCache {
    diagram: NetworkDiagram,
    stereo_panel: Panel,
    ground_truth_plot: Plot,
    /// `None` if the test surfaces have the same knot spacing as the training surfaces.
    test_set: Option<EvaluationSet>,
}

impl ViewCache {
    pub fn new(context: &TrainingContext, test_dataset: &CurvedSurfaceDataset, params: &SurfaceParams) -> Self {
        let module_count = params.network.module_count;
        let mut rng = create_example_rng(context, params.example_number);
        let surface = test_dataset.sample_surface(module_count, &mut rng);
        let disparities = Vec::from_iter((0..module_count).map(|patch| surface.evaluate_at(patch as f64)));
        let test_example = render_example(test_dataset, &disparities, &rng);
        let stereo_image = dot_strips::draw_outlined_patches(&test_dataset.dots, &disparities, 3, &rng);
        let shown_module = params.network.get_shown_module_index();
        let test_set = (params.test_knot_spacing != params.knot_spacing).then(|| {
            let batch = test_dataset.sample_batch(TEST_EXAMPLE_COUNT, module_count, &mut context.create_display_rng(2));
            context.create_evaluation_set(batch)
        });
        let stereo_title = "Two eyes, the first three patches";
        Self {
            diagram: dot_strips::create_diagram(
                context,
                shown_module,
                &test_dataset.dots,
                test_example,
                TUNING_POINT_COUNT,
            ),
            stereo_panel: Panel::new("eyes", Column::Input, stereo_title, View::Image(stereo_image)),
            ground_truth_plot: build_profile_plot(module_count, &|position| surface.evaluate_at(position)),
            test_set,
        }
    }

    pub fn build_dashboard(&mut self, context: &TrainingContext, evaluation: &Evaluation) -> Dashboard {
        let weights = context.head();
        let (network_panel, example_outputs) = self.diagram.build_panel(context);
        let mut reference_metrics = compute_baselines(&evaluation.held_out);
        if let Some(test_set) = &mut self.test_set {
            reference_metrics.push(ReferenceMetric {
                label: "On the test surfaces",
                value: score_interpolator(weights, &test_set.compute_outputs(&context.trainer)),
                help: "The score on the rougher or smoother surfaces.",
            });
        }
        Dashboard {
            objective_label: "Information on the common signal (nats)",
            score_label: "Interpolation's correlation with depth",
            supervision_note: "True depth only scores, and fits the plot's sign and scale.",
            reference_metrics,
            panels: vec![
                self.stereo_panel.clone(),
                self.build_surface_panel(&example_outputs, weights, &evaluation.training),
                network_panel,
                build_weight_panel(weights),
                build_published_weight_panel(weights),
            ],
            ..Dashboard::default()
        }
    }

    /// Shows the local and interpolated depths for `outputs[module, 0, 0]`, each calibrated on `training`.
    fn build_surface_panel(&self, outputs: &Array3<f64>, weights: &[f64], training: &EvaluatedSet) -> Panel {
        let local_points = calibrate_profile_points(outputs, &Calibration::fit(training.predictions()), 0);
        let training_centres = predict_all_centres(training.outputs.view(), weights);
        let centre_calibration = Calibration::fit(pair_with_centre_depths(&training_centres, training));
        let centres = predict_all_centres(outputs.view(), weights);
        let centre_points = calibrate_profile_points(&centres, &centre_calibration, CENTRE_INDEX);
        let plot = (self.ground_truth_plot.clone())
            .with_series("Local depths", SeriesStyle::Dots, ColourRole::Muted, local_points)
            .with_series("Interpolated", SeriesStyle::Line, ColourRole::Accent, centre_points.clone())
            .with_series("", SeriesStyle::Scatter, ColourRole::Accent, centre_points);
        Panel::new("surface", Column::Input, "The surface", View::Plot(plot))
            .with_caption("Blue is predicted at each patch from four grey neighbours.")
    }
}

fn compute_baselines(held_out: &EvaluatedSet) -> Vec<ReferenceMetric> {
    vec![
        ReferenceMetric { label: "Chance", value: 0.0, help: "A prediction that is independent of depth." },
        ReferenceMetric {
            label: "Mean of four",
            value: score_interpolator(&UNIFORM_WEIGHTS, held_out),
            help: "Equal weights on the same four depths: the interpolator's initial weights.",
        },
        ReferenceMetric {
            label: "Mean of two",
            value: score_interpolator(&LINEAR_WEIGHTS, held_out),
            help: "Linear interpolation between the two nearest depths.",
        },
        ReferenceMetric {
            label: "Local depth",
            value: held_out.predictions().compute_absolute_correlation(),
            help: "The output of the patch's own module. It sees the dots there, and the interpolator does not.",
        },
    ]
}

fn build_weight_panel(weights: &[f64]) -> Panel {
    let to_bars = |weights: &[f64]| Vec::from_iter((0..).map(f64::from).zip(weights.iter().copied()));
    let plot = Plot::new(Axis::with_categories("Neighbour", NEIGHBOUR_LABELS), Axis::with_range("Weight", -0.25, 0.75))
        .with_series("Learned", SeriesStyle::Bars, ColourRole::Accent, to_bars(weights))
        .with_series("Becker and Hinton", SeriesStyle::Bars, ColourRole::Reference, to_bars(&PUBLISHED_WEIGHTS))
        .with_series("Exact for a cubic", SeriesStyle::Bars, ColourRole::Muted, to_bars(&CUBIC_WEIGHTS));
    Panel::new("weights", Column::Results, "The interpolator's weights", View::Plot(plot))
}

fn build_published_weight_panel(weights: &[f64]) -> Panel {
    let format_weight = |weight: f64| format!("{weight:.3}").replace('-', "−");
    let [far_left, left, right, far_right] = std::array::from_fn(|index| {
        Cell::new(format_weight(weights[index])).with_published(format_weight(PUBLISHED_WEIGHTS[index]))
    });
    let table = Table {
        header: ["", "Near neighbour", "Far neighbour"].map(String::from).to_vec(),
        rows: vec![vec![Cell::new("Left"), left, far_left], vec![Cell::new("Right"), right, far_right]],
    };
    Panel::new("published", Column::Results, "Beside Becker and Hinton's", View::Table(table))
}
