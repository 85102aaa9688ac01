//! The CPU back end for training: the backward pass over the activations of a [`BatchWorkspace`].

use async_trait::async_trait;
use bytemuck::Zeroable;
use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use ndarray::{Array1, Array3, ArrayView3};

use super::{
    BatchWorkspace,
    activation::with_activation_derivative,
    block::{Row, count_vectors},
    matmul::{
        LaneSums, LayerGradients, PackedMatrix, accumulate_bias_gradient, accumulate_weight_gradient,
        backpropagate_single_output,
    },
    prefetch::Prefetcher,
    workspace::iter_module_blocks,
};
use crate::{
    backend::{Backend, TrainingSet},
    error::Result,
    interruption::check_interruption,
    network::{Activation, Architecture},
};

/// Output gradients of smaller magnitude are flushed to zero. Those of saturated outputs would otherwise lead to
/// subnormal products, which are dozens of times slower on Intel processors.
const MIN_OUTPUT_GRADIENT: f64 = 1e-24;

/// The SIMD back end. It awaits only the check for an interruption, before each module.
pub struct CpuBackend {
    training_set: TrainingSet,
    workspace: BatchWorkspace,
    /// Minus the transposed weights of the last forward pass, `[weight set][layer]`. Empty for the first layer.
    backward_weights: Vec<Vec<PackedMatrix>>,
    /// The deltas of one block, in the same rows as its activations.
    deltas: Vec<Row>,
    /// The gradient of one weight set. All zeros between weight sets.
    gradient_sums: Vec<LaneSums>,
}

/// The activations of one block.
struct Block<'a> {
    rows: &'a [Row],
    vector_count: usize,
    /// Of the block that is processed next.
    prefetcher: Prefetcher<'a>,
}

impl CpuBackend {
    /// Creates a back end with an empty batch.
    pub fn new(architecture: &Architecture, training_set: &TrainingSet) -> Self {
        let workspace = BatchWorkspace::new(architecture);
        let empty_matrices = vec![PackedMatrix::default(); workspace.layers.len()];
        Self {
            training_set: training_set.clone(),
            workspace,
            backward_weights: vec![empty_matrices; architecture.count_weight_sets()],
            deltas: vec![Row::zeroed(); architecture.count_activations_per_module()],
            gradient_sums: vec![[0.0; 4]; architecture.count_weights_per_module()],
        }
    }

    /// Backpropagates one module's `output_gradient[output, example]`, and adds the result to `gradient_sums`.
    fn backpropagate_module(&mut self, module_index: usize, output_gradient: &[f64]) {
        let Self { workspace, backward_weights, deltas, gradient_sums, .. } = self;
        let BatchWorkspace { architecture, example_count, activations, .. } = &*workspace;
        let (rows_per_block, output_size) = (deltas.len(), architecture.output_size());
        let mut remaining_rows = &activations[..(module_index + 1) * workspace.count_rows_per_module()];
        let matrices = &backward_weights[module_index % architecture.count_weight_sets()];
        for range in iter_module_blocks(module_index, *example_count).rev() {
            let rows;
            (remaining_rows, rows) = remaining_rows.split_at(remaining_rows.len() - rows_per_block);
            let prefetcher = Prefetcher::new(remaining_rows.rchunks(rows_per_block).next(), activations.len());
            for (output_index, row) in deltas[rows_per_block - output_size..].iter_mut().enumerate() {
                load_output_deltas(row, &output_gradient[output_index * example_count..][range.examples.clone()]);
            }
            let block = Block { rows, vector_count: count_vectors(range.examples.len()), prefetcher };
            dispatch!(Level::new(), simd => {
                run_backward_block(simd, workspace, matrices, block, deltas, gradient_sums)
            });
        }
    }
}

#[async_trait(?Send)]
impl Backend for CpuBackend {
    fn load_batch(&mut self, example_indices: &[u32]) {
        self.workspace.load_examples(self.training_set.view(), example_indices);
    }

    async fn run_forward_pass(&mut self, weights: &[f64]) -> Result<Array3<f64>> {
        let weight_sets = weights.chunks_exact(self.workspace.architecture.count_weights_per_module());
        for (matrices, weight_set) in self.backward_weights.iter_mut().zip(weight_sets) {
            for (matrix, layer) in matrices.iter_mut().zip(&self.workspace.layers).skip(1) {
                matrix.pack_negated_transpose(layer.layout, weight_set);
            }
        }
        self.workspace.load_weights(weights);
        for module_index in 0..self.workspace.architecture.module_count {
            check_interruption().await?;
            self.workspace.run_module(module_index);
        }
        Ok(self.workspace.read_outputs())
    }

    async fn run_backward_pass(&mut self, output_gradient: ArrayView3<'_, f64>) -> Result<Array1<f64>> {
        let output_gradient = output_gradient.as_standard_layout();
        let mut weight_gradient = vec![0.0; self.workspace.architecture.count_weights()];

        // In reverse, because the forward pass left its last blocks in the cache.
        for (module_index, module_gradient) in output_gradient.outer_iter().enumerate().rev() {
            check_interruption().await.inspect_err(|_| self.gradient_sums.fill([0.0; 4]))?;
            self.backpropagate_module(module_index, module_gradient.to_slice().expect("the layout is standard"));

            let architecture = &self.workspace.architecture;
            let is_weight_set_done = module_index < architecture.count_weight_sets();
            if is_weight_set_done {
                let set_gradient = &mut weight_gradient[architecture.get_weight_range(module_index)];
                let lane_sums = self.gradient_sums.iter_mut().map(std::mem::take);
                for (gradient, [a, b, c, d]) in set_gradient.iter_mut().zip(lane_sums) {
                    *gradient = f64::from((a + b) + (c + d));
                }
            }
        }
        Ok(weight_gradient.into())
    }
}

/// Copies `output_gradient` into `row`, and zeroes the padding.
fn load_output_deltas(row: &mut Row, output_gradient: &[f64]) {
    let (deltas, padding) = row.0.split_at_mut(output_gradient.len());
    for (delta, &gradient) in deltas.iter_mut().zip(output_gradient) {
        *delta = (if gradient.abs() < MIN_OUTPUT_GRADIENT { 0.0 } else { gradient }) as f32;
    }
    padding.fill(0.0);
}

/// Backpropagates the output rows of `deltas` through a block, and adds the result to `gradient_sums`.
#[inline(always)]
fn run_backward_block<S: Simd>(
    simd: S,
    BatchWorkspace { architecture, layers, .. }: &BatchWorkspace,
    backward_weights: &[PackedMatrix],
    Block { rows, vector_count, mut prefetcher }: Block,
    deltas: &mut [Row],
    gradient_sums: &mut [LaneSums],
) {
    // A weight set ends with the output biases, as a block ends with the output rows.
    let first_output_row = deltas.len() - architecture.output_size();
    let first_output_bias = gradient_sums.len() - architecture.output_size();
    accumulate_bias_gradient(simd, &deltas[first_output_row..], vector_count, &mut gradient_sums[first_output_bias..]);

    for (layer, matrix) in layers.iter().zip(backward_weights).rev() {
        let inputs = &rows[layer.input_rows.clone()];
        let layer_rows = &mut deltas[layer.input_rows.start..layer.output_rows.end];
        let (previous_deltas, layer_deltas) = layer_rows.split_at_mut(inputs.len());
        let (earlier_sums, layer_sums) = gradient_sums.split_at_mut(layer.layout.offset);
        let gradients = LayerGradients {
            weights: &mut layer_sums[..inputs.len() * layer_deltas.len()],
            previous_deltas,
            previous_biases: &mut earlier_sums[layer.layout.offset.saturating_sub(inputs.len())..],
        };
        let has_previous_layer = layer.layout.offset > 0;
        if has_previous_layer && let [delta] = &*layer_deltas {
            with_activation_derivative!(simd, architecture.activation, compute_delta => {
                backpropagate_single_output(simd, inputs, delta, matrix, vector_count, gradients, compute_delta);
            });
            continue;
        }
        accumulate_weight_gradient(simd, inputs, layer_deltas, vector_count, gradients.weights, &mut prefetcher);
        if has_previous_layer {
            with_activation_derivative!(simd, architecture.activation, compute_delta => {
                let outputs = &mut *gradients.previous_deltas;
                matrix.multiply_block(simd, layer_deltas, outputs, vector_count, |input_index, vector_index, sum| {
                    compute_delta(inputs[input_index].load_vector(simd, vector_index), sum)
                });
            });
            accumulate_bias_gradient(simd, gradients.previous_deltas, vector_count, gradients.previous_biases);
        }
    }
}
