//! The error of the predicted centre depth, and the accuracy with which the gates locate a discontinuity.

use std::ops::Range;

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Axis, NewAxis, s};

use crate::{
    evaluation::{
        ClusterAssignment, Predictions,
        class_means::compute_class_means,
        compute_confusion_matrices,
        regression::{compute_rmse, predict_by_linear_regression},
    },
    objectives::{
        discontinuity_model::{DiscontinuityModel, GatedPrediction, OUTLIER_GATE_INDEX},
        interpolator::{CENTRE_INDEX, NEIGHBOUR_INDICES, WINDOW_SIZE},
    },
    playground::{evaluation_set::EvaluatedSet, experiment::Metrics},
};

/// The indices of the dataset's two latent variables.
const DEPTH_LATENT: usize = 0;
const POSITION_LATENT: usize = 1;
/// The values of the position latent: the number of patches before the discontinuity, or 0 if there is none.
const POSITIONS: [f64; WINDOW_SIZE] = [0.0, 1.0, 2.0, 3.0, 4.0];

/// A model with its current weights, and the training examples on which calibrations and baselines are fitted.
pub struct Evaluator<'a> {
    pub model: DiscontinuityModel,
    pub head: Vec<f64>,
    pub training: &'a EvaluatedSet,
    training_prediction: GatedPrediction,
}

impl<'a> Evaluator<'a> {
    pub fn new(model: DiscontinuityModel, head: &[f64], training: &'a EvaluatedSet) -> Self {
        let training_prediction = model.predict_centre(training.outputs.view(), head);
        Self { model, head: head.to_vec(), training, training_prediction }
    }

    /// Runs the model on `outputs[module, 0, example]`, and calibrates the predicted depth to pixels.
    pub fn predict_calibrated(&self, outputs: &Array3<f64>) -> GatedPrediction {
        let prediction = self.model.predict_centre(outputs.view(), &self.head);
        let training_centres = self.training_prediction.centre.slice(s![NewAxis, ..]);
        let centre = self.regress_depth(training_centres, prediction.centre.slice(s![NewAxis, ..]));
        GatedPrediction { centre, ..prediction }
    }

    /// Predicts the centre's depth in pixels by supervised regression on its neighbours in `outputs`. No single
    /// interpolator can do better.
    pub fn predict_linear_baseline(&self, outputs: &Array3<f64>) -> Array1<f64> {
        self.regress_depth_on_modules(&NEIGHBOUR_INDICES, outputs)
    }

    /// Returns `1 - model RMSE / linear baseline RMSE` on `set`.
    pub fn compute_relative_rmse_reduction(&self, set: &EvaluatedSet) -> f64 {
        let model_rmse = compute_depth_rmse(&self.predict_calibrated(&set.outputs).centre, set);
        1.0 - model_rmse / compute_depth_rmse(&self.predict_linear_baseline(&set.outputs), set)
    }

    /// Returns each gate's mean probability on `set`, indexed `[position][gate]`.
    pub fn compute_gate_tuning(&self, set: &EvaluatedSet) -> Vec<Vec<f64>> {
        let gate_probabilities = self.model.predict_centre(set.outputs.view(), &self.head).gate_probabilities;
        compute_class_means(gate_probabilities.view(), get_latent(set, POSITION_LATENT), POSITIONS.len())
    }

    /// Returns the RMSE (px) of the model and of two baselines, and the gates' accuracies or rejection rates.
    pub fn compute_metrics(&self, held_out: &EvaluatedSet) -> Metrics {
        let prediction = self.predict_calibrated(&held_out.outputs);
        let local_depths = self.regress_depth_on_modules(&[CENTRE_INDEX], &held_out.outputs);
        let mut metrics = Metrics::from([
            ("error".into(), compute_depth_rmse(&prediction.centre, held_out)),
            ("singleError".into(), compute_depth_rmse(&self.predict_linear_baseline(&held_out.outputs), held_out)),
            ("localError".into(), compute_depth_rmse(&local_depths, held_out)),
        ]);

        let counts = compute_confusion_matrices(pair_with_positions(&prediction, held_out), &POSITIONS)
            .index_axis_move(Axis(0), 0);
        if self.model.is_mixture() {
            let training_gates = pair_with_positions(&self.training_prediction, self.training);
            let assignment = ClusterAssignment::fit(training_gates, &POSITIONS);
            let is_correct = |position, gate| assignment.get_class_index(0, gate) == position;
            metrics.insert("breaksPlaced".into(), compute_fraction(&counts, 1..WINDOW_SIZE, &is_correct));
            metrics.insert("positionRight".into(), compute_fraction(&counts, 0..WINDOW_SIZE, &is_correct));
        } else {
            let is_rejected = |_, gate| gate == OUTLIER_GATE_INDEX;
            let beside_centre = CENTRE_INDEX..CENTRE_INDEX + 2;
            metrics.insert("breaksRejected".into(), compute_fraction(&counts, beside_centre, &is_rejected));
            metrics.insert("unbrokenRejected".into(), compute_fraction(&counts, 0..1, &is_rejected));
        }
        metrics
    }

    /// Predicts the centre's depth by regression on the modules at `module_indices` of `outputs[module, 0, example]`.
    fn regress_depth_on_modules(&self, module_indices: &[usize], outputs: &Array3<f64>) -> Array1<f64> {
        let select_features = |outputs: &Array3<f64>| {
            let shape = (module_indices.len(), outputs.dim().2);
            Array2::from_shape_fn(shape, |(feature, example)| outputs[[module_indices[feature], 0, example]])
        };
        self.regress_depth(select_features(&self.training.outputs).view(), select_features(outputs).view())
    }

    /// Fits the centre's true depth to `training_features`, and predicts it for `features`, both `[feature, example]`.
    fn regress_depth(&self, training_features: ArrayView2<f64>, features: ArrayView2<f64>) -> Array1<f64> {
        predict_by_linear_regression(training_features, get_latent(self.training, DEPTH_LATENT), features)
    }
}

/// Returns one latent variable of the centre patch, for each example of `set`.
fn get_latent(set: &EvaluatedSet, latent_index: usize) -> ArrayView1<'_, f64> {
    set.ground_truth.slice(s![CENTRE_INDEX, latent_index, ..])
}

fn compute_depth_rmse(predicted_depths: &Array1<f64>, set: &EvaluatedSet) -> f64 {
    compute_rmse(predicted_depths.view(), get_latent(set, DEPTH_LATENT))
}

/// Pairs the gate probabilities of `prediction` with the true positions of the discontinuities in `set`.
fn pair_with_positions<'a>(prediction: &'a GatedPrediction, set: &'a EvaluatedSet) -> Predictions<'a> {
    Predictions {
        outputs: prediction.gate_probabilities.slice(s![NewAxis, .., ..]),
        ground_truth: get_latent(set, POSITION_LATENT).slice_move(s![NewAxis, NewAxis, ..]),
    }
}

/// Among the examples at `positions` in the confusion matrix `counts[position, gate]`, returns the fraction for which
/// `is_counted(position, gate)` holds.
fn compute_fraction(counts: &Array2<f64>, positions: Range<usize>, is_counted: &dyn Fn(usize, usize) -> bool) -> f64 {
    let (mut counted, mut total) = (0.0, 0.0);
    for ((position, gate), count) in counts.indexed_iter() {
        if positions.contains(&position) {
            counted += count * f64::from(is_counted(position, gate));
            total += count;
        }
    }
    counted / f64::max(total, 1.0)
}
