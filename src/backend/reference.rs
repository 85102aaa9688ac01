//! A scalar back end that computes in f64, so that rounding never limits a line search.

use async_trait::async_trait;
use ndarray::{Array1, Array3, ArrayView3};

use super::{Backend, TrainingSet};
use crate::{
    error::Result,
    network::{Activation, Architecture, LayerLayout},
};

/// The f64 back end. It processes one example of one module at a time.
pub struct ReferenceBackend {
    architecture: Architecture,
    layers: Vec<LayerLayout>,
    training_set: TrainingSet,
    example_indices: Vec<u32>,
    /// The weights of the last forward pass.
    weights: Vec<f64>,
    /// From the last forward pass, `[module, example, unit]`. The units are the inputs, then those of each layer.
    activations: Vec<f64>,
}

impl ReferenceBackend {
    /// Creates a back end with an empty batch.
    pub fn new(architecture: &Architecture, training_set: &TrainingSet) -> Self {
        Self {
            architecture: architecture.clone(),
            layers: architecture.iter_layers().collect(),
            training_set: training_set.clone(),
            example_indices: Vec::new(),
            weights: Vec::new(),
            activations: Vec::new(),
        }
    }
}

#[async_trait(?Send)]
impl Backend for ReferenceBackend {
    fn load_batch(&mut self, example_indices: &[u32]) {
        example_indices.clone_into(&mut self.example_indices);
    }

    async fn run_forward_pass(&mut self, weights: &[f64]) -> Result<Array3<f64>> {
        let Self { architecture, layers, training_set, example_indices, activations, .. } = self;
        let training_set = training_set.as_slice().expect("the training set has the standard layout");
        let (module_count, batch_size) = (architecture.module_count, example_indices.len());
        let input_size = architecture.input_size();
        let activation_count = architecture.count_activations_per_module();
        activations.resize(module_count * batch_size * activation_count, 0.0);

        let mut outputs = Array3::zeros((module_count, architecture.output_size(), batch_size));
        for (row_index, mut activations) in activations.chunks_exact_mut(activation_count).enumerate() {
            let (module_index, batch_index) = (row_index / batch_size, row_index % batch_size);
            let view_index = example_indices[batch_index] as usize * module_count + module_index;
            let inputs = &training_set[view_index * input_size..][..input_size];
            activations.iter_mut().zip(inputs).for_each(|(activation, &input)| *activation = input.into());

            let weight_set = &weights[architecture.get_weight_range(module_index)];
            for (layer_index, layer) in layers.iter().enumerate() {
                let (layer_inputs, later_activations) = activations.split_at_mut(layer.input_size);
                let layer_outputs = &mut later_activations[..layer.output_size];
                let (matrix, biases) = weight_set[layer.weight_range()].split_at(layer.input_size * layer.output_size);
                layer_outputs.copy_from_slice(biases);
                for (&input, weight_row) in layer_inputs.iter().zip(matrix.chunks_exact(layer.output_size)) {
                    add_scaled(layer_outputs, input, weight_row);
                }
                if architecture.is_hidden_layer(layer_index) {
                    layer_outputs.iter_mut().for_each(|x| *x = apply_activation(architecture.activation, *x));
                }
                activations = later_activations;
            }
            for (output_index, &output) in activations.iter().enumerate() {
                outputs[[module_index, output_index, batch_index]] = output;
            }
        }
        weights.clone_into(&mut self.weights);
        Ok(outputs)
    }

    async fn run_backward_pass(&mut self, output_gradient: ArrayView3<'_, f64>) -> Result<Array1<f64>> {
        let Self { architecture, layers, example_indices, weights, activations, .. } = &*self;
        let (batch_size, output_size) = (example_indices.len(), architecture.output_size());
        let mut weight_gradient = vec![0.0; weights.len()];
        // The gradients with respect to the pre-activations of the current layer and of the layer before it.
        let (mut deltas, mut previous_deltas) = (Vec::new(), Vec::new());

        let activation_count = architecture.count_activations_per_module();
        for (row_index, activations) in activations.chunks_exact(activation_count).enumerate() {
            let (module_index, batch_index) = (row_index / batch_size, row_index % batch_size);
            let weight_range = architecture.get_weight_range(module_index);
            let weight_set = &weights[weight_range.clone()];
            let set_gradient = &mut weight_gradient[weight_range];
            deltas.clear();
            deltas.extend((0..output_size).map(|index| output_gradient[[module_index, index, batch_index]]));

            let mut earlier_activations = &activations[..activation_count - output_size];
            for layer in layers.iter().rev() {
                let layer_inputs;
                (earlier_activations, layer_inputs) =
                    earlier_activations.split_at(earlier_activations.len() - layer.input_size);
                let gradient_rows = set_gradient[layer.weight_range()].chunks_exact_mut(layer.output_size);
                // The biases are weights from a constant input of 1.
                for (gradient_row, &input) in gradient_rows.zip(layer_inputs.iter().chain(&[1.0])) {
                    add_scaled(gradient_row, input, &deltas);
                }
                if !earlier_activations.is_empty() {
                    let weight_rows = weight_set[layer.weight_range()].chunks_exact(layer.output_size);
                    previous_deltas.clear();
                    previous_deltas.extend(layer_inputs.iter().zip(weight_rows).map(|(&input, weight_row)| {
                        let input_gradient: f64 = weight_row.iter().zip(&deltas).map(|(w, delta)| w * delta).sum();
                        compute_activation_derivative(architecture.activation, input) * input_gradient
                    }));
                    std::mem::swap(&mut deltas, &mut previous_deltas);
                }
            }
        }
        Ok(weight_gradient.into())
    }
}

/// `sums += factor * values`.
fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    // The inputs of this back end are mostly sparse binary patterns.
    if factor != 0.0 {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
    }
}

fn apply_activation(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Tanh => x.tanh(),
        Activation::Relu => x.max(0.0),
    }
}

/// Returns the derivative of the activation function at the point where its output is `y`.
fn compute_activation_derivative(activation: Activation, y: f64) -> f64 {
    match activation {
        Activation::Sigmoid => y - y * y,
        Activation::Tanh => 1.0 - y * y,
        Activation::Relu => f64::from(y > 0.0),
    }
}
