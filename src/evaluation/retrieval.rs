//! Retrieval of an example's second view from its first, by the cosine similarity of their features.

use ndarray::ArrayView3;

use crate::math::vectors::{RowMajorMatrix, find_smallest, normalise_l2, write_weighted_row_sum};

/// The first view of each example is a query, and the second views of all examples are its candidates.
pub struct Retrieval {
    /// `[example, feature]`, of unit length.
    queries: RowMajorMatrix,
    /// `[feature, example]`, of unit length.
    candidates: RowMajorMatrix,
}

impl Retrieval {
    /// `features` has shape `[view, feature, example]`.
    pub fn new(features: ArrayView3<f64>) -> Self {
        let (_, feature_count, example_count) = features.dim();
        let [queries, candidates] = [0, 1].map(|view| {
            let get_value = |example, feature| features[[view, feature, example]] as f32;
            let mut matrix = RowMajorMatrix::from_fn(example_count, feature_count, get_value);
            matrix.iter_rows_mut().for_each(normalise_l2);
            matrix
        });
        Self { queries, candidates: candidates.to_transposed() }
    }

    /// Returns the `count` best candidates for the example at `query_index`, the best first.
    pub fn find_matches(&self, query_index: usize, count: usize) -> Vec<usize> {
        find_smallest(self.compute_similarities(query_index).into_iter().map(|value| -value).enumerate(), count)
    }

    /// Returns the rank, from 1, of the query's own second view. It loses every tie, so a collapse scores nothing.
    pub fn compute_rank(&self, query_index: usize) -> usize {
        let similarities = self.compute_similarities(query_index);
        let own_similarity = similarities[query_index];
        similarities.len() - similarities.iter().filter(|&&similarity| similarity < own_similarity).count()
    }

    /// Returns, for each of `max_ranks`, the fraction of the queries whose own second view has at most that rank.
    pub fn compute_recalls<const N: usize>(&self, max_ranks: [usize; N]) -> [f64; N] {
        let ranks = Vec::from_iter((0..self.queries.row_count()).map(|query_index| self.compute_rank(query_index)));
        max_ranks.map(|max_rank| ranks.iter().filter(|&&rank| rank <= max_rank).count() as f64 / ranks.len() as f64)
    }

    fn compute_similarities(&self, query_index: usize) -> Vec<f32> {
        let mut similarities = vec![0.0; self.candidates.column_count];
        write_weighted_row_sum(&mut similarities, self.queries.row(query_index), &self.candidates.values);
        similarities
    }
}
