//! How much a module's features depend on each of its inputs.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::{
    backend::cpu::BatchWorkspace,
    math::{linalg::multiply_matrices, statistics::compute_mean_products},
    network::{Activation, Architecture},
};

/// Returns, for each input, the mean over `inputs[example, input]` of the sum of the features' squared derivatives with
/// respect to it. The features are `readout[feature, output]` times the outputs of one module with `weight_set`.
///
/// The result for an input whose weights are `w` is `wᵀ G w`, where `G` is the second moment of the derivatives with
/// respect to the first layer's pre-activations. So no derivative is computed for each input and example.
pub fn compute_input_sensitivities(
    architecture: &Architecture,
    weight_set: &[f64],
    inputs: ArrayView2<f32>,
    readout: ArrayView2<f64>,
) -> Array1<f64> {
    let architecture = Architecture { module_count: 1, ..architecture.clone() };
    let mut workspace = BatchWorkspace::from_inputs(&architecture, inputs.insert_axis(Axis(1)));
    workspace.compute_outputs(weight_set);
    // Each is `[input, unit]`, without the biases.
    let matrices =
        Vec::from_iter(architecture.iter_layers().map(|layer| layer.view_matrix(weight_set).slice_move(s![..-1, ..])));
    let slopes = Vec::from_iter((0..matrices.len() - 1).map(|layer_index| {
        let activations = workspace.read_activations(layer_index).remove_axis(Axis(0));
        activations.mapv(|activation| compute_slope(architecture.activation, activation))
    }));

    let unit_count = matrices[0].ncols();
    let mut moments = Array2::zeros((unit_count, unit_count));
    for feature in readout.rows() {
        // `[unit, example]`, from the outputs back to the first layer.
        let mut gradients = Array2::from_shape_fn((feature.len(), inputs.nrows()), |(output, _)| feature[output]);
        for (matrix, slopes) in matrices[1..].iter().zip(&slopes).rev() {
            gradients = multiply_matrices(matrix.view(), gradients.view()) * slopes;
        }
        moments += &compute_mean_products(gradients.view(), gradients.view());
    }
    (multiply_matrices(matrices[0], moments.view()) * matrices[0]).sum_axis(Axis(1))
}

/// Returns the derivative of `function` where its value is `activation`.
fn compute_slope(function: Activation, activation: f64) -> f64 {
    match function {
        Activation::Sigmoid => activation * (1.0 - activation),
        Activation::Tanh => 1.0 - activation * activation,
        Activation::Relu => f64::from(activation > 0.0),
    }
}
