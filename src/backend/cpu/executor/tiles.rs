//! The inner loops of the matrix product, which compute it in tiles that fit the vector registers.

use fearless_simd::{Level, dispatch, prelude::*, u32x4};

use crate::math::simd::clamp_min;

/// V8 keeps a broadcast value for each row of a tile in a register, and spills with more than 9 sums, which halves the
/// speed. Wasm therefore has tiles of 2 x 4, 4 x 2 and 6 x 1 vectors, and other targets of 6 x 2 and 8 x 1.
const IS_WASM: bool = cfg!(target_arch = "wasm32");
/// The most vectors in a row of a panel.
pub const MAX_VECTOR_COUNT: usize = if IS_WASM { 4 } else { 2 };
/// The most columns in a panel, with any instruction set.
pub const MAX_PANEL_WIDTH: usize = if IS_WASM { 16 } else { 32 };

/// The offsets of a row in the left factor and in the output, or of a tap in the left and the right factor.
pub type OffsetPair = [u32; 2];

/// Pairs of offsets, with bounds that spare the inner loops their checks.
#[derive(Clone, Copy)]
pub struct OffsetTable<'a> {
    pairs: &'a [OffsetPair],
    /// The maximum of each side of `pairs`.
    max_offsets: OffsetPair,
}

impl<'a> OffsetTable<'a> {
    pub fn new(pairs: &'a [OffsetPair]) -> Self {
        let mut max_offsets = [0; 4];
        let (quadruples, remainder) = pairs.as_flattened().as_chunks::<4>();
        dispatch!(Level::new(), simd => {
            let mut maxima = u32x4::splat(simd, 0);
            for quadruple in quadruples {
                maxima = maxima.max(u32x4::load_array_ref(simd, quadruple));
            }
            maxima.store_array(&mut max_offsets);
        });
        let get_max =
            |side: usize| max_offsets[side].max(max_offsets[side + 2]).max(*remainder.get(side).unwrap_or(&0));
        Self { pairs, max_offsets: [get_max(0), get_max(1)] }
    }

    pub fn pairs(&self) -> &'a [OffsetPair] {
        self.pairs
    }
}

/// Some taps of some columns of the right factor.
pub struct Panel<'a> {
    pub taps: OffsetTable<'a>,
    /// `[tap, column]`.
    pub values: &'a [f32],
    /// The number of columns: a power of two of vectors, at most [`MAX_VECTOR_COUNT`].
    pub width: usize,
    /// `None` if the product is added to the output.
    pub biases: Option<[f32; MAX_PANEL_WIDTH]>,
    /// The least result: 0 for a ReLU.
    pub floor: f32,
}

impl Panel<'_> {
    /// Multiplies `rows` of `left` by this panel, and writes [`Self::width`] values of each to `output`.
    #[inline(never)]
    pub fn multiply_rows(&self, rows: OffsetTable, left: &[f32], output: &mut [f32]) {
        dispatch!(Level::new(), simd => match self.width / count_lanes(simd) {
            1 => self.multiply_tiles::<_, { if IS_WASM { 6 } else { 8 } }, 1>(simd, rows, left, output),
            4 if IS_WASM => self.multiply_tiles::<_, 2, 4>(simd, rows, left, output),
            _ => self.multiply_tiles::<_, { if IS_WASM { 4 } else { 6 } }, 2>(simd, rows, left, output),
        });
    }

    #[inline(always)]
    fn multiply_tiles<S: Simd, const ROW_COUNT: usize, const VECTOR_COUNT: usize>(
        &self,
        simd: S,
        rows: OffsetTable,
        left: &[f32],
        output: &mut [f32],
    ) {
        let width = VECTOR_COUNT * S::f32s::LEN;
        let Some(&last_row) = rows.pairs.last() else { return };
        let [max_left_offset, max_output_offset] = rows.max_offsets.map(u64::from);
        assert!(max_left_offset + u64::from(self.taps.max_offsets[0]) < left.len() as u64, "a tap is out of bounds");
        assert!(max_output_offset + width as u64 <= output.len() as u64, "a row is out of bounds");

        // A partial tile repeats its last row.
        let (tiles, remaining_rows) = rows.pairs.as_chunks::<ROW_COUNT>();
        let last_tile = std::array::from_fn(|index| *remaining_rows.get(index).unwrap_or(&last_row));
        let floor = S::f32s::splat(simd, self.floor);
        for tile_index in 0..rows.pairs.len().div_ceil(ROW_COUNT) {
            let rows = tiles.get(tile_index).unwrap_or(&last_tile);
            let mut sums = [[floor; VECTOR_COUNT]; ROW_COUNT];
            let mut left_rows = [left; ROW_COUNT];
            for index in 0..ROW_COUNT {
                let [left_offset, output_offset] = [rows[index][0] as usize, rows[index][1] as usize];
                // SAFETY: the assertions above bound both offsets of every row.
                let totals = unsafe {
                    left_rows[index] = left.get_unchecked(left_offset..);
                    output.get_unchecked(output_offset..output_offset + width)
                };
                sums[index] = load_vectors(simd, self.biases.as_ref().map_or(totals, |biases| &biases[..width]));
            }

            for (tap, right) in self.taps.pairs.iter().zip(self.values.chunks_exact(width)) {
                let right: [_; VECTOR_COUNT] = load_vectors(simd, right);
                for index in 0..ROW_COUNT {
                    // SAFETY: the first assertion bounds the sum of the offsets of any row and any tap.
                    let left = S::f32s::splat(simd, unsafe { *left_rows[index].get_unchecked(tap[0] as usize) });
                    for vector_index in 0..VECTOR_COUNT {
                        sums[index][vector_index] = left.mul_add(right[vector_index], sums[index][vector_index]);
                    }
                }
            }

            for index in 0..ROW_COUNT {
                let offset = rows[index][1] as usize;
                // SAFETY: the second assertion bounds the end of every row.
                let results = unsafe { output.get_unchecked_mut(offset..offset + width) };
                for (sum, results) in sums[index].into_iter().zip(results.chunks_exact_mut(S::f32s::LEN)) {
                    clamp_min(sum, floor).store_slice(results);
                }
            }
        }
    }
}

/// Returns the number of f32 in a vector of the instruction set.
#[inline(always)]
pub fn count_lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

#[inline(always)]
fn load_vectors<S: Simd, const COUNT: usize>(simd: S, values: &[f32]) -> [S::f32s; COUNT] {
    let mut vectors = [S::f32s::splat(simd, 0.0); COUNT];
    for (vector, values) in vectors.iter_mut().zip(values.chunks_exact(S::f32s::LEN)) {
        *vector = S::f32s::from_slice(simd, values);
    }
    vectors
}
