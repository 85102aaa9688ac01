//! Loops over `f32` and `f64` slices, written so that the compiler can vectorise them.

use std::array;

use ndarray::LinalgScalar;

/// The number of independent accumulators in a reduction. Floating-point addition is not associative, so the
/// compiler cannot vectorise a reduction with a single accumulator.
pub const LANE_COUNT: usize = 8;

/// Returns `Σ a[i] * b[i]`. The slices must have the same length.
#[inline(always)]
pub fn compute_dot_product<T: LinalgScalar>(a: &[T], b: &[T]) -> T {
    let (a_chunks, a_remainder) = a.as_chunks::<LANE_COUNT>();
    let (b_chunks, b_remainder) = b.as_chunks::<LANE_COUNT>();
    let mut lanes = [T::zero(); LANE_COUNT];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        lanes = array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    a_remainder.iter().zip(b_remainder).fold(sum_lanes(lanes), |sum, (&a, &b)| sum + a * b)
}

/// Returns `Σ (a[i] - b[i])²`. The slices must have the same length.
#[inline(always)]
pub fn compute_squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let (a_chunks, a_remainder) = a.as_chunks::<LANE_COUNT>();
    let (b_chunks, b_remainder) = b.as_chunks::<LANE_COUNT>();
    let mut lanes = [0.0; LANE_COUNT];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        lanes = array::from_fn(|lane| lanes[lane] + (a[lane] - b[lane]) * (a[lane] - b[lane]));
    }
    a_remainder.iter().zip(b_remainder).fold(sum_lanes(lanes), |sum, (a, b)| sum + (a - b) * (a - b))
}

/// Returns `Σ values[i]`, accumulated in [`LANE_COUNT`] lanes.
#[inline(always)]
pub fn compute_sum<T: LinalgScalar>(values: &[T]) -> T {
    let (chunks, remainder) = values.as_chunks::<LANE_COUNT>();
    let lanes =
        chunks.iter().fold([T::zero(); LANE_COUNT], |lanes, chunk| array::from_fn(|lane| lanes[lane] + chunk[lane]));
    remainder.iter().fold(sum_lanes(lanes), |sum, &value| sum + value)
}

#[inline(always)]
fn sum_lanes<T: LinalgScalar>(lanes: [T; LANE_COUNT]) -> T {
    let pair_sums: [T; 4] = array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (pair_sums[0] + pair_sums[2]) + (pair_sums[1] + pair_sums[3])
}

/// Computes `target[i] += factor * values[i]` (BLAS `axpy`), up to the length of the shorter slice.
#[inline(always)]
pub fn add_scaled<T: LinalgScalar>(target: &mut [T], factor: T, values: &[T]) {
    target.iter_mut().zip(values).for_each(|(target, &value)| *target = *target + factor * value);
}

/// Computes `target[i] += a[i] * b[i]`, up to the length of the shortest slice.
#[inline(always)]
pub fn add_products<T: LinalgScalar>(target: &mut [T], a: &[T], b: &[T]) {
    target.iter_mut().zip(a).zip(b).for_each(|((target, &a), &b)| *target = *target + a * b);
}

/// Computes `values[i] *= factors[i]`, up to the length of the shorter slice.
#[inline(always)]
pub fn multiply_elementwise<T: LinalgScalar>(values: &mut [T], factors: &[T]) {
    values.iter_mut().zip(factors).for_each(|(value, &factor)| *value = *value * factor);
}

/// Computes `values[i] *= factor`.
#[inline(always)]
pub fn scale_values<T: LinalgScalar>(values: &mut [T], factor: T) {
    values.iter_mut().for_each(|value| *value = *value * factor);
}

/// Overwrites `output` with the vector-matrix product `weights · matrix`.
/// `matrix` is row-major, with shape `[weights.len(), output.len()]`.
#[inline(always)]
pub fn write_weighted_row_sum<T: LinalgScalar>(output: &mut [T], weights: &[T], matrix: &[T]) {
    let column_count = output.len();
    let (chunks, remainder) = output.as_chunks_mut::<LANE_COUNT>();
    for (chunk_index, chunk) in chunks.iter_mut().enumerate() {
        let mut lanes = [T::zero(); LANE_COUNT];
        for (row, &weight) in weights.iter().enumerate() {
            add_scaled(&mut lanes, weight, &matrix[row * column_count + chunk_index * LANE_COUNT..][..LANE_COUNT]);
        }
        *chunk = lanes;
    }
    remainder.fill(T::zero());
    for (row, &weight) in weights.iter().enumerate() {
        add_scaled(remainder, weight, &matrix[row * column_count + chunks.len() * LANE_COUNT..]);
    }
}

/// Scales the non-negative `values` to sum to 1, and returns their original sum. A zero vector is unchanged.
#[inline(always)]
pub fn normalise_sum(values: &mut [f32]) -> f32 {
    let sum = compute_sum(values);
    scale_values(values, sum.max(f32::MIN_POSITIVE).recip());
    sum
}

/// Scales `values` to unit L2 norm, or to zero if their norm is at most 1e-15.
pub fn normalise_l2(values: &mut [f32]) {
    let norm = compute_dot_product(values, values).sqrt();
    scale_values(values, if norm > 1e-15 { norm.recip() } else { 0.0 });
}

/// Returns the maximum of `values`, ignoring NaN. Returns negative infinity for an empty slice.
pub fn find_max(values: &[f32]) -> f32 {
    let update_max = |max: f32, value: f32| if max < value { value } else { max };
    let (chunks, remainder) = values.as_chunks::<LANE_COUNT>();
    let mut lanes = [f32::NEG_INFINITY; LANE_COUNT];
    for chunk in chunks {
        lanes = array::from_fn(|lane| update_max(lanes[lane], chunk[lane]));
    }
    remainder.iter().copied().fold(lanes.into_iter().fold(f32::NEG_INFINITY, update_max), update_max)
}

/// Returns the index of the first maximum of `values`, ignoring NaN. Returns 0 if there is no maximum.
pub fn find_max_index(values: &[f32]) -> usize {
    let max = find_max(values);
    values.iter().position(|&value| value == max).unwrap_or(0)
}

/// Returns the indices of the `count` smallest of the `(index, value)` in `entries`, the smallest first. The earlier
/// entry wins a tie. `count` must be at least 1.
pub fn find_smallest(entries: impl Iterator<Item = (usize, f32)>, count: usize) -> Vec<usize> {
    let mut smallest: Vec<(usize, f32)> = Vec::with_capacity(count + 1);
    for (index, value) in entries {
        if smallest.len() < count || value < smallest[count - 1].1 {
            smallest.insert(smallest.partition_point(|other| other.1 <= value), (index, value));
            smallest.truncate(count);
        }
    }
    smallest.into_iter().map(|(index, _)| index).collect()
}

/// A dense `f32` matrix whose rows are plain slices.
#[derive(Clone, Debug, PartialEq)]
pub struct RowMajorMatrix {
    pub column_count: usize,
    /// `[row, column]`.
    pub values: Vec<f32>,
}

impl RowMajorMatrix {
    /// Creates a matrix of zeros.
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        Self { column_count, values: vec![0.0; row_count * column_count] }
    }

    /// Creates a matrix by calling `compute_entry(row, column)` in row-major order.
    pub fn from_fn(row_count: usize, column_count: usize, mut compute_entry: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(row_count, column_count);
        for (row, entries) in matrix.iter_rows_mut().enumerate() {
            entries.iter_mut().enumerate().for_each(|(column, entry)| *entry = compute_entry(row, column));
        }
        matrix
    }

    /// Creates a matrix of shape `[1, values.len()]`.
    pub fn from_row(values: Vec<f32>) -> Self {
        Self { column_count: values.len(), values }
    }

    pub fn row_count(&self) -> usize {
        self.values.len() / self.column_count
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.column_count..][..self.column_count]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.column_count..][..self.column_count]
    }

    pub fn iter_rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.column_count)
    }

    pub fn iter_rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.column_count)
    }

    /// Returns a transposed copy.
    pub fn to_transposed(&self) -> Self {
        Self::from_fn(self.column_count, self.row_count(), |row, column| self.values[column * self.column_count + row])
    }

    /// Returns a copy whose rows are truncated or zero-padded to `column_count` entries.
    pub fn with_column_count(&self, column_count: usize) -> Self {
        let mut resized = Self::zeros(self.row_count(), column_count);
        let copied_count = column_count.min(self.column_count);
        for (target, source) in resized.iter_rows_mut().zip(self.iter_rows()) {
            target[..copied_count].copy_from_slice(&source[..copied_count]);
        }
        resized
    }

    /// Returns the sum of each column.
    pub fn sum_columns(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.column_count];
        self.iter_rows().for_each(|row| add_scaled(&mut sums, 1.0, row));
        sums
    }

    /// Scales each column to sum to 1. A column of zeros is unchanged.
    pub fn normalise_columns(mut self) -> Self {
        let factors: Vec<_> = self.sum_columns().iter().map(|sum| sum.max(f32::MIN_POSITIVE).recip()).collect();
        self.iter_rows_mut().for_each(|row| multiply_elementwise(row, &factors));
        self
    }
}
