//! Continuous Imax finds depth in random dots (Becker, appendix B).

use ndarray::{Array3, s};

use super::common::{
    dot_strips::{self, DotStripParams},
    network_diagram::NetworkDiagram,
    network_params::{
        NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset,
        create_monocular_preset,
    },
    plots::build_prediction_scatter,
};
use crate::{
    datasets::{
        SyntheticDataset,
        dot_strips::{DotStripDataset, MAX_DISPARITY},
    },
    error::Result,
    evaluation::Calibration,
    model::TrainingConfig,
    network::{Activation, Stage},
    objectives::Imax,
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation, EvaluationSet},
        experiment::{Dashboard, Metrics},
        network_task::{NetworkExperiment, NetworkTask, OVERFITTING_THRESHOLD, describe_low_objective},
        params::{
            Choice, Column, FormulaContext, FormulaTemplate, Param, Parameters, Preset, Settings, define_parameters,
        },
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
        views::{Axis, ColourRole, Panel, Plot, ReferenceMetric, SeriesStyle, View},
    },
};

const TEST_PATCH_COUNT: usize = 2000;
const SCATTER_POINT_COUNT: usize = 600;
/// Predictions are clamped to this many pixels, so that outliers of an untrained network do not stretch the axis.
const MAX_PLOTTED_DISPARITY: f64 = 1.5 * MAX_DISPARITY;
/// The correlation with true depth below which a formula is reported to have failed.
const MIN_FORMULA_SCORE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
enum ObjectiveKind {
    ModelTwo,
    ModelOne,
    LogDeterminant,
}

impl Choice for ObjectiveKind {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::ModelTwo, "modelTwo", "Model II (B.2)"),
        (Self::ModelOne, "modelOne", "Model I (B.1)"),
        (Self::LogDeterminant, "logDeterminant", "Eq. 7.1"),
    ];
}

define_parameters! {
    struct StereogramParams {
        dots: DotStripParams = DotStripParams::declare(),
        test_density: f64 = Param::number("testDensity", "Test density", 0.5, 0.01..=2.0)
            .with_unit("per px")
            .with_help("Tests the network on denser or sparser dots than it was trained on.")
            .test_only(Column::Input)
            .with_default_from("density")
            .with_log_scale(),
        is_test_anticorrelated: bool = Param::switch("anticorrelated", "Anticorrelated dots", false)
            .with_help("Reverses the contrast in the right eye.")
            .test_only(Column::Input),
        objective: ObjectiveKind = Param::choice("objective", "Objective", ObjectiveKind::ModelTwo)
            .with_help("Model I is about twice the mutual information of two outputs. With one output, eq. 7.1 is model II.")
            .shown_when("formula", [""]),
        kappa: f64 = Param::number("kappa", "Stabiliser κ", 0.0, 0.0..=1.0)
            .with_help("Added to the variance of the difference, to keep the information finite.")
            .shown_when("objective", [ObjectiveKind::ModelOne])
            .shown_when("formula", [""])
            .mark_advanced(),
        formula: String = Param::formula("formula", "Your own loss", get_formula_context)
            .with_help("Replaces the objective. Write NumPy over a and b, two neighbours' outputs, each [batch, 1]."),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 10, hidden_size: 32, activation: Activation::Tanh }),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 4000,
            step_count: 2000,
            batch_size: 64,
            learning_rate: 0.01,
        }),
    }
}

impl StereogramParams {
    /// Returns the stage that trains the built-in objective.
    fn create_stage(&self) -> Stage {
        let objective = match self.objective {
            ObjectiveKind::ModelOne => Imax::ModelOne { kappa: self.kappa },
            ObjectiveKind::ModelTwo => Imax::ModelTwo,
            ObjectiveKind::LogDeterminant => Imax::LogDeterminant { ridge: 0.0, uses_contrasts: false },
        };
        self.training.to_stage("Continuous Imax", objective)
    }
}

fn get_formula_context(settings: &Settings) -> FormulaContext {
    let params: StereogramParams = settings.to_params();
    let stage = params.create_stage();
    FormulaContext {
        batch_shape: [params.network.module_count - 1, stage.batch_size(), 1],
        allows_moving_average: false,
        templates: vec![FormulaTemplate::new(
            "The selected objective",
            stage.objective.to_formula().unwrap_or_default(),
        )],
    }
}

pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "There are 0.5 dots a pixel, 4 px gaps and 4,000 images, against 0.22, 2 px and 1,000 (`density`, `gap`, `cases`).",
        "tanh units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
        "Inputs are standardised, and hidden biases start where the activation function is most curved.",
    ];
    ExperimentSpec {
        id: "stereogram",
        title: "Stereogram",
        chapter: "Space",
        summary: "Neighbouring networks see different dots. Told only to agree, they discover depth.",
        params: StereogramParams::declare().into_params(),
        presets: create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Becker 1992, appendix B; Becker and Hinton, NIPS 4", &departures).with_figure(
            "Few images: training objective (nats)",
            "overfit",
            "trainingObjective",
            None,
        ),
        create: NetworkExperiment::<StereogramTask>::create,
    }
}

fn create_presets() -> Vec<Preset> {
    vec![
        dot_strips::create_paper_preset(),
        Preset::new("overfit", "Few images", "With 50 images, the training objective far exceeds the held-out one.")
            .with_value("cases", 50)
            .with_value("optimiser", "lbfgs"),
        Preset::new("untied", "Untied modules", "Each module learns its own weights, from a tenth of the patches.")
            .with_value("tied", false)
            .with_value("units", 16)
            .with_value("optimiser", "lbfgs"),
        create_monocular_preset(),
        create_incoherent_preset(),
        Preset::new_control("sparse", "Sparse dots", "Most patches hold no dot, and so no information about depth.")
            .with_value("density", 0.02),
        Preset::new_control(
            "overlap",
            "Overlapping patches",
            "Neighbours share most of their broad dots and agree on those: much information, and no depth.",
        )
        .with_value("gap", -9)
        .with_value("blur", 2),
    ]
}

struct StereogramTask {
    dataset: DotStripDataset,
    has_formula: bool,
}

struct ViewCache {
    diagram: NetworkDiagram,
    stereo_panel: Panel,
    /// Examples as modified by the test parameters.
    test_set: EvaluationSet,
    baselines: Vec<ReferenceMetric>,
}

impl StereogramTask {
    fn apply_test_parameters(&self, params: &StereogramParams) -> DotStripDataset {
        DotStripDataset {
            density: params.test_density,
            is_anticorrelated: params.is_test_anticorrelated,
            ..self.dataset.clone()
        }
    }
}

impl NetworkTask for StereogramTask {
    type Params = StereogramParams;
    type ViewCache = ViewCache;

    fn new(params: &StereogramParams, _seed: u32) -> Result<Self> {
        Ok(Self { dataset: params.dots.to_dataset(), has_formula: !params.formula.is_empty() })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        &self.dataset
    }

    fn create_test_dataset(&self, params: &StereogramParams) -> Option<Box<dyn SyntheticDataset>> {
        Some(Box::new(self.apply_test_parameters(params)))
    }

    fn create_training_config(&self, params: &StereogramParams) -> TrainingConfig {
        let architecture = params.network.to_architecture(self.dataset.input_size(), 1);
        TrainingConfig::new(architecture, vec![params.create_stage()])
    }

    fn get_formula<'a>(&self, params: &'a StereogramParams) -> Option<&'a str> {
        self.has_formula.then_some(&params.formula)
    }

    /// The objective of a formula need not be in nats, so only its score can show a failure.
    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        match self.has_formula {
            true => (metrics["score"] < MIN_FORMULA_SCORE).then(|| "The outputs do not follow depth.".into()),
            false => describe_low_objective(metrics, self.get_convergence_threshold()),
        }
    }

    fn get_overfitting_threshold(&self) -> f64 {
        if self.has_formula { f64::INFINITY } else { OVERFITTING_THRESHOLD }
    }

    fn fit_scorer(&self, _: &TrainingContext, _: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        |set| set.predictions().compute_absolute_correlation()
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &StereogramParams) -> ViewCache {
        let dataset = self.apply_test_parameters(params);
        let disparity = params.dots.test_disparity;
        let test_example = dot_strips::render_test_example(context, &dataset, disparity);
        let module_index = params.network.get_shown_module_index();
        let module_count = params.network.module_count;
        let test_batch =
            dataset.sample_batch(TEST_PATCH_COUNT / module_count, module_count, &mut context.create_display_rng(2));
        ViewCache {
            diagram: dot_strips::create_diagram(
                context,
                module_index,
                &dataset,
                test_example,
                dot_strips::TUNING_POINT_COUNT,
            ),
            stereo_panel: dot_strips::build_stereo_panel(context, &dataset, disparity),
            test_set: context.create_evaluation_set(test_batch),
            baselines: dot_strips::compute_baselines(context),
        }
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ViewCache,
        params: &StereogramParams,
    ) -> Dashboard {
        let (network_panel, example_outputs) = cache.diagram.build_panel(context);
        let calibration = Calibration::fit(evaluation.training.predictions());
        let test_set = cache.test_set.compute_outputs(&context.trainer);
        let mut reference_metrics = cache.baselines.clone();
        if params.is_test_anticorrelated || params.test_density != params.dots.density {
            reference_metrics.push(ReferenceMetric {
                label: "On the test dots",
                value: calibration.compute_signed_correlation(test_set.predictions()),
                help: "The correlation on the modified dots. Below zero, depth is seen reversed.",
            });
        }
        Dashboard {
            objective_label: match params.objective {
                _ if self.has_formula => "Minus your loss",
                ObjectiveKind::ModelOne => "About twice the mutual information (nats)",
                _ => "Information on the common signal (nats)",
            },
            score_label: "Correlation with true depth",
            supervision_note: "True depth only scores, and fits the plots' sign and scale.",
            reference_metrics,
            formula_values: dot_strips::compute_variance_terms(evaluation.held_out.outputs.slice(s![.., 0, ..])),
            warning: None,
            panels: vec![
                cache.stereo_panel.clone(),
                build_prediction_panel(&example_outputs, &calibration, params.dots.test_disparity),
                network_panel,
                build_scatter_panel(&test_set, &calibration, params.dots.test_disparity),
            ],
        }
    }
}

fn create_prediction_axis() -> Axis {
    Axis::with_range("Output, scaled (px)", -MAX_PLOTTED_DISPARITY, MAX_PLOTTED_DISPARITY)
}

/// Converts a module's raw `output` to a disparity in pixels, within the axis range.
fn predict_disparity(calibration: &Calibration, module_index: usize, output: f64) -> f64 {
    calibration.calibrate_output(module_index, output).clamp(-MAX_PLOTTED_DISPARITY, MAX_PLOTTED_DISPARITY)
}

/// Shows each module's prediction, from `outputs[module, 0, 0]`, for the example with the true `disparity`.
fn build_prediction_panel(outputs: &Array3<f64>, calibration: &Calibration, disparity: f64) -> Panel {
    let module_count = outputs.dim().0;
    let predictions =
        (0..module_count).map(|index| (index as f64, predict_disparity(calibration, index, outputs[[index, 0, 0]])));
    let truth_line = [(0.0, disparity), (module_count as f64 - 1.0, disparity)];
    let plot = Plot::new(Axis::with_categories("Module", 1..=module_count), create_prediction_axis())
        .with_series("Ground truth", SeriesStyle::Dashed, ColourRole::Reference, truth_line)
        .with_series("Prediction", SeriesStyle::Dots, ColourRole::Accent, predictions);
    Panel::new("answers", Column::Input, "Each module's prediction", View::Plot(plot))
}

/// Shows predictions against ground truth, with a draggable marker at `shown_disparity`.
fn build_scatter_panel(test_set: &EvaluatedSet, calibration: &Calibration, shown_disparity: f64) -> Panel {
    let (module_count, _, example_count) = test_set.outputs.dim();
    let points = (0..SCATTER_POINT_COUNT).map(|point_index| {
        let module_index = (point_index + point_index / example_count) % module_count;
        let index = [module_index, 0, point_index % example_count];
        (test_set.ground_truth[index], predict_disparity(calibration, module_index, test_set.outputs[index]))
    });
    let plot = build_prediction_scatter(
        "True disparity (px)",
        MAX_DISPARITY,
        create_prediction_axis(),
        ColourRole::Accent,
        points,
    )
    .with_marker(shown_disparity, "shown")
    .with_drag_param("disparity");
    Panel::new("scatter", Column::Results, "Prediction against ground truth", View::Plot(plot))
}
