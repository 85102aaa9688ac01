//! The two matrix products of a dense layer: weights times a block, and the weight gradient of a block.
//!
//! Both work in tiles of eight vector accumulators: enough to keep a core's two multiply-add units busy, and few enough
//! to fit in the sixteen registers of x86. Every `vector_count` is a result of [`super::block::count_vectors`], and
//! counts vectors of 4 lanes. The sums are the same with any instruction set of a target.

use std::array::{from_fn, from_ref};

use fearless_simd::{f32x4, f32x16, prelude::*};

use super::{
    block::{BLOCK_SIZE, Row, TILE_WIDTH},
    prefetch::Prefetcher,
};
use crate::network::LayerLayout;

/// The gradient of one weight, as one partial sum per SIMD lane. The lanes are added once per pass, not once per block.
pub type LaneSums = [f32; 4];

/// The vector in which a tile sums over examples. Its width determines the order of the sums, so each target has one.
#[cfg(target_arch = "wasm32")]
type SumVector<S> = f32x4<S>;
#[cfg(not(target_arch = "wasm32"))]
type SumVector<S> = fearless_simd::f32x8<S>;
const SUM_LANE_COUNT: usize = if cfg!(target_arch = "wasm32") { 4 } else { 8 };

/// The number of outputs that a product computes at a time. With 256-bit vectors, four of them fill a tile.
const PANEL_WIDTH: usize = if cfg!(target_arch = "wasm32") { 2 } else { 4 };

/// A weight matrix in f32, in the order in which [`Self::multiply_block`] reads it.
#[derive(Clone, Default)]
pub struct PackedMatrix {
    /// One panel for each [`PANEL_WIDTH`] outputs: their weights from each input, followed by their biases.
    weights: Vec<[f32; PANEL_WIDTH]>,
}

impl PackedMatrix {
    /// Packs `scale` times the weights and biases of `layer`, for the forward pass.
    pub fn pack_forward(&mut self, layer: LayerLayout, weight_set: &[f64], scale: f64) {
        let weights = &weight_set[layer.weight_range()];
        self.pack_panels([layer.input_size, layer.output_size], true, |input_index, output_index| {
            scale * weights[input_index * layer.output_size + output_index]
        });
    }

    /// Packs minus the transpose of the weights of `layer`, with zero biases, for the backward pass.
    pub fn pack_negated_transpose(&mut self, layer: LayerLayout, weight_set: &[f64]) {
        let weights = &weight_set[layer.weight_range()];
        self.pack_panels([layer.output_size, layer.input_size], false, |output_index, input_index| {
            -weights[input_index * layer.output_size + output_index]
        });
    }

    /// Packs `get_weight(input_index, output_index)`. If `has_biases`, they are the weights from input `input_size`.
    fn pack_panels(
        &mut self,
        [input_size, output_size]: [usize; 2],
        has_biases: bool,
        get_weight: impl Fn(usize, usize) -> f64,
    ) {
        self.weights.resize(output_size.div_ceil(PANEL_WIDTH) * (input_size + 1), [0.0; PANEL_WIDTH]);
        for (panel_index, panel) in self.weights.chunks_exact_mut(input_size + 1).enumerate() {
            let output_indices: [_; PANEL_WIDTH] =
                from_fn(|index| (PANEL_WIDTH * panel_index + index).min(output_size - 1));
            for (input_index, weights) in panel[..input_size + usize::from(has_biases)].iter_mut().enumerate() {
                *weights = output_indices.map(|output_index| get_weight(input_index, output_index) as f32);
            }
        }
    }

    /// Iterates over the weight of each output, for a matrix that has exactly one input.
    fn iter_single_input_weights(&self) -> impl Iterator<Item = f32> {
        self.weights.iter().step_by(2).flatten().copied()
    }

    /// Sets each vector of `outputs` to `epilogue(output_index, vector_index, bias + weighted sum of inputs)`.
    #[inline(always)]
    pub fn multiply_block<S: Simd>(
        &self,
        simd: S,
        inputs: &[Row],
        outputs: &mut [Row],
        vector_count: usize,
        mut epilogue: impl FnMut(usize, usize, f32x4<S>) -> f32x4<S>,
    ) {
        let panels = self.weights.chunks_exact(inputs.len() + 1);
        let tile_count = (4 * vector_count).min(BLOCK_SIZE).div_ceil(TILE_WIDTH);
        let mut output_index = 0;
        for (panel, outputs) in panels.zip(outputs.chunks_mut(PANEL_WIDTH)) {
            for tile_index in 0..tile_count {
                if let [output] = outputs {
                    let [sums] = compute_weighted_sums(simd, inputs, panel, tile_index);
                    store_tile(sums, output, output_index, tile_index, &mut epilogue);
                } else {
                    let tiles: [_; PANEL_WIDTH] = compute_weighted_sums(simd, inputs, panel, tile_index);
                    for (index, sums) in tiles.into_iter().enumerate() {
                        if let Some(output) = outputs.get_mut(index) {
                            store_tile(sums, output, output_index + index, tile_index, &mut epilogue);
                        }
                    }
                }
            }
            output_index += PANEL_WIDTH;
        }
    }
}

#[inline(always)]
fn compute_weighted_sums<S: Simd, const OUTPUT_COUNT: usize>(
    simd: S,
    inputs: &[Row],
    panel: &[[f32; PANEL_WIDTH]],
    tile_index: usize,
) -> [f32x16<S>; OUTPUT_COUNT] {
    let mut sums = from_fn(|output_index| f32x16::splat(simd, panel[inputs.len()][output_index]));
    for (input, weights) in inputs.iter().zip(panel) {
        let input = f32x16::load_array_ref(simd, &input.as_tiles()[tile_index]);
        for (sum, weight) in sums.iter_mut().zip(weights) {
            *sum = input.mul_add(*weight, *sum);
        }
    }
    sums
}

#[inline(always)]
fn store_tile<S: Simd>(
    sums: f32x16<S>,
    row: &mut Row,
    output_index: usize,
    tile_index: usize,
    epilogue: &mut impl FnMut(usize, usize, f32x4<S>) -> f32x4<S>,
) {
    let (low, high) = sums.split();
    let ((a, b), (c, d)) = (low.split(), high.split());
    for (vector_index, sum) in (tile_index * TILE_WIDTH / 4..).zip([a, b, c, d]) {
        epilogue(output_index, vector_index, sum).store_array(&mut row.as_vectors_mut()[vector_index]);
    }
}

/// Adds a block's `inputs * transpose(deltas)` to `weight_gradient[input, output]`.
#[inline(always)]
pub fn accumulate_weight_gradient<S: Simd>(
    simd: S,
    inputs: &[Row],
    deltas: &[Row],
    vector_count: usize,
    weight_gradient: &mut [LaneSums],
    prefetcher: &mut Prefetcher,
) {
    let output_size = deltas.len();
    let (input_groups, remaining_inputs) = inputs.as_chunks::<4>();
    let (group_gradient, remaining_gradient) = weight_gradient.split_at_mut(4 * input_groups.len() * output_size);
    for (inputs, gradient) in input_groups.iter().zip(group_gradient.chunks_exact_mut(4 * output_size)) {
        accumulate_gradient_rows::<_, 4, 2>(simd, inputs, deltas, vector_count, gradient, prefetcher);
    }
    for (input, gradient) in remaining_inputs.iter().zip(remaining_gradient.chunks_exact_mut(output_size)) {
        accumulate_gradient_rows::<_, 1, 8>(simd, from_ref(input), deltas, vector_count, gradient, prefetcher);
    }
}

/// Adds the sum of each row of `deltas` to `bias_gradient[output]`.
#[inline(always)]
pub fn accumulate_bias_gradient<S: Simd>(simd: S, deltas: &[Row], vector_count: usize, bias_gradient: &mut [LaneSums]) {
    for (delta, total) in deltas.iter().zip(bias_gradient) {
        let mut sum = f32x4::load_array_ref(simd, total);
        for [a, b] in delta.as_vectors()[..vector_count].as_chunks().0 {
            sum += f32x4::load_array_ref(simd, a) + f32x4::load_array_ref(simd, b);
        }
        sum.store_array(total);
    }
}

/// What backpropagation through one layer writes.
pub struct LayerGradients<'a> {
    /// Accumulates the gradient of the layer's weights, `[input, output]`.
    pub weights: &'a mut [LaneSums],
    /// Receives the deltas of the previous layer.
    pub previous_deltas: &'a mut [Row],
    /// Accumulates the gradient of the previous layer's biases.
    pub previous_biases: &'a mut [LaneSums],
}

/// Backpropagates `delta` through a layer that has one output, whose matrix products would not fill a tile.
///
/// This fuses [`accumulate_weight_gradient`], [`PackedMatrix::multiply_block`] with `backward_weights`, and
/// [`accumulate_bias_gradient`]. Each previous delta is `compute_delta(input, backward weight * delta)`.
#[inline(always)]
pub fn backpropagate_single_output<S: Simd>(
    simd: S,
    inputs: &[Row],
    delta: &Row,
    backward_weights: &PackedMatrix,
    vector_count: usize,
    gradients: LayerGradients,
    compute_delta: impl Fn(f32x4<S>, f32x4<S>) -> f32x4<S>,
) {
    let vector_count = vector_count.min(BLOCK_SIZE / 4);
    let rows = inputs.iter().zip(gradients.previous_deltas);
    let totals = gradients.weights.iter_mut().zip(gradients.previous_biases);
    for (((input, previous_delta), weight), (weight_total, bias_total)) in
        rows.zip(backward_weights.iter_single_input_weights()).zip(totals)
    {
        let mut weight_sums = [f32x4::splat(simd, 0.0); 2];
        let mut bias_sum = f32x4::load_array_ref(simd, bias_total);
        for pair_index in 0..vector_count / 2 {
            // Both elements are overwritten below.
            let mut new_deltas = weight_sums;
            for (vector_index, weight_sum) in (2 * pair_index..).zip(&mut weight_sums) {
                let [input, delta] = [input, delta].map(|row| row.load_vector(simd, vector_index));
                *weight_sum = input.mul_add(delta, *weight_sum);
                new_deltas[vector_index % 2] = compute_delta(input, delta * weight);
                new_deltas[vector_index % 2].store_array(&mut previous_delta.as_vectors_mut()[vector_index]);
            }
            bias_sum += new_deltas[0] + new_deltas[1];
        }
        (f32x4::load_array_ref(simd, weight_total) + (weight_sums[0] + weight_sums[1])).store_array(weight_total);
        bias_sum.store_array(bias_total);
    }
}

/// [`accumulate_weight_gradient`] for `INPUT_COUNT` inputs, in tiles of `OUTPUT_COUNT` outputs.
#[inline(always)]
fn accumulate_gradient_rows<S: Simd, const INPUT_COUNT: usize, const OUTPUT_COUNT: usize>(
    simd: S,
    inputs: &[Row; INPUT_COUNT],
    deltas: &[Row],
    vector_count: usize,
    mut totals: &mut [LaneSums],
    prefetcher: &mut Prefetcher,
) {
    let stride = deltas.len();
    let (delta_tiles, remaining_deltas) = deltas.as_chunks::<OUTPUT_COUNT>();
    for deltas in delta_tiles {
        prefetcher.prefetch_next_row();
        accumulate_gradient_tile(simd, inputs, deltas, vector_count, totals, stride);
        totals = &mut totals[OUTPUT_COUNT..];
    }
    for delta in remaining_deltas {
        accumulate_gradient_tile(simd, inputs, from_ref(delta), vector_count, totals, stride);
        totals = &mut totals[1..];
    }
}

/// Adds a tile of the weight gradient to `totals[input * stride + output]`.
#[inline(always)]
fn accumulate_gradient_tile<S: Simd, const INPUT_COUNT: usize, const OUTPUT_COUNT: usize>(
    simd: S,
    inputs: &[Row; INPUT_COUNT],
    deltas: &[Row; OUTPUT_COUNT],
    vector_count: usize,
    totals: &mut [LaneSums],
    stride: usize,
) {
    let zeros = [SumVector::splat(simd, 0.0); OUTPUT_COUNT];
    let mut tile = [zeros; INPUT_COUNT];
    // An iteration takes 8 examples, which halves the loop overhead in wasm. More would spill registers.
    for pair_index in 0..(vector_count / 2).min(BLOCK_SIZE / 8) {
        for index in from_fn::<_, { 8 / SUM_LANE_COUNT }, _>(|part| pair_index * (8 / SUM_LANE_COUNT) + part) {
            let mut delta_vectors = zeros;
            for (vector, delta) in delta_vectors.iter_mut().zip(deltas) {
                *vector = SumVector::load_array_ref(simd, &delta.0.as_chunks().0[index]);
            }
            for (input, sums) in inputs.iter().zip(&mut tile) {
                let input = SumVector::load_array_ref(simd, &input.0.as_chunks().0[index]);
                for (delta, sum) in delta_vectors.iter().zip(sums) {
                    *sum = input.mul_add(*delta, *sum);
                }
            }
        }
    }
    for (input_index, sums) in tile.into_iter().enumerate() {
        for (total, sum) in totals[input_index * stride..][..OUTPUT_COUNT].iter_mut().zip(sums) {
            for lanes in sum.as_slice().as_chunks().0 {
                (f32x4::load_array_ref(simd, total) + f32x4::load_array_ref(simd, lanes)).store_array(total);
            }
        }
    }
}
