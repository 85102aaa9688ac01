//! A batch in the kernel's block layout, and the forward pass over it.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{Array3, ArrayView3};

use super::{
    activation::{apply_activation, get_preactivation_scale},
    block::{BLOCK_SIZE, Row, count_vectors, transpose_into_rows},
    matmul::PackedMatrix,
    prefetch::{Prefetcher, prefetch_values},
};
use crate::network::{Architecture, LayerLayout};

/// A batch of inputs for inference on the CPU, with the activations of the last forward pass.
///
/// The inputs are rearranged once, so that evaluating them with many weight vectors is cheap.
pub struct BatchWorkspace {
    pub(super) architecture: Architecture,
    pub(super) layers: Vec<Layer>,
    pub(super) example_count: usize,
    /// `[module, block, unit]`. A block's units are the inputs, then those of each layer.
    pub(super) activations: Vec<Row>,
}

/// A dense layer, with the rows of a block that it reads and writes.
pub(super) struct Layer {
    pub layout: LayerLayout,
    pub input_rows: Range<usize>,
    /// These directly follow `input_rows`.
    pub output_rows: Range<usize>,
    /// One matrix per weight set.
    forward_weights: Vec<PackedMatrix>,
}

/// The part of a batch that one block holds.
pub(super) struct BlockRange {
    pub module_index: usize,
    pub examples: Range<usize>,
}

impl BatchWorkspace {
    /// Creates a workspace with an empty batch.
    pub fn new(architecture: &Architecture) -> Self {
        let layers = create_layers(architecture);
        Self { architecture: architecture.clone(), layers, example_count: 0, activations: Vec::new() }
    }

    /// Creates a workspace whose batch is all of `inputs[example, module, input]`.
    pub fn from_inputs(architecture: &Architecture, inputs: ArrayView3<f32>) -> Self {
        let mut workspace = Self::new(architecture);
        workspace.load_examples(inputs, &Vec::from_iter(0..inputs.dim().0 as u32));
        workspace
    }

    fn count_rows_per_block(&self) -> usize {
        self.architecture.count_activations_per_module()
    }

    pub(super) fn count_rows_per_module(&self) -> usize {
        self.example_count.div_ceil(BLOCK_SIZE) * self.count_rows_per_block()
    }

    /// Replaces the batch by the examples `example_indices` of `inputs[example, module, input]`.
    pub fn load_examples(&mut self, inputs: ArrayView3<f32>, example_indices: &[u32]) {
        let (_, module_count, input_size) = inputs.dim();
        assert_eq!(
            (module_count, input_size),
            (self.architecture.module_count, self.architecture.input_size()),
            "the last two dimensions of inputs must be the architecture's module_count and input_size"
        );
        let inputs = inputs.as_standard_layout();
        let inputs = inputs.as_slice().expect("the layout is standard");
        let example_length = module_count * input_size;
        let get_example = |index: u32| &inputs[index as usize * example_length..][..example_length];

        self.example_count = example_indices.len();
        let (rows_per_block, rows_per_module) = (self.count_rows_per_block(), self.count_rows_per_module());
        self.activations.resize(module_count * rows_per_module, Row::zeroed());
        for (block_index, block_examples) in example_indices.chunks(BLOCK_SIZE).enumerate() {
            block_examples.iter().for_each(|&index| prefetch_values(get_example(index)));
            for module_index in 0..module_count {
                let first_row = module_index * rows_per_module + block_index * rows_per_block;
                let input_rows = &mut self.activations[first_row..][..input_size];
                let get_view =
                    |index: usize| &get_example(block_examples[index])[module_index * input_size..][..input_size];
                dispatch!(Level::new(), simd => transpose_into_rows(simd, block_examples.len(), get_view, input_rows));
            }
        }
    }

    /// Runs the forward pass with the network weights `weights`, and returns `[module, output, example]`.
    pub fn compute_outputs(&mut self, weights: &[f64]) -> Array3<f64> {
        self.load_weights(weights);
        (0..self.architecture.module_count).for_each(|module_index| self.run_module(module_index));
        self.read_outputs()
    }

    /// Makes `weights` those of [`Self::run_module`].
    pub(super) fn load_weights(&mut self, weights: &[f64]) {
        pack_forward_weights(&self.architecture, &mut self.layers, weights);
    }

    /// Runs the forward pass of one module.
    pub(super) fn run_module(&mut self, module_index: usize) {
        let (rows_per_block, first_row) = (self.count_rows_per_block(), module_index * self.count_rows_per_module());
        let Self { architecture, layers, example_count, activations } = self;
        let total_row_count = activations.len();
        let mut remaining_rows = &mut activations[first_row..];
        for range in iter_module_blocks(module_index, *example_count) {
            let block = remaining_rows.split_off_mut(..rows_per_block).expect("the batch has this block");
            let prefetcher = Prefetcher::new(remaining_rows.get(..rows_per_block), total_row_count);
            dispatch_forward_block(architecture, layers, &range, block, prefetcher);
        }
    }

    /// Returns the last layer's [`Self::read_activations`].
    pub(super) fn read_outputs(&self) -> Array3<f64> {
        self.read_activations(self.layers.len() - 1)
    }

    /// Computes one module's first output for `example_count` examples, holding only one block at a time.
    ///
    /// `write_inputs(input_index, first_example_index, values)` fills `values` with one input of consecutive examples.
    pub fn compute_streamed_outputs(
        architecture: &Architecture,
        weights: &[f64],
        example_count: usize,
        write_inputs: &dyn Fn(usize, usize, &mut [f32]),
    ) -> Vec<f32> {
        let architecture = architecture.to_single_module();
        let mut layers = create_layers(&architecture);
        pack_forward_weights(&architecture, &mut layers, weights);
        let mut block = vec![Row::zeroed(); architecture.count_activations_per_module()];
        let first_output_row = block.len() - architecture.output_size();
        let mut outputs = Vec::with_capacity(example_count);
        for range in iter_module_blocks(0, example_count) {
            for (input_index, row) in block[..architecture.input_size()].iter_mut().enumerate() {
                write_inputs(input_index, range.examples.start, &mut row.0[..range.examples.len()]);
            }
            dispatch_forward_block(&architecture, &layers, &range, &mut block, Prefetcher::default());
            outputs.extend_from_slice(&block[first_output_row].0[..range.examples.len()]);
        }
        outputs
    }

    /// Returns a layer's activations in the last forward pass, `[module, unit, example]`.
    /// A `layer_index` of 0 is the first layer after the inputs.
    pub fn read_activations(&self, layer_index: usize) -> Array3<f64> {
        let output_rows = self.layers[layer_index].output_rows.clone();
        let shape = (self.architecture.module_count, output_rows.len(), self.example_count);
        let (rows_per_block, rows_per_module) = (self.count_rows_per_block(), self.count_rows_per_module());
        let mut values = Vec::with_capacity(shape.0 * shape.1 * shape.2);
        for module_rows in self.activations.chunks_exact(rows_per_module.max(1)) {
            for row_index in output_rows.clone() {
                for (range, block) in
                    iter_module_blocks(0, self.example_count).zip(module_rows.chunks_exact(rows_per_block))
                {
                    values.extend(block[row_index].0[..range.examples.len()].iter().map(|&value| f64::from(value)));
                }
            }
        }
        Array3::from_shape_vec(shape, values).expect("every activation of the layer was copied")
    }
}

/// Iterates over the blocks of one module in storage order.
pub(super) fn iter_module_blocks(
    module_index: usize,
    example_count: usize,
) -> impl DoubleEndedIterator<Item = BlockRange> {
    (0..example_count)
        .step_by(BLOCK_SIZE)
        .map(move |start| BlockRange { module_index, examples: start..example_count.min(start + BLOCK_SIZE) })
}

fn create_layers(architecture: &Architecture) -> Vec<Layer> {
    let mut first_row = 0;
    let create_layer = |layout: LayerLayout| {
        let input_rows = first_row..first_row + layout.input_size;
        let output_rows = input_rows.end..input_rows.end + layout.output_size;
        first_row = output_rows.start;
        let forward_weights = vec![PackedMatrix::default(); architecture.count_weight_sets()];
        Layer { layout, input_rows, output_rows, forward_weights }
    };
    architecture.iter_layers().map(create_layer).collect()
}

fn pack_forward_weights(architecture: &Architecture, layers: &mut [Layer], weights: &[f64]) {
    let hidden_scale = get_preactivation_scale(architecture.activation);
    for (set_index, weight_set) in weights.chunks_exact(architecture.count_weights_per_module()).enumerate() {
        for (layer_index, layer) in layers.iter_mut().enumerate() {
            let scale = if architecture.is_hidden_layer(layer_index) { hidden_scale } else { 1.0 };
            layer.forward_weights[set_index].pack_forward(layer.layout, weight_set, scale);
        }
    }
}

/// Calls [`run_forward_block`] with the best instruction set of this processor. As a separate function, it is compiled
/// once for both of its callers.
fn dispatch_forward_block(
    architecture: &Architecture,
    layers: &[Layer],
    range: &BlockRange,
    block: &mut [Row],
    prefetcher: Prefetcher,
) {
    dispatch!(Level::new(), simd => run_forward_block(simd, architecture, layers, range, block, prefetcher));
}

#[inline(always)]
fn run_forward_block<S: Simd>(
    simd: S,
    architecture: &Architecture,
    layers: &[Layer],
    range: &BlockRange,
    block: &mut [Row],
    mut prefetcher: Prefetcher,
) {
    let set_index = range.module_index % architecture.count_weight_sets();
    let vector_count = count_vectors(range.examples.len());
    for (layer_index, layer) in layers.iter().enumerate() {
        let layer_rows = &mut block[layer.input_rows.start..layer.output_rows.end];
        let (inputs, outputs) = layer_rows.split_at_mut(layer.layout.input_size);
        layer.forward_weights[set_index].multiply_block(simd, inputs, outputs, vector_count, |_, vector_index, sum| {
            if vector_index % 4 == 0 {
                prefetcher.prefetch_next_row();
            }
            sum
        });
        if architecture.is_hidden_layer(layer_index) {
            apply_activation(simd, architecture.activation, outputs, vector_count);
        }
    }
}
