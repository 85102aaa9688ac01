//! 1-D random-dot stereograms at one of three disparities, with additive sensor noise.

use super::{SyntheticDataset, dot_strips::DotStripDataset, fill_latents};
use crate::math::random::{Rng, sample_index, sample_normal};

/// The disparity of each depth plane, in pixels.
pub const DISPARITIES: [f64; 3] = [-1.0, 0.0, 1.0];

/// A module's latent variable is its disparity, uniform over [`DISPARITIES`].
pub struct DepthPlaneDataset {
    /// Renders the stereograms.
    pub dots: DotStripDataset,
    /// Standard deviation of the Gaussian noise on each pixel, including those of a blank eye.
    pub noise_std: f64,
}

impl SyntheticDataset for DepthPlaneDataset {
    fn input_size(&self) -> usize {
        self.dots.input_size()
    }

    fn sample_latents(&self, rng: &mut Rng, disparities: &mut [f64]) {
        fill_latents(self.dots.is_coherent, disparities, || DISPARITIES[sample_index(rng, DISPARITIES.len())]);
    }

    fn render_inputs(&self, disparities: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        self.dots.render_inputs(disparities, rng, inputs);
        for pixel in inputs {
            *pixel += (self.noise_std * sample_normal(rng)) as f32;
        }
    }
}
