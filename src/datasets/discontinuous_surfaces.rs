//! 1-D random-dot stereograms of curved surfaces with a depth discontinuity, as at the edge of an object.

use std::ops::Range;

use rand::RngExt;

use super::{
    SyntheticDataset,
    curved_surfaces::Spline,
    dot_strips::{DotStripDataset, MAX_DISPARITY},
    fill_latents,
};
use crate::math::random::{Rng, sample_index, sample_normal};

/// The magnitude of a discontinuity is uniform in this range, in pixels of disparity. Its sign is random.
const JUMP_SIZE_RANGE: Range<f64> = 0.8..1.2;

/// A spline plus a step function.
pub struct DiscontinuousSurface {
    /// The smooth component.
    pub spline: Spline,
    /// The position of the step, in patches from the centre of the first.
    pub break_position: f64,
    /// The change in disparity across the step, in pixels.
    pub jump_size: f64,
}

impl DiscontinuousSurface {
    /// Returns the disparity in pixels at `position`, which is in patches from the centre of the first.
    pub fn evaluate_at(&self, position: f64) -> f64 {
        self.spline.evaluate_at(position) + self.jump_size * if position > self.break_position { 0.5 } else { -0.5 }
    }
}

/// A module's two latent variables are its disparity and the number of patches before the discontinuity, which is 0
/// if there is none.
pub struct DiscontinuousSurfaceDataset {
    /// Renders the stereograms.
    pub dots: DotStripDataset,
    /// The distance between spline knots, in patches.
    pub knot_spacing: f64,
    /// The probability that an example has a discontinuity between two of its patches.
    pub break_probability: f64,
    /// If set, no dots are rendered: a module's only input is its disparity plus noise of this standard deviation.
    pub true_depth_noise_std: Option<f64>,
}

impl DiscontinuousSurfaceDataset {
    /// Samples the smooth component of a surface that spans `patch_count` patches.
    pub fn sample_spline(&self, patch_count: usize, rng: &mut Rng) -> Spline {
        Spline::sample(patch_count, self.knot_spacing, 0.5 * MAX_DISPARITY, rng)
    }

    fn sample_surface(&self, patch_count: usize, rng: &mut Rng) -> DiscontinuousSurface {
        let has_break = rng.random::<f64>() < self.break_probability;
        let patches_before_break = if has_break { 1 + sample_index(rng, patch_count - 1) } else { 0 };
        let jump_size = rng.random_range(JUMP_SIZE_RANGE) * [-1.0, 1.0][sample_index(rng, 2)];
        let spline = self.sample_spline(patch_count, rng);
        DiscontinuousSurface { spline, break_position: patches_before_break as f64 - 0.5, jump_size }
    }
}

impl SyntheticDataset for DiscontinuousSurfaceDataset {
    fn input_size(&self) -> usize {
        if self.true_depth_noise_std.is_some() { 1 } else { self.dots.input_size() }
    }

    fn latent_count(&self) -> usize {
        2
    }

    fn sample_latents(&self, rng: &mut Rng, latents: &mut [f64]) {
        let patch_count = latents.len() / 2;
        let mut surface = self.sample_surface(patch_count, rng);
        for (patch_index, patch_latents) in latents.as_chunks_mut().0.iter_mut().enumerate() {
            *patch_latents = [surface.evaluate_at(patch_index as f64), surface.break_position + 0.5];
            if !self.dots.is_coherent {
                surface = self.sample_surface(patch_count, rng);
            }
        }
    }

    fn render_inputs(&self, latents: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        let disparities = Vec::from_iter(latents.iter().copied().step_by(2));
        let Some(noise_std) = self.true_depth_noise_std else {
            return self.dots.render_inputs(&disparities, rng, inputs);
        };
        for (input, disparity) in inputs.iter_mut().zip(disparities) {
            *input = (disparity + noise_std * sample_normal(rng)) as f32;
        }
    }
}

/// Fronto-parallel surfaces over the same range of disparities, for pretraining.
///
/// The disparity is a clipped Gaussian. On uniform disparities Imax learns an output that saturates at both ends,
/// which would distort every surface interpolated from it.
pub struct FlatSurfaceDataset(pub DotStripDataset);

impl SyntheticDataset for FlatSurfaceDataset {
    fn input_size(&self) -> usize {
        self.0.input_size()
    }

    fn sample_latents(&self, rng: &mut Rng, disparities: &mut [f64]) {
        fill_latents(self.0.is_coherent, disparities, || 0.6 * MAX_DISPARITY * sample_normal(rng).clamp(-3.0, 3.0));
    }

    fn render_inputs(&self, disparities: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        self.0.render_inputs(disparities, rng, inputs);
    }
}
