//! Tests of `hierarchy` against brute force and against `fixtures/make_hierarchy.py` (hmmlearn, scikit-learn, NumPy).

mod belief_propagation;
mod clustering;
mod hmm;
mod layout;
mod observation;
mod sampling;
mod suffix_tree;

use coherence_playground::{
    hierarchy::StateSequences,
    math::{random::Rng, vectors::RowMajorMatrix},
};
use rand::RngExt;
use serde_json::Value;

fn load_fixture(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../../fixtures/hierarchy.json")).unwrap()[name].take()
}

fn parse_json<T: serde::de::DeserializeOwned>(json: &Value) -> T {
    T::deserialize(json).unwrap()
}

fn parse_matrix(json: &Value) -> RowMajorMatrix {
    let rows: Vec<Vec<f32>> = parse_json(json);
    RowMajorMatrix { column_count: rows[0].len(), values: rows.concat() }
}

fn sample_positive_matrix(row_count: usize, column_count: usize, rng: &mut Rng) -> RowMajorMatrix {
    RowMajorMatrix::from_fn(row_count, column_count, |_, _| rng.random_range(0.05..1.0))
}

/// Scales each row to sum to 1.
fn normalise_rows(matrix: RowMajorMatrix) -> RowMajorMatrix {
    matrix.to_transposed().normalise_columns().to_transposed()
}

fn collect_sequences(sequences: &[Vec<u32>]) -> StateSequences {
    let mut collection = StateSequences::default();
    sequences.iter().for_each(|sequence| collection.push_sequence(sequence));
    collection
}

/// Iterates over every string of `length` symbols from `0..symbol_count`.
fn enumerate_strings(symbol_count: usize, length: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..symbol_count.pow(length as u32))
        .map(move |number| (0..length).map(|index| number / symbol_count.pow(index as u32) % symbol_count).collect())
}

fn to_f64(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

#[track_caller]
fn assert_close_f32(actual: &[f32], expected: &[f32], tolerance: f64) {
    crate::support::assert_close(&to_f64(actual), &to_f64(expected), tolerance);
}
