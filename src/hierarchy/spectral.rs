//! Embeds states so that those which follow one another are close (Dean, section 5; Ng, Jordan and Weiss 2002).
//!
//! ```text
//! N = D^-1/2 W D^-1/2
//! ```
//!
//! W counts transitions in either direction, without self-loops, and D holds its row sums. A state's embedding is its
//! row of N's leading eigenvectors, which subspace iteration finds incrementally.

use rustc_hash::FxHashMap;

use super::StateSequences;
use crate::math::{
    random::{Rng, sample_normal},
    vectors::{RowMajorMatrix, add_scaled, compute_dot_product, normalise_l2},
};

/// The fraction of the median degree that is added to every degree, so that no eigenvector localises on a rare state.
const DEGREE_REGULARISATION: f32 = 0.1;
/// Multiplications by N before each orthonormalisation.
const PRODUCTS_PER_ITERATION: usize = 5;
/// A small problem runs several iterations in one step, up to about this many multiply-adds.
const OPERATIONS_PER_STEP: usize = 20_000_000;
const MAX_ITERATIONS_PER_STEP: usize = 40;

/// A non-zero entry of a sparse matrix.
struct SparseEntry {
    row: u32,
    column: u32,
    value: f32,
}

/// The state of subspace iteration on the normalised transition graph N.
pub struct SpectralEmbedding {
    /// N, sorted by row and then by column.
    affinities: Vec<SparseEntry>,
    /// `[state, dimension]`. After a step its columns are an orthonormal basis of the estimated leading eigenspace.
    pub eigenvectors: RowMajorMatrix,
}

impl SpectralEmbedding {
    /// Builds N from `sequences`, whose states are in `0..state_count`, and draws a random initial basis.
    pub fn new(sequences: &StateSequences, state_count: usize, dimension_count: usize, rng: &mut Rng) -> Self {
        let mut edge_counts = FxHashMap::<(u32, u32), f32>::default();
        let mut degrees = vec![0.0; state_count];
        for pair in sequences.iter().flat_map(|sequence| sequence.windows(2)).filter(|pair| pair[0] != pair[1]) {
            *edge_counts.entry((pair[0].min(pair[1]), pair[0].max(pair[1]))).or_default() += 1.0;
            pair.iter().for_each(|&state| degrees[state as usize] += 1.0);
        }
        let mut positive_degrees: Vec<f32> = degrees.iter().copied().filter(|&degree| degree > 0.0).collect();
        positive_degrees.sort_unstable_by(f32::total_cmp);
        let degree_offset = DEGREE_REGULARISATION * positive_degrees.get(positive_degrees.len() / 2).unwrap_or(&0.0);

        let mut affinities = Vec::with_capacity(2 * edge_counts.len());
        for ((a, b), count) in edge_counts {
            let value = count / ((degrees[a as usize] + degree_offset) * (degrees[b as usize] + degree_offset)).sqrt();
            affinities.extend([SparseEntry { row: a, column: b, value }, SparseEntry { row: b, column: a, value }]);
        }
        affinities.sort_unstable_by_key(|entry| (entry.row, entry.column));
        let eigenvectors = RowMajorMatrix::from_fn(state_count, dimension_count, |state, _| {
            if degrees[state] > 0.0 { sample_normal(rng) as f32 } else { 0.0 }
        });
        Self { affinities, eigenvectors }
    }

    /// Runs as many iterations as fit in a fixed budget of operations, and at least one.
    pub fn run_step(&mut self) {
        let operations_per_iteration = self.eigenvectors.column_count
            * (PRODUCTS_PER_ITERATION * self.affinities.len() + self.eigenvectors.values.len());
        for _ in 0..(OPERATIONS_PER_STEP / operations_per_iteration).clamp(1, MAX_ITERATIONS_PER_STEP) {
            for _ in 0..PRODUCTS_PER_ITERATION {
                // Multiplies by I + N, so that an eigenvalue of N near -1 does not dominate.
                let mut product = self.eigenvectors.clone();
                for &SparseEntry { row, column, value } in &self.affinities {
                    add_scaled(product.row_mut(row as usize), value, self.eigenvectors.row(column as usize));
                }
                self.eigenvectors = product;
            }
            self.eigenvectors = orthonormalise_rows(self.eigenvectors.to_transposed()).to_transposed();
        }
    }

    /// Returns `[state, dimension]` with rows of unit length. A state with no transition to or from another is zero.
    pub fn compute_embeddings(&self) -> RowMajorMatrix {
        let mut embeddings = self.eigenvectors.clone();
        embeddings.iter_rows_mut().for_each(normalise_l2);
        embeddings
    }
}

/// Applies modified Gram-Schmidt to the rows of `matrix`.
fn orthonormalise_rows(mut matrix: RowMajorMatrix) -> RowMajorMatrix {
    let column_count = matrix.column_count;
    for row_index in 0..matrix.row_count() {
        let (earlier_rows, later_rows) = matrix.values.split_at_mut(row_index * column_count);
        let row = &mut later_rows[..column_count];
        for earlier_row in earlier_rows.chunks_exact(column_count) {
            add_scaled(row, -compute_dot_product(row, earlier_row), earlier_row);
        }
        normalise_l2(row);
    }
    matrix
}
