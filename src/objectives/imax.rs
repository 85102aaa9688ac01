//! Imax (Becker 1992): the mutual information between the outputs y of neighbouring modules, averaged over a row of M.
//!
//! ```text
//! Σ_m I(y_m; y_m+1) / (M - 1)
//! ```
//!
//! [`model_one`], [`model_two`], [`log_determinant`] and [`discrete`] give the estimators of I.

use ndarray::{Array3, ArrayView3, Axis, s};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights, continuous, discrete, log_determinant,
    losses::{self, override_lines},
    model_one, model_two,
    pair::average_over_neighbours,
};
use crate::math::statistics::VARIANCE_FLOOR;

/// The Imax objective, with one variant for each estimator of mutual information.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Imax {
    /// [`model_one`], averaged over the output units. Each unit is paired with the same unit of the neighbour.
    ModelOne {
        /// Added to the noise variance.
        kappa: f64,
    },
    /// [`model_two`], averaged over the output units as for `ModelOne`.
    ModelTwo,
    /// [`log_determinant`], which treats a module's outputs as one multivariate Gaussian.
    LogDeterminant {
        /// Added to the diagonal of each covariance matrix.
        ridge: f64,
        /// Uses each output's difference from the last output, since a softmax depends only on those differences.
        uses_contrasts: bool,
    },
    /// [`discrete`], which treats a module's outputs as the logits of a categorical variable.
    Discrete {
        /// Uses one joint distribution for all pairs of modules, instead of one for each pair of neighbours.
        is_pooled: bool,
    },
}

impl Imax {
    /// Returns `(value, gradient)`. The value is in nats. `outputs` and the gradient are `[module, output, example]`.
    ///
    /// ```
    /// use coherence_playground::objectives::Imax;
    /// use ndarray::array;
    ///
    /// // Two modules, one output and four examples, with V(a + b) = 4 and V(a - b) = 1.
    /// let outputs = array![[[1.5, 0.5, -0.5, -1.5]], [[0.5, 1.5, -1.5, -0.5]]];
    /// let (value, gradient) = Imax::ModelTwo.evaluate_outputs(outputs.view());
    /// assert!((value - 0.5 * 4.0_f64.ln()).abs() < 1e-9);
    ///
    /// // A step of gradient ascent increases the information.
    /// let updated = outputs + 0.1 * gradient;
    /// assert!(Imax::ModelTwo.evaluate_outputs(updated.view()).0 > value);
    /// ```
    pub fn evaluate_outputs(&self, outputs: ArrayView3<f64>) -> (f64, Array3<f64>) {
        match *self {
            Self::ModelOne { kappa } => {
                continuous::evaluate_neighbours(outputs, &|variances| model_one::compute_information(variances, kappa))
            }
            Self::ModelTwo => continuous::evaluate_neighbours(outputs, &model_two::compute_information),
            Self::LogDeterminant { ridge, uses_contrasts: false } => evaluate_log_determinant(outputs, ridge),
            Self::LogDeterminant { ridge, uses_contrasts: true } => evaluate_contrasts(outputs, ridge),
            Self::Discrete { is_pooled } => evaluate_discrete(outputs, is_pooled),
        }
    }

    /// Applies [`discrete::compute_probabilities`] to each module of `logits` (`[module, output, example]`).
    /// Returns `[module, class, example]`.
    pub fn compute_probabilities(logits: ArrayView3<f64>) -> Array3<f64> {
        let (module_count, output_size, example_count) = logits.dim();
        let mut probabilities = Array3::zeros((module_count, output_size.max(2), example_count));
        for (mut module_probabilities, module_logits) in probabilities.outer_iter_mut().zip(logits.outer_iter()) {
            module_probabilities.assign(&discrete::compute_probabilities(module_logits));
        }
        probabilities
    }
}

impl Objective for Imax {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, _: Weights, _: &BatchContext) -> ObjectiveOutput {
        let (value, output_gradient) = self.evaluate_outputs(outputs);
        ObjectiveOutput::new(value, output_gradient)
    }

    fn as_imax(&self) -> Option<Imax> {
        Some(*self)
    }

    fn to_formula(&self) -> Option<String> {
        Some(match *self {
            Self::ModelOne { kappa } => override_lines(losses::MODEL_ONE, &[("kappa", &kappa)]),
            Self::ModelTwo => losses::MODEL_TWO.into(),
            Self::LogDeterminant { ridge, uses_contrasts } => {
                let ridge = ridge + VARIANCE_FLOOR;
                let text = override_lines(losses::IMAX, &[("relative_ridge", &0), ("absolute_ridge", &ridge)]);
                if uses_contrasts { [losses::CONTRASTS, &text].concat() } else { text }
            }
            Self::Discrete { is_pooled: false } => losses::DISCRETE_IMAX.into(),
            Self::Discrete { is_pooled: true } => {
                let text = override_lines(losses::DISCRETE_IMAX, &[("counts", &losses::POOLED_COUNTS)]);
                [losses::VIEW_PROBABILITIES, &text].concat()
            }
        })
    }
}

fn evaluate_log_determinant(outputs: ArrayView3<f64>, ridge: f64) -> (f64, Array3<f64>) {
    average_over_neighbours(outputs, |a, b| log_determinant::evaluate_pair(a, b, ridge))
}

/// Evaluates the log-determinant objective on each output's difference from its module's last output.
fn evaluate_contrasts(outputs: ArrayView3<f64>, ridge: f64) -> (f64, Array3<f64>) {
    let contrasts = &outputs.slice(s![.., ..-1, ..]) - &outputs.slice(s![.., -1.., ..]);
    let (value, contrast_gradient) = evaluate_log_determinant(contrasts.view(), ridge);
    let mut gradient = Array3::zeros(outputs.dim());
    gradient.slice_mut(s![.., ..-1, ..]).assign(&contrast_gradient);
    gradient.slice_mut(s![.., -1, ..]).assign(&-contrast_gradient.sum_axis(Axis(1)));
    (value, gradient)
}

fn evaluate_discrete(logits: ArrayView3<f64>, is_pooled: bool) -> (f64, Array3<f64>) {
    let probabilities = Imax::compute_probabilities(logits);
    let (value, probability_gradient) = if is_pooled {
        discrete::evaluate_pooled(probabilities.view())
    } else {
        average_over_neighbours(probabilities.view(), discrete::evaluate_pair)
    };
    let output_size = logits.len_of(Axis(1));
    let mut gradient = Array3::zeros(logits.dim());
    for (module, mut module_gradient) in gradient.outer_iter_mut().enumerate() {
        module_gradient.assign(&discrete::backpropagate_probabilities(
            probabilities.index_axis(Axis(0), module),
            probability_gradient.index_axis(Axis(0), module),
            output_size,
        ));
    }
    (value, gradient)
}
