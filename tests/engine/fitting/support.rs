//! Generators of two views, and a decoder.

use std::f64::consts::TAU;

use coherence_playground::{
    Dataset, Model, ModelConfig,
    math::random::{Purpose, Rng, create_rng, sample_normal},
};
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rand::RngExt;

pub type Views = [Array2<f64>; 2];

pub fn create_test_rng(seed: u32) -> Rng {
    create_rng(seed, Purpose::Sample, 0)
}

pub fn sample_noise(row_count: usize, width: usize, rng: &mut Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn((row_count, width), || sample_normal(rng))
}

/// Returns a random linear mixture of `sources` and of two private sources, plus noise.
pub fn mix_sources(sources: &Array2<f64>, width: usize, noise: f64, rng: &mut Rng) -> Array2<f64> {
    let row_count = sources.nrows();
    let sources = concatenate![Axis(1), *sources, sample_noise(row_count, 2, rng)];
    let weights = sample_noise(sources.ncols(), width, rng) / (sources.ncols() as f64).sqrt();
    sources.dot(&weights) + sample_noise(row_count, width, rng) * noise
}

/// Views of widths 6 and 9 that share two sources linearly.
pub fn sample_linear_views(row_count: usize, seed: u32) -> Views {
    let rng = &mut create_test_rng(seed);
    let sources = sample_noise(row_count, 2, rng);
    [6, 9].map(|width| mix_sources(&sources, width, 0.1, rng))
}

/// Returns views that hide a 2-D latent as radii at random angles and behind random signs, and that latent.
pub fn sample_nonlinear_views(row_count: usize, seed: u32) -> (Views, Array2<f64>) {
    let rng = &mut create_test_rng(seed);
    let latents = Array2::from_shape_simple_fn((row_count, 2), || rng.random_range(0.5..2.5));
    let angles = latents.map(|_| rng.random_range(0.0..TAU));
    let rings = concatenate![Axis(1), &latents * &angles.cos(), &latents * &angles.sin()];
    let signed = latents.map(|&latent| if rng.random() { latent } else { -latent });
    ([mix_sources(&rings, 12, 0.05, rng), mix_sources(&signed, 7, 0.05, rng)], latents)
}

/// Fits with the options in `json`.
pub fn fit_views([a, b]: &Views, json: &str) -> Model {
    ModelConfig::from_json(json).unwrap().fit_model(Dataset::from_views(a, b)).unwrap()
}

/// Returns the R² of predicting the last 300 `latents` by the mean of the 5 nearest of the other `embeddings`.
pub fn score_neighbour_decoder(embeddings: ArrayView2<f32>, latents: ArrayView2<f64>) -> f64 {
    let reference_count = embeddings.nrows() - 300;
    let mut squared_error = 0.0;
    for query in reference_count..embeddings.nrows() {
        let distances = (&embeddings - &embeddings.row(query)).pow2().sum_axis(Axis(1));
        let mut indices = Vec::from_iter(0..reference_count);
        let (nearest, ..) = indices.select_nth_unstable_by(5, |&i, &j| distances[i].total_cmp(&distances[j]));
        squared_error += (latents.select(Axis(0), nearest).sum_axis(Axis(0)) / 5.0 - latents.row(query)).pow2().sum();
    }
    1.0 - squared_error / (300.0 * latents.var_axis(Axis(0), 0.0).sum())
}

#[track_caller]
pub fn assert_error_contains<T>(result: coherence_playground::Result<T>, expected: &str) {
    let message = result.err().unwrap_or_else(|| panic!("expected an error with {expected:?}")).to_string();
    assert!(message.contains(expected), "{message:?} does not contain {expected:?}");
}
