//! A 1-D pattern that translates around a ring of pixels. Its direction and its identity are Markov chains.

use rand::RngExt;

use super::SyntheticDataset;
use crate::math::random::{Rng, sample_index, sample_normal};

/// Pixels in the ring, and so in one frame.
pub const PIXEL_COUNT: usize = 16;

/// The modules of an example see successive windows of one sequence.
///
/// A module's inputs are `[frame, pixel]`, earliest frame first. Its three latent variables are the pattern number
/// (from 1), the direction (±1) and the displacement since the first module's window (in pixels).
#[derive(Clone, Debug)]
pub struct DriftDataset {
    /// Each has zero mean and unit variance, so that neither brightness nor contrast identifies it.
    pub patterns: Vec<[f32; PIXEL_COUNT]>,
    /// Consecutive frames in one window. The direction is observable only with at least 2.
    pub frame_count: usize,
    /// Standard deviation of the Gaussian noise on each pixel.
    pub noise_std: f64,
    /// Mean number of frames between changes of pattern.
    pub mean_pattern_duration: f64,
    /// Mean number of frames between reversals of direction.
    pub mean_direction_duration: f64,
    /// Minimum number of frames from one window to the next.
    pub lag: usize,
    /// A uniform sample from `0..=max_jitter` frames is added to `lag`.
    pub max_jitter: usize,
    /// Windows are independent of each other, as if time were shuffled.
    pub is_shuffled: bool,
}

/// The latent state of one frame.
#[derive(Clone, Copy, Debug)]
pub struct DriftState {
    /// An index into [`DriftDataset::patterns`].
    pub pattern: usize,
    /// In pixels per frame: 1 or -1.
    pub direction: isize,
    /// The pattern's offset along the ring, in pixels.
    pub position: isize,
}

/// The autocorrelation of each latent variable at one lag.
#[derive(Clone, Copy, Debug)]
pub struct DriftAutocorrelation {
    pub pattern: f64,
    pub direction: f64,
}

impl DriftDataset {
    /// Samples `pattern_count` white-noise patterns, each standardised to zero mean and unit variance.
    pub fn sample_patterns(pattern_count: usize, rng: &mut Rng) -> Vec<[f32; PIXEL_COUNT]> {
        let sample_pattern = |_| {
            let pixels: [f64; PIXEL_COUNT] = std::array::from_fn(|_| sample_normal(rng));
            let mean = pixels.iter().sum::<f64>() / PIXEL_COUNT as f64;
            let variance = pixels.iter().map(|pixel| (pixel - mean).powi(2)).sum::<f64>() / PIXEL_COUNT as f64;
            pixels.map(|pixel| ((pixel - mean) / variance.sqrt()) as f32)
        };
        (0..pattern_count).map(sample_pattern).collect()
    }

    /// Renders the window whose last frame has `state` into `inputs`, `[frame, pixel]`.
    pub fn render_window(&self, state: DriftState, rng: &mut Rng, inputs: &mut [f32]) {
        for (frames_ago, frame) in inputs.as_chunks_mut::<PIXEL_COUNT>().0.iter_mut().rev().enumerate() {
            let position = state.position - frames_ago as isize * state.direction;
            for (x, pixel) in frame.iter_mut().enumerate() {
                let source_index = (x as isize - position).rem_euclid(PIXEL_COUNT as isize) as usize;
                *pixel = self.patterns[state.pattern][source_index] + (self.noise_std * sample_normal(rng)) as f32;
            }
        }
    }

    /// Computes the exact autocorrelations of the pattern and the direction at `lag` frames.
    pub fn compute_autocorrelation(&self, lag: usize) -> DriftAutocorrelation {
        if self.is_shuffled && lag > 0 {
            return DriftAutocorrelation { pattern: 0.0, direction: 0.0 };
        }
        // The second eigenvalue of the chain's transition matrix, to the power of the lag.
        let compute_decay = |state_count: f64, mean_duration: f64| {
            (1.0 - state_count / (state_count - 1.0) / mean_duration).powi(lag as i32)
        };
        DriftAutocorrelation {
            pattern: compute_decay(self.patterns.len() as f64, self.mean_pattern_duration),
            direction: compute_decay(2.0, self.mean_direction_duration),
        }
    }

    /// Samples a uniform pattern and direction, at the given `position`.
    fn sample_state(&self, position: usize, rng: &mut Rng) -> DriftState {
        let pattern = sample_index(rng, self.patterns.len());
        let direction = [-1, 1][sample_index(rng, 2)];
        DriftState { pattern, direction, position: position as isize }
    }

    /// Samples the state of the next window, given the `state` of this one.
    fn sample_next_state(&self, mut state: DriftState, rng: &mut Rng) -> DriftState {
        if self.is_shuffled {
            return self.sample_state(sample_index(rng, PIXEL_COUNT), rng);
        }
        let pattern_count = self.patterns.len();
        for _ in 0..self.lag + sample_index(rng, self.max_jitter + 1) {
            if rng.random_bool(1.0 / self.mean_pattern_duration) {
                state.pattern = (state.pattern + 1 + sample_index(rng, pattern_count - 1)) % pattern_count;
            }
            if rng.random_bool(1.0 / self.mean_direction_duration) {
                state.direction = -state.direction;
            }
            state.position += state.direction;
        }
        state
    }
}

impl SyntheticDataset for DriftDataset {
    fn input_size(&self) -> usize {
        self.frame_count * PIXEL_COUNT
    }

    fn latent_count(&self) -> usize {
        3
    }

    fn sample_latents(&self, rng: &mut Rng, latents: &mut [f64]) {
        let mut state = self.sample_state(0, rng);
        for (module_index, module_latents) in latents.as_chunks_mut().0.iter_mut().enumerate() {
            if module_index > 0 {
                state = self.sample_next_state(state, rng);
            }
            *module_latents = [state.pattern as f64 + 1.0, state.direction as f64, state.position as f64];
        }
    }

    fn render_inputs(&self, latents: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        let start_position = sample_index(rng, PIXEL_COUNT) as isize;
        let windows = inputs.chunks_exact_mut(self.input_size());
        for (&[pattern_number, direction, displacement], window) in latents.as_chunks().0.iter().zip(windows) {
            let state = DriftState {
                pattern: pattern_number as usize - 1,
                direction: direction as isize,
                position: start_position + displacement as isize,
            };
            self.render_window(state, rng, window);
        }
    }
}
