//! Sinusoidal gratings of a few frequencies, with random phase (Becker, section 7.6).

use std::f64::consts::TAU;

use rand::RngExt;

use super::{SyntheticDataset, fill_latents};
use crate::math::random::{Rng, sample_index, sample_normal};

/// Samples in one module's patch.
pub const SAMPLE_COUNT: usize = 16;

/// A module's inputs are a sinusoid of amplitude 1. Its latent variable is the frequency, in cycles per patch.
#[derive(Clone, Debug)]
pub struct SinusoidDataset {
    /// The frequency is uniform over `1..=frequency_count`.
    pub frequency_count: usize,
    /// Standard deviation of the Gaussian noise on each sample.
    pub noise_std: f64,
    /// The modules of an example share one frequency.
    pub is_coherent: bool,
    /// The modules of an example share one phase.
    pub has_shared_phase: bool,
}

impl SinusoidDataset {
    /// Renders one module's `inputs`. `frequency` is in cycles per patch and `phase` in cycles.
    pub fn render_sinusoid(&self, frequency: f64, phase: f64, rng: &mut Rng, inputs: &mut [f32]) {
        let sines = generate_sines(-TAU * phase, TAU * frequency / SAMPLE_COUNT as f64);
        for (input, sine) in inputs.iter_mut().zip(sines) {
            *input = (sine + self.noise_std * sample_normal(rng)) as f32;
        }
    }
}

/// Yields `sin(start_angle + n * angle_step)` for n = 0, 1, ..., by the Chebyshev recurrence. Angles are in radians.
pub(super) fn generate_sines(start_angle: f64, angle_step: f64) -> impl Iterator<Item = f64> {
    let twice_cosine = 2.0 * angle_step.cos();
    let mut sines = [start_angle.sin(), (start_angle + angle_step).sin()];
    std::iter::repeat_with(move || {
        let [current, next] = sines;
        sines = [next, twice_cosine * next - current];
        current
    })
}

impl SyntheticDataset for SinusoidDataset {
    fn input_size(&self) -> usize {
        SAMPLE_COUNT
    }

    fn sample_latents(&self, rng: &mut Rng, frequencies: &mut [f64]) {
        fill_latents(self.is_coherent, frequencies, || (1 + sample_index(rng, self.frequency_count)) as f64);
    }

    fn render_inputs(&self, frequencies: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        let shared_phase = self.has_shared_phase.then(|| rng.random());
        for (&frequency, module_inputs) in frequencies.iter().zip(inputs.as_chunks_mut::<SAMPLE_COUNT>().0) {
            let phase = shared_phase.unwrap_or_else(|| rng.random());
            self.render_sinusoid(frequency, phase, rng, module_inputs);
        }
    }
}
