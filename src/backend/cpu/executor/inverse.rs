//! Inverses and determinants, by Gauss-Jordan elimination with partial pivoting in f64.

use super::memory::Workspace;

/// Inverts each `size` x `size` matrix. The inverse of a singular one is NaN.
pub fn invert_matrices(matrices: &[f32], size: usize, output: &mut [f32]) {
    let mut workspace = Workspace::acquire();
    let augmented: &mut [f64] = bytemuck::cast_slice_mut(workspace.reserve_values(4 * size * size));
    for (matrix, inverse) in matrices.chunks_exact(size * size).zip(output.chunks_exact_mut(size * size)) {
        let is_regular = eliminate_columns(matrix, size, augmented).is_finite();
        for (row, augmented_row) in inverse.chunks_exact_mut(size).zip(augmented.chunks_exact(2 * size)) {
            for (value, &result) in row.iter_mut().zip(&augmented_row[size..]) {
                *value = if is_regular { result as f32 } else { f32::NAN };
            }
        }
    }
}

/// Computes `log |det|` of each `size` x `size` matrix.
pub fn compute_log_determinants(matrices: &[f32], size: usize, output: &mut [f32]) {
    let mut workspace = Workspace::acquire();
    let rows = bytemuck::cast_slice_mut(workspace.reserve_values(2 * size * size));
    for (matrix, result) in matrices.chunks_exact(size * size).zip(output) {
        *result = eliminate_columns(matrix, size, rows) as f32;
    }
}

/// Fills the `size` rows of `rows` with `matrix`, followed by the identity if there is room, and reduces the former to
/// the identity. Returns `log |det|` of `matrix`, and stops early if that is minus infinity.
fn eliminate_columns(matrix: &[f32], size: usize, rows: &mut [f64]) -> f64 {
    let row_length = rows.len() / size;
    for (row_index, (row, source)) in rows.chunks_exact_mut(row_length).zip(matrix.chunks_exact(size)).enumerate() {
        for (column, value) in row.iter_mut().enumerate() {
            *value = source.get(column).map_or(f64::from(column == size + row_index), |&value| value.into());
        }
    }
    let mut log_determinant = 0.0;
    for column in 0..size {
        let get_magnitude = |row: usize| rows[row * row_length + column].abs();
        let select_larger = |best, row| if get_magnitude(row) > get_magnitude(best) { row } else { best };
        let pivot_index = (column + 1..size).fold(column, select_larger);
        let pivot = rows[pivot_index * row_length + column];
        if pivot == 0.0 {
            return f64::NEG_INFINITY;
        }
        log_determinant += pivot.abs().ln();
        (column..row_length).for_each(|index| rows.swap(column * row_length + index, pivot_index * row_length + index));

        let (rows_above, remaining_rows) = rows.split_at_mut(column * row_length);
        let (pivot_row, rows_below) = remaining_rows.split_at_mut(row_length);
        pivot_row[column..].iter_mut().for_each(|value| *value /= pivot);
        for row in rows_above.chunks_exact_mut(row_length).chain(rows_below.chunks_exact_mut(row_length)) {
            let factor = row[column];
            row[column..].iter_mut().zip(&pivot_row[column..]).for_each(|(value, pivot)| *value -= factor * pivot);
        }
    }
    log_determinant
}
