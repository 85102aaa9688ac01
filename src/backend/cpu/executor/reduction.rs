//! Reduces one axis of an expression, without storing its elements.

#![expect(clippy::redundant_closure, reason = "only a closure can be forced inline, which enables SIMD instructions")]

use fearless_simd::{Level, dispatch, f32x4, prelude::*};

use super::{
    copy::iter_vector_starts,
    elementwise::{Update, update_values},
    expression::{CompiledExpression, Evaluator, MAX_BLOCK_LENGTH, MAX_SINGLE_BLOCK_LENGTH},
    memory::{Inputs, Workspace},
    parallel::for_each_share,
};
use crate::{autodiff::Reduction, math::simd::clamp_min};

/// A reduction of the rows of each matrix in an expression of the shape `[matrix, row, column]`.
pub struct ReductionPlan {
    pub expression: CompiledExpression,
    pub reduction: Reduction,
    pub row_count: usize,
    pub column_count: usize,
}

impl ReductionPlan {
    /// Writes `output[matrix, column]`.
    pub fn reduce_elements(&self, inputs: &Inputs, output: &mut [f32]) {
        let Self { ref expression, row_count, column_count, .. } = *self;
        let matrix_length = row_count * column_count;
        for_each_share(output, column_count, expression.cost, &|first_output_index, output| {
            let mut workspace = Workspace::acquire();
            let first_index = first_output_index * row_count;
            if matrix_length <= MAX_BLOCK_LENGTH {
                let block_output_length = match output.len() * row_count {
                    ..=MAX_SINGLE_BLOCK_LENGTH => output.len(),
                    _ => MAX_BLOCK_LENGTH / matrix_length * column_count,
                };
                let block_length = block_output_length * row_count;
                let mut evaluator = expression.create_evaluator(inputs, block_length, &mut workspace);
                for (index, output) in output.chunks_mut(block_output_length).enumerate() {
                    let values = evaluator.evaluate_block(first_index + index * block_length, output.len() * row_count);
                    fold_rows(self.reduction, values, [row_count, column_count], output);
                }
            } else {
                let block_row_count = (MAX_BLOCK_LENGTH / column_count).max(1);
                let block_length = MAX_BLOCK_LENGTH.min(block_row_count * column_count);
                let mut evaluator = expression.create_evaluator(inputs, block_length, &mut workspace);
                for (matrix_index, output) in output.chunks_mut(column_count).enumerate() {
                    for (index, output) in output.chunks_mut(MAX_BLOCK_LENGTH).enumerate() {
                        let start = first_index + matrix_index * matrix_length + index * MAX_BLOCK_LENGTH;
                        self.reduce_columns(&mut evaluator, start, block_row_count, output);
                    }
                }
            }
        });
    }

    /// Reduces the columns whose first element has the index `start`. Blocks are first combined with each other, which
    /// fills the vectors however short the rows are, and limits the rounding error of long sums.
    fn reduce_columns(&self, evaluator: &mut Evaluator, start: usize, block_row_count: usize, output: &mut [f32]) {
        let mut workspace = Workspace::acquire();
        let totals = workspace.reserve_values(block_row_count * output.len());
        totals.fill(get_identity(self.reduction));
        let update = if self.reduction == Reduction::Sum { Update::Add } else { Update::Maximum };
        for row in (0..self.row_count).step_by(block_row_count) {
            let length = block_row_count.min(self.row_count - row) * output.len();
            let values = evaluator.evaluate_block(start + row * self.column_count, length);
            update_values(update, values, &mut totals[..length]);
        }
        fold_rows(self.reduction, totals, [block_row_count, output.len()], output);
    }
}

fn get_identity(reduction: Reduction) -> f32 {
    match reduction {
        Reduction::Sum => 0.0,
        Reduction::Max => f32::NEG_INFINITY,
    }
}

/// Reduces the rows of consecutive matrices of `shape`, until `output` is full.
fn fold_rows(reduction: Reduction, values: &[f32], shape: [usize; 2], output: &mut [f32]) {
    dispatch!(Level::new(), simd => {
        let identity = f32x4::splat(simd, get_identity(reduction));
        match reduction {
            Reduction::Sum => fold_rows_with(identity, values, shape, output, #[inline(always)] |x, y| x + y),
            Reduction::Max => fold_rows_with(identity, values, shape, output, #[inline(always)] |x, y| clamp_min(x, y)),
        }
    });
}

#[inline(always)]
fn fold_rows_with<S: Simd>(
    identity: f32x4<S>,
    values: &[f32],
    [row_count, column_count]: [usize; 2],
    output: &mut [f32],
    combine: impl Fn(f32x4<S>, f32x4<S>) -> f32x4<S>,
) {
    let simd = identity.simd;
    for (matrix, output) in values.chunks_exact(row_count * column_count).zip(output.chunks_exact_mut(column_count)) {
        if column_count >= 4 {
            for column in iter_vector_starts(column_count) {
                let mut total = identity;
                for row in 0..row_count {
                    total = combine(total, f32x4::from_slice(simd, &matrix[row * column_count + column..][..4]));
                }
                total.store_slice(&mut output[column..column + 4]);
            }
            continue;
        }
        // A single column is contiguous, so all but its last rows are read as vectors.
        let (vectors, remainder) = if column_count == 1 { matrix.as_chunks() } else { (&[][..], matrix) };
        for (column, output) in output.iter_mut().enumerate() {
            let mut total = identity;
            for vector in vectors {
                total = combine(total, f32x4::load_array_ref(simd, vector));
            }
            total = combine(total, total.slide::<2>(total));
            total = combine(total, total.slide::<1>(total));
            let mut index = column;
            while let Some(&value) = remainder.get(index) {
                total = combine(total, f32x4::splat(simd, value));
                index += column_count;
            }
            *output = total[0];
        }
    }
}
