//! Small dense linear algebra: `nalgebra`'s factorisations applied to `ndarray`'s arrays.

use std::borrow::Cow;

use nalgebra::DMatrix;
use ndarray::{Array, Array1, Array2, ArrayView, ArrayView2, Dimension};

use super::{sorting::argsort, vectors::write_weighted_row_sum};

/// Returns the elements of `array` in row-major order. Copies them only if `array` has another layout.
pub fn get_contiguous_slice<D: Dimension>(array: ArrayView<'_, f64, D>) -> Cow<'_, [f64]> {
    array.to_slice().map_or_else(|| array.iter().copied().collect(), Cow::Borrowed)
}

/// Returns the elements of `array` as a mutable slice. Panics unless `array` is contiguous and row-major.
pub fn get_contiguous_slice_mut<D: Dimension>(array: &mut Array<f64, D>) -> &mut [f64] {
    array.as_slice_mut().expect("array must be contiguous and row-major")
}

/// Wraps the row-major `values` in a matrix of `shape` (rows, columns). Panics if the element counts differ.
pub fn build_matrix(shape: (usize, usize), values: Vec<f64>) -> Array2<f64> {
    Array2::from_shape_vec(shape, values).expect("values.len() must equal the product of shape")
}

fn convert_to_nalgebra(matrix: ArrayView2<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[[i, j]])
}

fn convert_to_ndarray(matrix: &DMatrix<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}

/// Returns `(inverse, log_determinant)` of the symmetric `matrix`, by Cholesky factorisation.
/// Both are NaN if `matrix` is not positive definite.
pub fn invert_positive_definite(matrix: ArrayView2<f64>) -> (Array2<f64>, f64) {
    match convert_to_nalgebra(matrix).cholesky() {
        Some(factor) => (convert_to_ndarray(&factor.inverse()), factor.ln_determinant()),
        None => (Array2::from_elem(matrix.dim(), f64::NAN), f64::NAN),
    }
}

/// Returns `(eigenvalues, eigenvectors)` of the finite symmetric `matrix`.
/// The eigenvalues are in descending order, and column `i` of `eigenvectors` belongs to eigenvalue `i`.
pub fn compute_eigendecomposition(matrix: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
    let unsorted = convert_to_nalgebra(matrix).symmetric_eigen();
    let order = argsort(matrix.nrows(), &|a, b| unsorted.eigenvalues[b].total_cmp(&unsorted.eigenvalues[a]));
    let eigenvalues = order.iter().map(|&index| unsorted.eigenvalues[index]).collect();
    let eigenvectors = Array2::from_shape_fn(matrix.dim(), |(i, j)| unsorted.eigenvectors[(i, order[j])]);
    (eigenvalues, eigenvectors)
}

/// Returns the ZCA whitening matrix, the inverse square root of `covariance`. It maps variables with that covariance
/// to uncorrelated variables of unit variance.
pub fn compute_whitening_matrix(covariance: ArrayView2<f64>) -> Array2<f64> {
    let (eigenvalues, eigenvectors) = compute_eigendecomposition(covariance);
    build_whitening_from_eigenpairs(&eigenvalues, &eigenvectors)
}

/// Returns the ZCA whitening matrix, given the result of [`compute_eigendecomposition`] for a covariance matrix.
pub fn build_whitening_from_eigenpairs(eigenvalues: &Array1<f64>, eigenvectors: &Array2<f64>) -> Array2<f64> {
    // Rounding error can make the smallest eigenvalues of a singular matrix slightly negative.
    let min_eigenvalue = eigenvalues[0] * f64::EPSILON;
    (eigenvectors / &eigenvalues.mapv(|eigenvalue| eigenvalue.max(min_eigenvalue).sqrt())).dot(&eigenvectors.t())
}

/// Returns the matrix product `left · right`. Optimised for a `right` with a few long rows, such as
/// `[variable, example]`, for which a general matrix product spends most of its time packing the operands.
pub fn multiply_matrices(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let (row_count, inner_size) = left.dim();
    let column_count = right.ncols();
    let (left, right) = (get_contiguous_slice(left), get_contiguous_slice(right));
    let mut product = vec![0.0; row_count * column_count];
    for row in 0..row_count {
        let product_row = &mut product[row * column_count..][..column_count];
        write_weighted_row_sum(product_row, &left[row * inner_size..][..inner_size], &right);
    }
    build_matrix((row_count, column_count), product)
}

/// Scales each row of `matrix` to unit length. A row of zeros is unchanged.
pub fn normalise_rows(mut matrix: Array2<f64>) -> Array2<f64> {
    for mut row in matrix.rows_mut() {
        row /= row.dot(&row).sqrt().max(f64::MIN_POSITIVE);
    }
    matrix
}
