//! The memory layout of a block of examples: one [`Row`] per unit, with one column per example.

use bytemuck::{Pod, Zeroable, cast_mut, cast_ref};
use fearless_simd::{f32x4, prelude::*};

use crate::math::simd::transpose_vectors;

/// The number of examples in a block.
pub const BLOCK_SIZE: usize = 64;
/// The number of examples that a matrix product holds in registers. A partial block is padded to a multiple of this.
pub const TILE_WIDTH: usize = 16;

/// Counts the 4-lane vectors that cover `example_count` examples of a block, rounded up to an even number.
/// Every loop over a row stops there, except those that work in tiles.
pub fn count_vectors(example_count: usize) -> usize {
    2 * example_count.min(BLOCK_SIZE).div_ceil(8)
}

/// One unit's values for a block of examples.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Row(pub [f32; BLOCK_SIZE]);

impl Row {
    #[inline(always)]
    pub fn as_tiles(&self) -> &[[f32; TILE_WIDTH]; BLOCK_SIZE / TILE_WIDTH] {
        cast_ref(&self.0)
    }

    #[inline(always)]
    pub fn as_vectors(&self) -> &[[f32; 4]; BLOCK_SIZE / 4] {
        cast_ref(&self.0)
    }

    #[inline(always)]
    pub fn as_vectors_mut(&mut self) -> &mut [[f32; 4]; BLOCK_SIZE / 4] {
        cast_mut(&mut self.0)
    }

    #[inline(always)]
    pub fn load_vector<S: Simd>(&self, simd: S, vector_index: usize) -> f32x4<S> {
        f32x4::load_array_ref(simd, &self.as_vectors()[vector_index])
    }
}

/// Sets `rows[input][example]` to `get_example(example)[input]` for `example_count` examples, at most a block, and
/// zeroes the padding.
#[inline(always)]
pub fn transpose_into_rows<'a, S: Simd>(
    simd: S,
    example_count: usize,
    get_example: impl Fn(usize) -> &'a [f32],
    rows: &mut [Row],
) {
    let (row_groups, remaining_rows) = rows.as_chunks_mut::<4>();
    for vector_index in 0..example_count / 4 {
        let examples: [_; 4] = std::array::from_fn(|lane| get_example(4 * vector_index + lane).as_chunks::<4>());
        // Each iteration transposes 4 examples by 4 inputs.
        for (group_index, row_group) in row_groups.iter_mut().enumerate() {
            let vectors = [0, 1, 2, 3].map(|lane| f32x4::load_array_ref(simd, &examples[lane].0[group_index]));
            for (row, vector) in row_group.iter_mut().zip(transpose_vectors(vectors)) {
                vector.store_array(&mut row.as_vectors_mut()[vector_index]);
            }
        }
        for (index, row) in remaining_rows.iter_mut().enumerate() {
            row.as_vectors_mut()[vector_index] = examples.map(|(_, remaining_inputs)| remaining_inputs[index]);
        }
    }
    for example_index in example_count / 4 * 4..example_count.next_multiple_of(TILE_WIDTH) {
        for (input_index, row) in rows.iter_mut().enumerate() {
            row.0[example_index] =
                if example_index < example_count { get_example(example_index)[input_index] } else { 0.0 };
        }
    }
}
