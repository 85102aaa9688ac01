//! Smooth random 2-D surfaces, and rows of stereogram patches that lie on them.

use std::f64::consts::TAU;

use rand::RngExt;

use crate::{
    datasets::{SyntheticDataset, dot_field::DotPatchDataset, dot_strips::MAX_DISPARITY},
    math::random::{Rng, sample_normal},
};

const WAVE_COUNT: usize = 8;

struct PlaneWave {
    /// In radians per pixel.
    x_frequency: f64,
    y_frequency: f64,
    phase: f64,
}

/// The tanh of a sum of random plane waves, whose spectrum is that of white noise after a Gaussian blur.
pub struct WaveSurface {
    waves: [PlaneWave; WAVE_COUNT],
}

impl WaveSurface {
    /// Samples a surface. `length_scale` is the standard deviation of the blur, in pixels.
    pub fn sample(length_scale: f64, rng: &mut Rng) -> Self {
        let frequency_std = 0.5f64.sqrt() / length_scale;
        let sample_wave = |_| PlaneWave {
            x_frequency: frequency_std * sample_normal(rng),
            y_frequency: frequency_std * sample_normal(rng),
            phase: rng.random_range(0.0..TAU),
        };
        Self { waves: std::array::from_fn(sample_wave) }
    }

    /// Computes the disparity at (`x`, `y`), within ±[`MAX_DISPARITY`]. All are in pixels.
    pub fn compute_disparity(&self, x: f64, y: f64) -> f64 {
        let evaluate_wave = |wave: &PlaneWave| (wave.x_frequency * x + wave.y_frequency * y + wave.phase).sin();
        let sum: f64 = self.waves.iter().map(evaluate_wave).sum();
        MAX_DISPARITY * (sum * (2.0 / WAVE_COUNT as f64).sqrt()).tanh()
    }
}

/// Each example lies on its own [`WaveSurface`]. A module's latent variable is the disparity at its patch's centre.
#[derive(Clone)]
pub struct WaveSurfaceDataset {
    /// Renders the stereograms. If it is not coherent, each module has its own surface.
    pub patches: DotPatchDataset,
    /// The argument of [`WaveSurface::sample`], in pixels.
    pub length_scale: f64,
}

impl SyntheticDataset for WaveSurfaceDataset {
    fn input_size(&self) -> usize {
        self.patches.input_size()
    }

    fn sample_latents(&self, rng: &mut Rng, disparities: &mut [f64]) {
        let mut surface = WaveSurface::sample(self.length_scale, rng);
        for (module_index, disparity) in disparities.iter_mut().enumerate() {
            *disparity = surface.compute_disparity((module_index * self.patches.get_stride()) as f64, 0.0);
            if !self.patches.is_coherent {
                surface = WaveSurface::sample(self.length_scale, rng);
            }
        }
    }

    fn render_inputs(&self, disparities: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        let shifts = Vec::from_iter(disparities.iter().flat_map(|&disparity| [disparity, 0.0]));
        self.patches.render_inputs(&shifts, rng, inputs);
    }
}
