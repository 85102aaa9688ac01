//! The architecture, and the layout of the flat vector that holds all of its weights.
//!
//! The vector holds one weight set if the modules share their weights, and otherwise one per module. A weight set holds
//! its layers in order. A layer is a row-major `[input_size + 1, output_size]` matrix whose last row is the biases.

use std::ops::Range;

use ndarray::{Array1, ArrayView2, ArrayViewMut2};

use super::{Encoder, JointEmbedding, LayerSpec};
use crate::math::random::{Rng, sample_normal};

/// The activation function of the hidden layers. Output layers are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `tanh(x)`.
    Tanh,
    /// `max(x, 0)`.
    Relu,
}

/// A row of multilayer perceptrons ("modules") of equal size, each of which encodes its own view of an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Architecture {
    /// The number of modules, and so of views per example.
    pub module_count: usize,
    /// Whether all modules use one weight set: Becker's equality constraints.
    pub has_shared_weights: bool,
    /// The input size of a module, the size of each hidden layer, then the output size.
    pub layer_sizes: Vec<usize>,
    /// The activation function of every hidden layer.
    pub activation: Activation,
}

/// The size of one dense layer, and its position in a weight set.
#[derive(Clone, Copy, Debug)]
pub struct LayerLayout {
    /// The index of the layer's first weight in the weight set.
    pub offset: usize,
    /// The number of inputs, not counting the bias.
    pub input_size: usize,
    /// The number of units.
    pub output_size: usize,
}

impl LayerLayout {
    /// The indices of the layer's weights and biases in a weight set.
    pub fn weight_range(&self) -> Range<usize> {
        self.offset..self.offset + (self.input_size + 1) * self.output_size
    }

    /// Views the layer's part of `weight_set` as `[input_size + 1, output_size]`. The last row is the biases.
    pub fn view_matrix<'a>(&self, weight_set: &'a [f64]) -> ArrayView2<'a, f64> {
        ArrayView2::from_shape((self.input_size + 1, self.output_size), &weight_set[self.weight_range()])
            .expect("weight_range has the matrix's length")
    }

    /// The mutable form of [`Self::view_matrix`].
    pub fn view_matrix_mut<'a>(&self, weight_set: &'a mut [f64]) -> ArrayViewMut2<'a, f64> {
        ArrayViewMut2::from_shape((self.input_size + 1, self.output_size), &mut weight_set[self.weight_range()])
            .expect("weight_range has the matrix's length")
    }
}

impl Architecture {
    /// The number of inputs of one module.
    pub fn input_size(&self) -> usize {
        self.layer_sizes[0]
    }

    /// The number of outputs of one module.
    pub fn output_size(&self) -> usize {
        self.layer_sizes[self.layer_sizes.len() - 1]
    }

    /// Iterates over a module's dense layers, from the first hidden layer to the output layer.
    pub fn iter_layers(&self) -> impl Iterator<Item = LayerLayout> {
        self.layer_sizes.array_windows().scan(0, |offset, &[input_size, output_size]| {
            let layer = LayerLayout { offset: *offset, input_size, output_size };
            *offset = layer.weight_range().end;
            Some(layer)
        })
    }

    /// Whether item `layer_index` of [`Self::iter_layers`] is a hidden layer, as opposed to the output layer.
    pub fn is_hidden_layer(&self, layer_index: usize) -> bool {
        layer_index + 2 < self.layer_sizes.len()
    }

    /// Counts the activations of one module for one example: its inputs, hidden units and outputs.
    pub fn count_activations_per_module(&self) -> usize {
        self.layer_sizes.iter().sum()
    }

    /// Returns 1 if the modules share their weights, and otherwise `module_count`.
    pub fn count_weight_sets(&self) -> usize {
        if self.has_shared_weights { 1 } else { self.module_count }
    }

    /// Counts the weights and biases in one weight set.
    pub fn count_weights_per_module(&self) -> usize {
        self.iter_layers().map(|layer| layer.weight_range().len()).sum()
    }

    /// Counts the weights and biases in all weight sets: the length of the weight vector.
    pub fn count_weights(&self) -> usize {
        self.count_weight_sets() * self.count_weights_per_module()
    }

    /// Returns the range of the weight vector that module `module_index` uses.
    pub fn get_weight_range(&self, module_index: usize) -> Range<usize> {
        let set_index = if self.has_shared_weights { 0 } else { module_index };
        let set_length = self.count_weights_per_module();
        set_index * set_length..(set_index + 1) * set_length
    }

    /// The same architecture with a `module_count` of 1.
    pub fn to_single_module(&self) -> Self {
        Self { module_count: 1, ..self.clone() }
    }

    /// The same network in the general form, which has the same weight layout.
    pub fn to_joint_embedding(&self) -> JointEmbedding {
        let activation = match self.activation {
            Activation::Sigmoid => LayerSpec::Sigmoid,
            Activation::Tanh => LayerSpec::Tanh,
            Activation::Relu => LayerSpec::Relu,
        };
        let create_encoder = |_| {
            let mut layers = Vec::new();
            self.layer_sizes[1..].iter().for_each(|&size| layers.extend([LayerSpec::Dense { size }, activation]));
            layers.pop();
            Encoder { input_shape: vec![self.input_size()], layers }
        };
        JointEmbedding::new(self.module_count, (0..self.count_weight_sets()).map(create_encoder).collect())
    }

    /// Samples a weight vector: normal weights scaled by `1 / sqrt(fan-in)`, and hidden biases of alternating sign.
    pub fn sample_initial_weights(&self, rng: &mut Rng) -> Array1<f64> {
        // Disparity and shift are encoded in products of inputs, and an odd function such as tanh has no second-order
        // term at zero bias. So hidden units start where their activation function is curved, which for ReLU is zero.
        let (gain, initial_bias) = match self.activation {
            Activation::Sigmoid => (2.0, 2.0),
            Activation::Tanh => (1.0, 1.0),
            Activation::Relu => (0.5, 0.0),
        };
        let mut weights = vec![0.0; self.count_weights()];
        for weight_set in weights.chunks_exact_mut(self.count_weights_per_module()) {
            for (layer_index, layer) in self.iter_layers().enumerate() {
                let bias = if self.is_hidden_layer(layer_index) { initial_bias } else { 0.0 };
                for ((row_index, unit_index), weight) in layer.view_matrix_mut(weight_set).indexed_iter_mut() {
                    *weight = if row_index < layer.input_size {
                        gain / (layer.input_size as f64).sqrt() * sample_normal(rng)
                    } else {
                        [bias, -bias][unit_index % 2]
                    };
                }
            }
        }
        weights.into()
    }
}
