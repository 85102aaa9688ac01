//! The kernels that only move values.

use fearless_simd::{Level, dispatch, f32x4, prelude::*};

/// From this length, `memcpy` is faster than a loop. In wasm it is a call into the runtime.
const MIN_MEMCPY_LENGTH: usize = 256;

/// Copies `source` to the start of `destination`. Short slices are much faster than with `copy_from_slice`.
#[inline(always)]
pub fn copy_values(source: &[f32], destination: &mut [f32]) {
    let length = source.len();
    let destination = &mut destination[..length];
    match length {
        0 => {}
        1..4 => [0, length / 2, length - 1].into_iter().for_each(|index| destination[index] = source[index]),
        4..MIN_MEMCPY_LENGTH => {
            for start in iter_vector_starts(length) {
                destination[start..start + 4].copy_from_slice(&source[start..start + 4]);
            }
        }
        _ => destination.copy_from_slice(source),
    }
}

/// Covers `length` values, at least 4, with vectors of 4. The last may overlap the one before it.
#[inline(always)]
pub fn iter_vector_starts(length: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(4)).map(move |index| (4 * index).min(length - 4))
}

/// Copies `row_length` values from the start of each source row to the start of each destination row. `strides` are
/// the distances between the rows of `source` and of `destination`.
pub fn copy_rows(source: &[f32], destination: &mut [f32], row_length: usize, strides: [usize; 2]) {
    for (source, destination) in source.chunks(strides[0]).zip(destination.chunks_mut(strides[1])) {
        copy_values(&source[..row_length], destination);
    }
}

/// Sets each row of `output` to the values from one of the indices `starts`, which are the bits of `u32`s.
pub fn gather_rows(values: &[f32], starts: &[f32], output: &mut [f32]) {
    let row_length = output.len() / starts.len();
    for (start, row) in starts.iter().zip(output.chunks_exact_mut(row_length)) {
        copy_values(&values[start.to_bits() as usize..][..row_length], row);
    }
}

/// Copies `source`, with zero for each subnormal value. The moving averages of a vanished gradient would otherwise stay
/// subnormal, where arithmetic is dozens of times slower on Intel processors.
pub fn copy_without_subnormals(source: &[f32], destination: &mut [f32]) {
    let threshold = std::hint::black_box(f32::MIN_POSITIVE);
    dispatch!(Level::new(), _ => {
        for (destination, &value) in destination.iter_mut().zip(source) {
            *destination = if value.abs() < threshold { 0.0 } else { value };
        }
    });
}

/// Sets `destination[column * strides[1] + row]` to `source[row * strides[0] + column]`, for the `[rows, columns]` of
/// `shape`.
pub fn transpose_matrix(source: &[f32], destination: &mut [f32], shape: [usize; 2], strides: [usize; 2]) {
    let ([row_count, column_count], [source_stride, destination_stride]) = (shape, strides);
    if row_count < 4 || column_count < 4 {
        for row in 0..row_count {
            for column in 0..column_count {
                destination[column * destination_stride + row] = source[row * source_stride + column];
            }
        }
        return;
    }
    dispatch!(Level::new(), simd => {
        for row in iter_vector_starts(row_count) {
            for column in iter_vector_starts(column_count) {
                let source = &source[row * source_stride + column..];
                transpose_tile(simd, source, &mut destination[column * destination_stride + row..], strides);
            }
        }
    });
}

/// [`transpose_matrix`] for 4 rows and 4 columns.
#[inline(always)]
pub fn transpose_tile<S: Simd>(simd: S, source: &[f32], destination: &mut [f32], strides: [usize; 2]) {
    let mut rows = [f32x4::splat(simd, 0.0); 4];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = f32x4::from_slice(simd, &source[index * strides[0]..][..4]);
    }
    for (index, column) in crate::math::simd::transpose_vectors(rows).into_iter().enumerate() {
        column.store_slice(&mut destination[index * strides[1]..][..4]);
    }
}
