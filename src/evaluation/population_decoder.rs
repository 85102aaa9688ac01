//! Decodes a population code as the response-weighted mean of the units' preferred values.

use ndarray::{Array3, ArrayView3, s};

use super::Predictions;

/// A linear decoder from units' responsibilities to the first latent variable.
pub struct PopulationDecoder {
    /// Indexed `[module][unit]`: the mean of the first latent variable, weighted by the unit's responsibility.
    pub preferred_values: Vec<Vec<f64>>,
}

impl PopulationDecoder {
    /// Fits the preferred values. `predictions.outputs` are responsibilities, which sum to 1 for each example.
    pub fn fit(predictions: Predictions) -> Self {
        let preferred_values = predictions.iter_modules().map(|(responsibilities, ground_truth)| {
            let units = responsibilities.outer_iter();
            units.map(|weights| weights.dot(&ground_truth.row(0)) / weights.sum().max(f64::MIN_POSITIVE)).collect()
        });
        Self { preferred_values: preferred_values.collect() }
    }

    /// Maps `responsibilities[module, unit, example]` to estimates with shape `[module, 1, example]`.
    pub fn decode_responsibilities(&self, responsibilities: ArrayView3<f64>) -> Array3<f64> {
        let (module_count, _, example_count) = responsibilities.dim();
        let mut estimates = Array3::zeros((module_count, 1, example_count));
        for (module_index, units) in responsibilities.outer_iter().enumerate() {
            for (weights, &preferred_value) in units.outer_iter().zip(&self.preferred_values[module_index]) {
                estimates.slice_mut(s![module_index, 0, ..]).scaled_add(preferred_value, &weights);
            }
        }
        estimates
    }
}
