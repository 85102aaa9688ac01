//! Standardisation of each input to zero mean and unit variance.

use ndarray::Array1;

use super::Inputs;

/// An input whose variance is at most this counts as constant.
const MIN_VARIANCE: f64 = 1e-12;

/// The transform `(input - mean) * scale`, shared by all modules.
#[derive(Clone)]
pub struct StandardScaler {
    /// `[input]`.
    pub mean: Array1<f32>,
    /// The reciprocal of the standard deviation, `[input]`. It is 0 for an input that was constant in the fitted
    /// examples, since the weights from that input are untrained.
    pub scale: Array1<f32>,
}

#[derive(Clone, Default)]
struct MomentSums {
    sum: f64,
    sum_of_squares: f64,
}

impl StandardScaler {
    /// Fits the mean and standard deviation of each input, over all examples and modules of `inputs`.
    pub fn fit(inputs: &Inputs) -> Self {
        let (example_count, module_count, input_size) = inputs.dim();
        let mut moment_sums = vec![MomentSums::default(); input_size];
        for row in inputs.as_slice().expect("inputs are contiguous").chunks_exact(input_size) {
            for (sums, &value) in moment_sums.iter_mut().zip(row) {
                sums.sum += f64::from(value);
                sums.sum_of_squares += f64::from(value).powi(2);
            }
        }
        let row_count = (example_count * module_count) as f64;
        let compute_scale = |sums: &MomentSums| {
            let variance = sums.sum_of_squares / row_count - (sums.sum / row_count).powi(2);
            if variance > MIN_VARIANCE { variance.sqrt().recip() as f32 } else { 0.0 }
        };
        Self {
            mean: moment_sums.iter().map(|sums| (sums.sum / row_count) as f32).collect(),
            scale: moment_sums.iter().map(compute_scale).collect(),
        }
    }

    /// Returns a scaler that leaves `input_size` inputs unchanged.
    pub fn identity(input_size: usize) -> Self {
        Self { mean: vec![0.0; input_size].into(), scale: vec![1.0; input_size].into() }
    }

    /// Standardises `inputs` in place and returns them.
    pub fn transform(&self, mut inputs: Inputs) -> Inputs {
        let (means, scales) = (self.mean.to_vec(), self.scale.to_vec());
        for row in inputs.as_slice_mut().expect("inputs are contiguous").chunks_exact_mut(means.len()) {
            for ((value, mean), scale) in row.iter_mut().zip(&means).zip(&scales) {
                *value = (*value - mean) * scale;
            }
        }
        inputs
    }
}
