//! The interface between the trainer and an objective.

use ndarray::{Array3, ArrayView3};

use super::Imax;
use crate::math::random::{Purpose, Rng, create_rng};

/// A differentiable function of a batch of network outputs, which training maximises.
///
/// ```
/// use coherence_playground::objectives::{BatchContext, Imax, Objective, Weights};
/// use ndarray::array;
///
/// // Two modules, one output and two examples, with V(a + b) = 4 and V(a - b) = 1.
/// let outputs = array![[[1.5, -1.5]], [[0.5, -0.5]]];
/// let weights = Weights { network: &[], head: &[] };
/// let context = BatchContext::for_evaluation(&[0, 1]);
/// let result = Imax::ModelTwo.evaluate_batch(outputs.view(), weights, &context);
/// assert!((result.value - 0.5 * 4.0_f64.ln()).abs() < 1e-9);
/// assert_eq!(result.output_gradient.dim(), outputs.dim());
/// ```
pub trait Objective {
    /// Computes the value and the gradients for `outputs`, which is `[module, output, example]`.
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, context: &BatchContext) -> ObjectiveOutput;

    /// Returns the value of [`Self::evaluate_batch`] without its gradient, and `(name, value)` of each term of a formula.
    fn compute_terms(
        &self,
        outputs: ArrayView3<f64>,
        weights: Weights,
        context: &BatchContext,
    ) -> (f64, Vec<(String, f64)>) {
        (self.evaluate_batch(outputs, weights, context).value, Vec::new())
    }

    /// Returns this objective if it is an unmodified [`Imax`], whose logits can be whitened after a warm-up.
    fn as_imax(&self) -> Option<Imax> {
        None
    }

    /// Returns the text of a [`Formula`](crate::autodiff::formula::Formula) whose loss is minus this objective, if
    /// there is one.
    fn to_formula(&self) -> Option<String> {
        None
    }

    /// Returns the names of a formula's terms.
    fn list_term_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// After an evaluation whose result was not finite, returns the first term whose value or gradient was not.
    fn find_non_finite_term(&self) -> Option<String> {
        None
    }
}

/// A model's trainable parameters, as flat vectors.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    /// The weights and biases of the modules.
    pub network: &'a [f64],
    /// The parameters that belong to the objective, such as an interpolator's weights. Empty for most objectives.
    pub head: &'a [f64],
}

/// Information about a batch other than its outputs.
#[derive(Clone)]
pub struct BatchContext<'a> {
    /// The dataset index of each example in the batch.
    pub example_indices: &'a [u32],
    /// The completed fraction of the training stage, from 0 to 1, for annealing.
    pub stage_progress: f64,
    /// For objectives that sample, such as negatives. An objective draws from a clone.
    pub rng: Rng,
}

impl<'a> BatchContext<'a> {
    /// Creates a context with a constant seed and completed annealing, so that repeated evaluations on the same
    /// examples compute the same function.
    pub fn for_evaluation(example_indices: &'a [u32]) -> Self {
        Self { example_indices, stage_progress: 1.0, rng: create_rng(0, Purpose::Batch, 0) }
    }
}

/// The value of an objective on one batch, and its gradients.
pub struct ObjectiveOutput {
    pub value: f64,
    /// With respect to the outputs: `[module, output, example]`.
    pub output_gradient: Array3<f64>,
    /// With respect to [`Weights::head`]. Empty if the value does not depend on the head.
    pub head_gradient: Vec<f64>,
    /// With respect to [`Weights::network`], with the outputs held constant. Empty if the value depends on the
    /// network's weights only through the outputs.
    pub weight_gradient: Vec<f64>,
}

impl ObjectiveOutput {
    /// Creates the result of an objective that depends only on the outputs.
    pub fn new(value: f64, output_gradient: Array3<f64>) -> Self {
        Self { value, output_gradient, head_gradient: Vec::new(), weight_gradient: Vec::new() }
    }
}
