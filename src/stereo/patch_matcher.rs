//! Evaluates the trained network at every pixel and disparity of a row.
//!
//! A disparity is the offset at which two patches are paired. A shift is the network's estimate of the offset that
//! remains between them, so it is near zero at the true disparity.
//!
//! A hidden unit's pre-activation is a term l from the left patch plus a term r from the right patch. Each term is
//! computed once per pixel, already multiplied by the magnitude of the unit's output weight. Since
//! ReLU(l + r) = max(r, -l) + l, each further disparity costs one maximum and one addition per unit.

use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*};

use super::{LANE_COUNT, PATCH_SIZE, row_band::RowBand};
use crate::{
    backend::dense_inference::DenseInferenceRequest, data::StandardScaler, math::vectors::RowMajorMatrix,
    network::Architecture,
};

const PATCH_PIXEL_COUNT: usize = PATCH_SIZE * PATCH_SIZE;
/// The fixed-point value of one pixel of shift. Terms are integers because wasm's float maximum is slow without relaxed
/// SIMD.
const FIXED_POINT_SCALE: f64 = (1 << 20) as f64;
/// The number of hidden units that are convolved together.
const UNITS_PER_BLOCK: usize = 4;

/// The weights `[pixel][unit]` of a block of hidden units for one image's patch, followed by a row of biases.
type FilterBlock = [[f32; UNITS_PER_BLOCK]; PATCH_PIXEL_COUNT + 1];

/// A network that predicts the shift, in pixels, between a left patch and a right patch.
pub struct PatchMatcher {
    architecture: Architecture,
    scaler: StandardScaler,
    /// With the output layer rescaled to pixels.
    weights: Vec<f64>,
    /// The filters that give -l and r. Units with a positive output weight come first.
    filters: [Vec<FilterBlock>; 2],
    positive_unit_count: usize,
    /// -l and r for the latest row, each with shape `[unit, patch]`.
    terms: [Vec<i32>; 2],
    /// The predictions for the latest row computed on the CPU, with shape `[x, disparity]`.
    shifts: Vec<f32>,
}

/// -l and r, each with shape `[unit, patch]`, for the units whose output weights have one sign.
#[derive(Clone, Copy)]
struct UnitTerms<'a> {
    left: &'a [i32],
    right: &'a [i32],
}

impl PatchMatcher {
    /// Creates a matcher from one module's `weights`. Its prediction is `output_scale * output + output_offset`.
    ///
    /// `architecture` must have two patches of [`PATCH_SIZE`]² pixels as input, one hidden layer of ReLUs and one
    /// output. `scaler` must be the identity, since the CPU kernel does not apply it.
    pub fn new(
        architecture: &Architecture,
        scaler: &StandardScaler,
        weights: &[f64],
        output_scale: f64,
        output_offset: f64,
    ) -> Self {
        let unit_count = architecture.layer_sizes[1];
        let mut weights = weights.to_vec();
        let (hidden_weights, output_weights) = weights.split_at_mut((2 * PATCH_PIXEL_COUNT + 1) * unit_count);
        output_weights.iter_mut().for_each(|weight| *weight *= output_scale);
        output_weights[unit_count] += output_offset;

        let (positive_units, negative_units): (Vec<_>, Vec<_>) =
            (0..unit_count).partition(|&unit| output_weights[unit] > 0.0);
        let block_count = unit_count.div_ceil(UNITS_PER_BLOCK);
        let [mut left_filters, mut right_filters] =
            std::array::from_fn(|_| vec![[[0.0; UNITS_PER_BLOCK]; PATCH_PIXEL_COUNT + 1]; block_count]);
        for (sorted_index, &unit) in positive_units.iter().chain(&negative_units).enumerate() {
            let (block, lane) = (sorted_index / UNITS_PER_BLOCK, sorted_index % UNITS_PER_BLOCK);
            // The last input is the bias, which goes to the right filter.
            for input in 0..=2 * PATCH_PIXEL_COUNT {
                let weight =
                    (FIXED_POINT_SCALE * output_weights[unit].abs() * hidden_weights[input * unit_count + unit]) as f32;
                match input.checked_sub(PATCH_PIXEL_COUNT) {
                    None => left_filters[block][input][lane] = -weight,
                    Some(right_input) => right_filters[block][right_input][lane] = weight,
                }
            }
        }
        Self {
            architecture: architecture.clone(),
            scaler: scaler.clone(),
            weights,
            filters: [left_filters, right_filters],
            positive_unit_count: positive_units.len(),
            terms: Default::default(),
            shifts: Vec::new(),
        }
    }

    /// Returns the request with which the GPU computes `band.gpu_shifts`.
    pub(super) fn build_gpu_request<'a>(&'a self, band: &'a RowBand) -> DenseInferenceRequest<'a> {
        let images = band.images.each_ref().map(|image| &image.values[..]);
        let image_width = band.images[0].column_count;
        DenseInferenceRequest {
            disparity_count: Some(band.disparity_count),
            ..DenseInferenceRequest::new(&self.architecture, &self.weights, &self.scaler, images, image_width)
        }
    }

    /// Returns the shifts `[x, disparity]` for row `y` of the level, from `band.gpu_shifts` or else from the CPU.
    pub(super) fn predict_row_shifts<'a>(&'a mut self, band: &'a RowBand, y: usize) -> &'a [f32] {
        let band_y = y - band.row_range.start;
        let shift_count = band.shifts_per_row();
        if let Some(shifts) = &band.gpu_shifts {
            return &shifts[band_y * shift_count..][..shift_count];
        }
        let patch_count = band.patches_per_row();
        self.shifts.resize(shift_count, 0.0);
        for (side, first_patch) in [band.disparity_count - 1, 0].into_iter().enumerate() {
            let (image, filters, terms) = (&band.images[side], &self.filters[side], &mut self.terms[side]);
            terms.resize(UNITS_PER_BLOCK * filters.len() * patch_count, 0);
            dispatch!(Level::new(), simd => convolve_row(simd, image, band_y, first_patch, filters, terms));
        }
        // Reversing the right terms makes increasing disparities contiguous.
        self.terms[1].chunks_exact_mut(patch_count).for_each(<[i32]>::reverse);
        dispatch!(Level::new(), simd => self.combine_terms(simd, patch_count, band.disparity_count));
        &self.shifts
    }

    /// Returns the shifts of the latest row that was computed on the CPU.
    pub(super) fn latest_shifts(&self) -> &[f32] {
        &self.shifts
    }

    /// Fills `self.shifts` from `self.terms`.
    #[inline(always)]
    fn combine_terms<S: Simd>(&mut self, simd: S, patch_count: usize, disparity_count: usize) {
        // The output bias plus every unit's signed l, which do not depend on the disparity.
        let output_bias = (FIXED_POINT_SCALE * self.weights[self.weights.len() - 1]) as i32;
        let mut pixel_biases = vec![output_bias; patch_count - disparity_count];
        for (unit, left_terms) in self.terms[0].chunks_exact(patch_count).enumerate() {
            let sign = if unit < self.positive_unit_count { -1 } else { 1 };
            for (bias, term) in pixel_biases.iter_mut().zip(left_terms) {
                *bias = bias.wrapping_add(term.wrapping_mul(sign));
            }
        }

        let [(left_positive, left_negative), (right_positive, right_negative)] =
            self.terms.each_ref().map(|terms| terms.split_at(self.positive_unit_count * patch_count));
        let unit_groups = [
            UnitTerms { left: left_negative, right: right_negative },
            UnitTerms { left: left_positive, right: right_positive },
        ];
        for (x, (pixel_shifts, bias)) in self.shifts.chunks_exact_mut(disparity_count).zip(pixel_biases).enumerate() {
            let (vector_triples, remaining_vectors) = pixel_shifts.as_chunks_mut::<LANE_COUNT>().0.as_chunks_mut::<3>();
            let mut right_index = patch_count - disparity_count - x;
            for vectors in vector_triples {
                compute_shift_vectors(simd, unit_groups, patch_count, x, right_index, bias, vectors);
                right_index += 3 * LANE_COUNT;
            }
            for vector in remaining_vectors {
                compute_shift_vectors(
                    simd,
                    unit_groups,
                    patch_count,
                    x,
                    right_index,
                    bias,
                    std::array::from_mut(vector),
                );
                right_index += LANE_COUNT;
            }
        }
    }
}

/// Fills `shifts` for the left patch at `left_index` and the right patches from `right_index` on. `unit_groups` holds
/// the units with negative output weights, then those with positive ones.
#[inline(always)]
fn compute_shift_vectors<S: Simd, const VECTOR_COUNT: usize>(
    simd: S,
    unit_groups: [UnitTerms; 2],
    patch_count: usize,
    left_index: usize,
    right_index: usize,
    bias: i32,
    shifts: &mut [[f32; LANE_COUNT]; VECTOR_COUNT],
) {
    // Lets the compiler drop the bounds checks from the loop.
    assert!(
        left_index < patch_count && right_index < patch_count && VECTOR_COUNT * LANE_COUNT <= patch_count - right_index
    );
    let mut sums = [i32x8::splat(simd, 0); VECTOR_COUNT];
    for UnitTerms { left, right } in unit_groups {
        // Negates the first group's total before the second group is added.
        sums.iter_mut().for_each(|sum| *sum = -*sum);
        for (left_terms, right_terms) in left.chunks_exact(patch_count).zip(right.chunks_exact(patch_count)) {
            let left_term = i32x8::splat(simd, left_terms[left_index]);
            let right_vectors = right_terms[right_index..][..VECTOR_COUNT * LANE_COUNT].as_chunks().0;
            for index in 0..VECTOR_COUNT {
                sums[index] += i32x8::load_array_ref(simd, &right_vectors[index]).max(left_term);
            }
        }
    }
    for index in 0..VECTOR_COUNT {
        ((sums[index] + bias).to_float::<f32x8<S>>() * FIXED_POINT_SCALE.recip() as f32)
            .store_array(&mut shifts[index]);
    }
}

/// Fills `terms[unit, patch]` by applying `filters` to the patches of `image` whose top row is `y`, from column
/// `first_patch` on.
#[inline(always)]
fn convolve_row<S: Simd>(
    simd: S,
    image: &RowMajorMatrix,
    y: usize,
    first_patch: usize,
    filters: &[FilterBlock],
    terms: &mut [i32],
) {
    let width = image.column_count;
    let patch_count = width + 1 - PATCH_SIZE;
    let pixel_offsets: [usize; PATCH_PIXEL_COUNT] =
        std::array::from_fn(|index| index / PATCH_SIZE * width + index % PATCH_SIZE);
    // Hides the length from the compiler: the fully unrolled loop would spill registers.
    let pixel_offsets = std::hint::black_box(&pixel_offsets[..]);
    for (filter, block_terms) in filters.iter().zip(terms.chunks_exact_mut(UNITS_PER_BLOCK * patch_count)) {
        for patch_index in (0..(patch_count - first_patch) / LANE_COUNT).map(|chunk| chunk * LANE_COUNT) {
            let mut sums = [f32x8::splat(simd, 0.0); UNITS_PER_BLOCK];
            for unit in 0..UNITS_PER_BLOCK {
                sums[unit] = f32x8::splat(simd, filter[PATCH_PIXEL_COUNT][unit]);
            }
            let patch_origin = &image.values[y * width + first_patch + patch_index..];
            for (weights, &offset) in filter.iter().zip(pixel_offsets) {
                let pixels = f32x8::from_slice(simd, &patch_origin[offset..][..LANE_COUNT]);
                for unit in 0..UNITS_PER_BLOCK {
                    sums[unit] = pixels.mul_add(weights[unit], sums[unit]);
                }
            }
            for unit in 0..UNITS_PER_BLOCK {
                sums[unit]
                    .to_int::<i32x8<S>>()
                    .store_slice(&mut block_terms[unit * patch_count + patch_index..][..LANE_COUNT]);
            }
        }
    }
}
