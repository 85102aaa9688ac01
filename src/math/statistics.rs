//! Statistics over examples. Matrices are `[variable, example]`. Variances divide by the example count N, not N - 1.

use ndarray::{Array, Array2, ArrayView1, ArrayView2, Dimension, aview1};

use super::{
    linalg::{build_matrix, get_contiguous_slice, get_contiguous_slice_mut},
    vectors::{compute_dot_product, compute_sum},
};

/// Added to every variance, so that a constant output gives zero information instead of 0 / 0.
pub const VARIANCE_FLOOR: f64 = 1e-12;

/// Subtracts from `values` their mean along the last axis. The result is row-major.
pub fn centre_rows<D: Dimension>(mut values: Array<f64, D>) -> Array<f64, D> {
    if !values.is_standard_layout() {
        values = Array::from_shape_vec(values.raw_dim(), get_contiguous_slice(values.view()).into())
            .expect("a row-major copy has the same element count");
    }
    let row_length = values.shape()[values.ndim() - 1].max(1);
    get_contiguous_slice_mut(&mut values).chunks_exact_mut(row_length).for_each(subtract_mean);
    values
}

/// Centres `values` in place.
pub fn subtract_mean(values: &mut [f64]) {
    let mean = compute_sum(values) / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
}

/// Returns the variance of `centred`, which must have zero mean, plus [`VARIANCE_FLOOR`].
pub fn compute_centred_variance(centred: ArrayView1<f64>) -> f64 {
    let centred = get_contiguous_slice(centred);
    compute_mean_product(&centred, &centred) + VARIANCE_FLOOR
}

fn compute_mean_product(a: &[f64], b: &[f64]) -> f64 {
    compute_dot_product(a, b) / a.len() as f64
}

/// Returns `a · bᵀ / N`: entry `[i, j]` is the mean over examples of `a[i] * b[j]`.
/// For centred variables this is their cross-covariance matrix.
pub fn compute_mean_products(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let shape = (a.nrows(), b.nrows());
    let example_count = a.ncols();
    let (a, b) = (get_contiguous_slice(a), get_contiguous_slice(b));
    Array2::from_shape_fn(shape, |(i, j)| {
        compute_mean_product(&a[i * example_count..][..example_count], &b[j * example_count..][..example_count])
    })
}

/// Returns the covariance matrix of `centred`, whose rows must have zero mean, with `ridge` and [`VARIANCE_FLOOR`]
/// added to its diagonal.
///
/// ```
/// use coherence_playground::math::statistics::{centre_rows, compute_covariance};
/// use ndarray::array;
///
/// // Two variables and two examples.
/// let centred = centre_rows(array![[1.0, 3.0], [8.0, 2.0]]);
/// let covariance = compute_covariance(centred.view(), 0.0);
/// assert_eq!(covariance.round(), array![[1.0, -3.0], [-3.0, 9.0]]);
/// ```
pub fn compute_covariance(centred: ArrayView2<f64>, ridge: f64) -> Array2<f64> {
    let (variable_count, example_count) = centred.dim();
    let centred = get_contiguous_slice(centred);
    let get_row = |index: usize| &centred[index * example_count..][..example_count];
    let mut covariance = vec![0.0; variable_count * variable_count];
    for i in 0..variable_count {
        for j in 0..=i {
            let entry = compute_mean_product(get_row(i), get_row(j));
            covariance[i * variable_count + j] = entry;
            covariance[j * variable_count + i] = entry;
        }
        covariance[i * variable_count + i] += ridge + VARIANCE_FLOOR;
    }
    build_matrix((variable_count, variable_count), covariance)
}

/// Returns the Pearson correlation of `a` and `b`, or 0 if either is constant.
///
/// ```
/// use coherence_playground::math::statistics::compute_correlation;
/// use ndarray::aview1;
///
/// let correlation = compute_correlation(aview1(&[1.0, 2.0, 3.0]), aview1(&[9.0, 7.0, 5.0]));
/// assert!((correlation + 1.0).abs() < 1e-9);
/// ```
pub fn compute_correlation(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let (mut a, mut b) = (a.to_vec(), b.to_vec());
    subtract_mean(&mut a);
    subtract_mean(&mut b);
    compute_mean_product(&a, &b) / (compute_centred_variance(aview1(&a)) * compute_centred_variance(aview1(&b))).sqrt()
}

/// Returns the index of the first maximum of `values`.
pub fn find_argmax(values: ArrayView1<f64>) -> usize {
    (0..values.len()).fold(0, |best_index, index| if values[index] > values[best_index] { index } else { best_index })
}

/// Returns the quantiles of `values` at `fractions`, from 0 to 1, by nearest rank. NaN is ignored. Returns `None` if no
/// value remains.
pub fn compute_quantiles<const N: usize>(values: impl Iterator<Item = f32>, fractions: [f32; N]) -> Option<[f32; N]> {
    let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
    let last_index = values.len().checked_sub(1)?;
    let select_rank = |fraction: f32| (fraction * last_index as f32).round() as usize;
    Some(fractions.map(select_rank).map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1))
}
