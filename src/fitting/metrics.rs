//! What a model reports about its fit.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::math::statistics::compute_correlation;

/// How a model was fitted, and how it scores on examples that neither training nor early stopping has used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "ModelMetrics"))]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    pub training_count: usize,
    /// The examples that selected the weights.
    pub validation_count: usize,
    /// The examples that the scores are from.
    pub test_count: usize,
    /// The steps that were taken.
    pub step_count: usize,
    /// The step whose weights the model has.
    pub best_step: usize,
    /// For each output, the Pearson correlation between the two views. It is empty without test examples.
    pub correlations: Vec<f64>,
    /// Simpler methods, fitted and scored on the same examples.
    pub baselines: Vec<Baseline>,
    pub verdict: Verdict,
    /// The number of outputs whose correlation is significant.
    pub shared_output_count: usize,
    /// The verdict and the comparison with the baselines, in a few sentences.
    pub summary: String,
}

/// The scores of a simpler method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Baseline {
    pub name: String,
    /// As for the model, but fewer if the method has fewer outputs.
    pub correlations: Vec<f64>,
}

/// Whether the model has found anything that the views share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// Unrelated views of independent rows give this once in 500 fits.
    SharedSignal,
    NoSharedSignal,
    /// Nearby windows of a series agree, but only because its fast dynamics are predictable.
    FastDynamics,
    /// There are too few test examples to tell.
    #[default]
    Untested,
}

/// The fields of [`Metrics`] that depend on the kind of data set.
#[derive(Default)]
pub(super) struct Scores {
    pub correlations: Vec<f64>,
    pub baselines: Vec<Baseline>,
    pub verdict: Verdict,
    pub shared_output_count: usize,
    pub summary: String,
}

impl Scores {
    /// The scores of a fit without a test set. `examples_name` is a plural, such as "rows".
    pub fn new_untested(examples_name: &str) -> Self {
        Self { summary: format!("No {examples_name} were held out, so the model is untested."), ..Self::default() }
    }
}

/// Returns the correlation of each output between two views' `[example, output]`. There must be an example.
pub(super) fn compute_output_correlations<T: Copy + Into<f64>>([a, b]: &[Array2<T>; 2]) -> Vec<f64> {
    let columns = a.columns().into_iter().zip(b.columns());
    columns.map(|(a, b)| compute_correlation(a.mapv(T::into).view(), b.mapv(T::into).view())).collect()
}
