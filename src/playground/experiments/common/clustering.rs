//! Parameters, schedule, score and views of the experiments that cluster inputs by discrete Imax.

use ndarray::{Array2, Array3, Axis as ArrayAxis, s};

use super::{
    network_diagram::NetworkDiagram,
    network_params::{NetworkParams, TrainingParams},
    plots::{build_matrix_view, create_chance_accuracy},
};
use crate::{
    evaluation::{ClusterAssignment, Predictions, baselines, compute_confusion_matrices},
    math::statistics::compute_mean_products,
    model::{TrainingConfig, whiten_logits},
    network::Stage,
    objectives::{Imax, discrete::compute_pooled_joint_distribution},
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        params::{Choice, Column, Param, Preset, define_parameters},
        training_context::TrainingContext,
        views::{Axis, ColourRole, Panel, Plot, ReferenceMetric, SeriesStyle, View},
    },
};

/// The warm-up's learning rate, as a fraction of the selected one.
const WARM_UP_RATE_FACTOR: f64 = 0.3;
const WARM_UP_RIDGE: f64 = 1e-4;

/// The differences from the thesis that all of these experiments have.
pub const DEPARTURES: &[&str] = &[
    "A warm-up on eq. 7.1 comes first, and the outputs are then whitened (`warmUp`).",
    "One joint distribution is pooled over all pairs of modules (`pooled`).",
    "ReLU units and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
];

/// How a module's outputs define a distribution.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputDistribution {
    /// A softmax over several units.
    Categorical,
    /// One sigmoid unit.
    Bernoulli,
}

impl Choice for OutputDistribution {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Categorical, "nValued", "n-valued (A.2)"), (Self::Bernoulli, "binary", "Binary (A.1)")];
}

define_parameters! {
    /// The discrete Imax objective and its warm-up. `class_count_key` names the dataset's number of classes.
    pub struct ClusteringParams(class_count_key: &'static str, default_warm_up_steps: i64) {
        distribution: OutputDistribution = Param::choice("objective", "Objective", OutputDistribution::Categorical)
            .with_help("A module's output is a softmax over several units, or one sigmoid unit."),
        softmax_size: usize = Param::integer("values", "Output units", 3, 2..=8)
            .with_help("The number of clusters that a module can choose from.")
            .with_default_from(class_count_key)
            .shown_when("objective", [OutputDistribution::Categorical])
            .mark_advanced(),
        warm_up_step_count: usize = Param::integer("warmUp", "Warm-up steps", default_warm_up_steps, 0..=5000)
            .with_help(
                "Not in the thesis. Discrete information is flat at the start, so training begins on the continuous \
                 objective of eq. 7.1. No labels are used.",
            ),
        is_pooled: bool = Param::switch("pooled", "Pooled joint distribution", true)
            .with_help(
                "If off, each neighbouring pair has its own joint distribution, as in appendix A, and training \
                 starts less reliably.",
            )
            .mark_advanced(),
    }
}

impl ClusteringParams {
    /// Returns the number of output units of a module.
    pub fn count_outputs(&self) -> usize {
        match self.distribution {
            OutputDistribution::Categorical => self.softmax_size,
            OutputDistribution::Bernoulli => 1,
        }
    }

    /// Returns a warm-up stage on eq. 7.1 followed by a stage of discrete Imax.
    pub fn to_training_config(
        &self,
        network: &NetworkParams,
        training: &TrainingParams,
        input_size: usize,
    ) -> TrainingConfig {
        let output_size = self.count_outputs();
        let continuous_imax = Imax::LogDeterminant { ridge: WARM_UP_RIDGE, uses_contrasts: output_size > 1 };
        let warm_up = training.to_stage("Warm-up", continuous_imax).scale_learning_rate(WARM_UP_RATE_FACTOR);
        let stages = vec![
            Stage { step_count: self.warm_up_step_count, ..warm_up },
            training.to_stage("Discrete Imax", Imax::Discrete { is_pooled: self.is_pooled }),
        ];
        TrainingConfig::new(network.to_architecture(input_size, output_size), stages)
    }
}

/// Returns the preset that starts directly on discrete Imax.
pub fn create_no_warm_up_preset() -> Preset {
    Preset::new("noWarmUp", "No warm-up", "Discrete information from the first step. Two classes often merge.")
        .with_value("warmUp", 0)
}

/// Whitens the logits if a warm-up has just ended and the second stage is discrete Imax.
pub fn whiten_after_warm_up(context: &mut TrainingContext) {
    let stage_index = context.trainer.get_stage_progress().stage_index;
    if let (1, Some(imax)) = (stage_index, context.trainer.stages()[stage_index].objective.as_imax()) {
        whiten_output_layer(context, imax);
    }
}

/// Applies [`whiten_logits`] with the outputs for the training set.
pub fn whiten_output_layer(context: &mut TrainingContext, imax: Imax) {
    let evaluation = context.evaluate_network(EvaluationSize::Full);
    let mut rng = context.create_transition_rng();
    let architecture = context.architecture().clone();
    whiten_logits(&mut context.trainer, &architecture, evaluation.training.outputs.view(), imax, &mut rng);
}

/// The true classes of a dataset, and the number of output units that are to find them.
pub struct ClassSet {
    /// The latent variable's value in each class.
    pub values: Vec<f64>,
    pub names: Vec<String>,
    /// The latent variable's name, in lower case.
    pub latent_name: &'static str,
    /// 1 stands for a sigmoid unit, which gives two clusters.
    pub output_size: usize,
}

impl ClassSet {
    fn count_clusters(&self) -> usize {
        self.output_size.max(2)
    }

    /// Returns a value, in nats, just above the information that one class fewer could give.
    pub fn compute_convergence_threshold(&self) -> f64 {
        ((self.values.len().min(self.count_clusters()) - 1) as f64).ln() + 0.05
    }

    /// Matches clusters to classes on the training set, and returns the function that gives a set's accuracy.
    pub fn fit_scorer(&self, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 + use<> {
        let assignment = ClusterAssignment::fit(evaluation.training.predictions(), &self.values);
        move |set| assignment.compute_accuracy(set.predictions())
    }

    /// Returns the accuracy of a baseline's `class_scores[module, class, example]` for the examples of `set`.
    pub fn compute_baseline_accuracy(&self, set: &EvaluatedSet, class_scores: &Array3<f64>) -> f64 {
        let counts =
            compute_confusion_matrices(set.pair_with_ground_truth(class_scores), &self.values).sum_axis(ArrayAxis(0));
        counts.diag().sum() / counts.sum()
    }

    /// Returns the held-out accuracy of chance and of a supervised linear model, followed by any `task_baseline`.
    pub fn compute_baselines(
        &self,
        context: &TrainingContext,
        task_baseline: impl Into<Option<ReferenceMetric>>,
    ) -> Vec<ReferenceMetric> {
        let Evaluation { training, held_out, .. } = &*context.evaluate_network(EvaluationSize::Full);
        let targets = baselines::encode_one_hot(training.ground_truth.view(), &self.values);
        let predict_linear = baselines::fit_linear_baseline(training.inputs.view(), targets.view());
        let linear_baseline = ReferenceMetric {
            label: "Supervised linear",
            value: self.compute_baseline_accuracy(held_out, &predict_linear(held_out.inputs.view())),
            help: "A linear map of the inputs, fitted to the true classes.",
        };
        [create_chance_accuracy(self.values.len()), linear_baseline].into_iter().chain(task_baseline.into()).collect()
    }

    /// Shows the confusion matrix of the module at `module_index`, or of all modules if they share weights.
    pub fn build_confusion_panel(
        &self,
        context: &TrainingContext,
        predictions: Predictions,
        module_index: usize,
    ) -> Panel {
        let counts = compute_confusion_matrices(predictions, &self.values);
        let counts = match context.architecture().has_shared_weights {
            true => counts.sum_axis(ArrayAxis(0)),
            false => counts.index_axis_move(ArrayAxis(0), module_index),
        };
        let class_totals = counts.sum_axis(ArrayAxis(1)).mapv(|total| total.max(1.0)).insert_axis(ArrayAxis(1));
        let class_axis = Axis::with_categories(format!("True {}", self.latent_name), &self.names);
        let cluster_axis = Axis::with_categories("Cluster", self.list_cluster_names());
        let view = build_matrix_view(class_axis, cluster_axis, &(&counts / &class_totals), 1.0);
        Panel::new("confusion", Column::Results, "Confusion matrix", view).with_half_width()
    }

    fn list_cluster_names(&self) -> Vec<String> {
        match self.output_size {
            1 => vec!["on".to_owned(), "off".to_owned()],
            _ => (1..=self.output_size).map(|number| number.to_string()).collect(),
        }
    }

    /// Shows `probabilities[module, cluster, 0]` of one module, with the class that each cluster is matched to.
    fn build_prediction_panel(
        &self,
        evaluation: &Evaluation,
        probabilities: &Array3<f64>,
        module_index: usize,
    ) -> Panel {
        let assignment = ClusterAssignment::fit(evaluation.training.predictions(), &self.values);
        let tick_labels = self.list_cluster_names().into_iter().enumerate().map(|(cluster_index, cluster_name)| {
            format!("{cluster_name} → {}", self.names[assignment.get_class_index(module_index, cluster_index)])
        });
        let bars = (0..self.count_clusters()).map(|index| (index as f64, probabilities[[module_index, index, 0]]));
        let plot = Plot::new(
            Axis::with_categories(format!("Output, and its matched {}", self.latent_name), tick_labels),
            Axis::with_range("Probability", 0.0, 1.0),
        )
        .with_series("", SeriesStyle::Bars, ColourRole::Accent, bars);
        Panel::new("answer", Column::Input, "Prediction", View::Plot(plot))
    }

    /// Builds the whole dashboard. `is_pooled` selects the joint distribution that the objective uses.
    pub fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut ClusteringViewCache,
        is_pooled: bool,
    ) -> Dashboard {
        let (network_panel, probabilities) =
            cache.diagram.build_panel_with(context, |outputs| Imax::compute_probabilities(outputs.view()));
        let module_index = cache.diagram.module_index;
        let cluster_count = self.count_clusters() as f64;
        let joint = compute_joint_distribution(&evaluation.held_out.outputs, module_index, is_pooled);
        let [module_axis, neighbour_axis] =
            ["This module", "Its neighbour"].map(|label| Axis::with_categories(label, self.list_cluster_names()));
        let joint_view = build_matrix_view(module_axis, neighbour_axis, &joint, 1.0 / cluster_count);
        Dashboard {
            objective_label: "Mutual information (nats)",
            score_label: "Accuracy of one module",
            supervision_note: "Labels only match clusters to classes, on unscored examples.",
            reference_metrics: cache.baselines.clone(),
            formula_values: Metrics::from([
                ("entropyA".into(), compute_entropy(&joint.sum_axis(ArrayAxis(1)))),
                ("entropyB".into(), compute_entropy(&joint.sum_axis(ArrayAxis(0)))),
                ("jointEntropy".into(), compute_entropy(&joint)),
                ("ceiling".into(), cluster_count.ln()),
            ]),
            warning: None,
            panels: vec![
                cache.input_panel.clone(),
                self.build_prediction_panel(evaluation, &probabilities, module_index),
                network_panel,
                Panel::new("joint", Column::Results, "Joint distribution", joint_view).with_half_width(),
                self.build_confusion_panel(context, evaluation.held_out.predictions(), module_index),
            ],
        }
    }
}

/// The parts of [`ClassSet::build_dashboard`] that do not depend on the weights.
pub struct ClusteringViewCache {
    pub diagram: NetworkDiagram,
    pub input_panel: Panel,
    pub baselines: Vec<ReferenceMetric>,
}

/// Returns the `[cluster, cluster]` distribution for `logits[module, output, example]`: pooled over all pairs, or of
/// the module at `module_index` and one neighbour.
fn compute_joint_distribution(logits: &Array3<f64>, module_index: usize, is_pooled: bool) -> Array2<f64> {
    let probabilities = Imax::compute_probabilities(logits.view());
    if is_pooled {
        return compute_pooled_joint_distribution(probabilities.view());
    }
    let neighbour_index = if module_index + 1 < logits.dim().0 { module_index + 1 } else { module_index - 1 };
    compute_mean_products(
        probabilities.slice(s![module_index, .., ..]),
        probabilities.slice(s![neighbour_index, .., ..]),
    )
}

/// Returns the entropy in nats.
fn compute_entropy<'a>(probabilities: impl IntoIterator<Item = &'a f64>) -> f64 {
    probabilities.into_iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum()
}
