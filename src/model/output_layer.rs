//! Edits to a network's output layer between training stages.

use ndarray::ArrayView3;

use crate::{
    math::{random::Rng, statistics::VARIANCE_FLOOR},
    network::{Architecture, LayerLayout},
};

/// Rescales the output layer in `weights` so that the network's current `outputs` would have zero mean and a standard
/// deviation of `target_std`. Requires shared weights and a single output unit.
pub fn standardise_outputs(
    architecture: &Architecture,
    weights: &mut [f64],
    outputs: ArrayView3<f64>,
    target_std: f64,
) {
    let mean = outputs.sum() / outputs.len() as f64;
    let variance = outputs.iter().map(|output| (output - mean).powi(2)).sum::<f64>() / outputs.len() as f64;
    let gain = target_std / (variance + VARIANCE_FLOOR).sqrt();
    let layer = get_output_layer(architecture);
    let layer_weights = &mut weights[layer.weight_range()];
    let bias_index = layer.input_size;
    layer_weights[bias_index] -= mean;
    layer_weights.iter_mut().for_each(|weight| *weight *= gain);
}

/// Replaces the output layer of every module in `weights` by newly sampled initial weights.
pub fn reinitialise_output_layer(architecture: &Architecture, weights: &mut [f64], rng: &mut Rng) {
    let initial_weights = architecture.sample_initial_weights(rng).to_vec();
    let layer_range = get_output_layer(architecture).weight_range();
    for weight_set in 0..architecture.count_weight_sets() {
        let offset = architecture.get_weight_range(weight_set).start;
        let range = offset + layer_range.start..offset + layer_range.end;
        weights[range.clone()].copy_from_slice(&initial_weights[range]);
    }
}

fn get_output_layer(architecture: &Architecture) -> LayerLayout {
    architecture.iter_layers().last().expect("an architecture has an output layer")
}
