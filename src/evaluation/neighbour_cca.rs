//! A linear baseline for Imax: canonical correlation analysis between neighbouring modules' inputs.

use ndarray::{Array2, Array3, ArrayView3, s};

use super::Cca;
use crate::math::linalg::multiply_matrices;

const RIDGE: f64 = 1e-3;

/// The linear projections of a module's inputs that correlate best with projections of its neighbour's.
pub struct NeighbourCca {
    /// `[output, input]`.
    weights: Array2<f64>,
}

impl NeighbourCca {
    /// Fits `output_size` projections to all neighbouring pairs of `inputs[module, input, example]`.
    pub fn fit(inputs: ArrayView3<f64>, output_size: usize) -> Self {
        let (module_count, input_size, example_count) = inputs.dim();
        let [a, b] = [0, 1].map(|module_offset| {
            Array2::from_shape_fn((input_size, (module_count - 1) * example_count), |(input_index, column)| {
                inputs[[column / example_count + module_offset, input_index, column % example_count]]
            })
        });
        Self { weights: Cca::fit(a.view(), b.view(), RIDGE).directions[0].slice(s![..output_size, ..]).to_owned() }
    }

    /// Projects `inputs[module, input, example]` to `[module, output, example]`.
    pub fn compute_outputs(&self, inputs: ArrayView3<f64>) -> Array3<f64> {
        let mut outputs = Array3::zeros((inputs.dim().0, self.weights.nrows(), inputs.dim().2));
        for (mut outputs, inputs) in outputs.outer_iter_mut().zip(inputs.outer_iter()) {
            outputs.assign(&multiply_matrices(self.weights.view(), inputs));
        }
        outputs
    }
}
