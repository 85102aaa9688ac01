//! SIMD kernels on the unnormalised posterior weights of a mixture's components.

use fearless_simd::{Level as SimdLevel, dispatch, f32x16, prelude::*};

use crate::{
    hierarchy::{StateDistribution, belief::normalise_and_sort},
    math::vectors::find_max,
};

const BLOCK_SIZE: usize = 16;
/// Added to each running product, to avoid slow arithmetic on subnormal numbers.
const MIN_WEIGHT: f32 = 1e-20;

/// Returns the normalised distribution of the components within `beam_width` nats of the largest of `weights`.
///
/// Component c is state c + 1.
pub fn select_components(weights: &[f32], beam_width: f32) -> StateDistribution {
    let threshold = find_max(weights) * (-beam_width).exp();
    let mut states = Vec::with_capacity(BLOCK_SIZE);
    let (blocks, remainder) = weights.as_chunks::<BLOCK_SIZE>();
    dispatch!(SimdLevel::new(), simd => {
        for (block, first_state) in blocks.iter().zip((1..).step_by(BLOCK_SIZE)) {
            let mut mask = f32x16::load_array_ref(simd, block).simd_ge(threshold).to_bitmask();
            while mask != 0 {
                let lane = mask.trailing_zeros();
                states.push((first_state + lane, block[lane as usize]));
                mask &= mask - 1;
            }
        }
    });
    let first_state = (weights.len() - remainder.len()) as u32 + 1;
    states.extend((first_state..).zip(remainder.iter().copied()).filter(|(_, weight)| *weight >= threshold));
    normalise_and_sort(states)
}

/// Multiplies `weights` elementwise by `Σ coefficient * row` over the `(coefficient, row)` pairs in `terms`.
///
/// Returns the sum of the new weights.
pub fn multiply_by_likelihoods(weights: &mut [f32], terms: &[(f32, &[f32])]) -> f32 {
    dispatch!(SimdLevel::new(), simd => multiply_by_likelihoods_simd(simd, weights, terms))
}

#[inline(always)]
fn multiply_by_likelihoods_simd<S: Simd>(simd: S, weights: &mut [f32], terms: &[(f32, &[f32])]) -> f32 {
    let (blocks, remainder) = weights.as_chunks_mut::<BLOCK_SIZE>();
    let zero = f32x16::splat(simd, 0.0);
    // `black_box` keeps the constant in a register: V8 rebuilds a visible vector constant at each use.
    let min_weight = f32x16::splat(simd, std::hint::black_box(MIN_WEIGHT));
    let mut sums = zero;
    let mut update_block = |block: &mut [f32; BLOCK_SIZE], likelihoods: f32x16<S>| {
        let product = f32x16::load_array_ref(simd, block).mul_add(likelihoods, min_weight);
        product.store_array(block);
        sums += product;
    };
    if let [(coefficient, row)] = *terms {
        // Fast path for a child with one class, which is always the case during EM.
        for (block, row_block) in blocks.iter_mut().zip(row.as_chunks().0) {
            update_block(block, f32x16::load_array_ref(simd, row_block) * coefficient);
        }
    } else {
        for (block_index, block) in blocks.iter_mut().enumerate() {
            let mut likelihoods = zero;
            for (coefficient, row) in terms {
                let row_block = f32x16::load_array_ref(simd, &row.as_chunks().0[block_index]);
                likelihoods = row_block.mul_add(*coefficient, likelihoods);
            }
            update_block(block, likelihoods);
        }
    }
    for (weight, index) in remainder.iter_mut().zip(blocks.len() * BLOCK_SIZE..) {
        let likelihood: f32 = terms.iter().map(|(coefficient, row)| coefficient * row[index]).sum();
        *weight = *weight * likelihood + MIN_WEIGHT;
    }
    sums.reduce_sum() + remainder.iter().sum::<f32>()
}
