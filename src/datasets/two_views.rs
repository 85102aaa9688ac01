//! Built-in data with two different views of each example: synthetic signals, and the halves of an MNIST digit.

use std::{f64::consts::TAU, ops::Range};

use rand::RngExt;

use super::{
    mnist::{IMAGE_SIZE, IMAGES_PER_CLASS, MnistImages},
    paired::{FeatureColumns, RowPair, Split, TwoViewRows},
    sinusoids::generate_sines,
};
use crate::math::{
    exp_log::apply_exp,
    random::{Rng, sample_normal},
};

/// The number of samples in view A (the bump) and in view B (the sinusoid).
pub const SIGNAL_LENGTHS: [usize; 2] = [24, 16];
/// The bump's largest offset from the centre, on an axis from -1 to 1.
const MAX_BUMP_OFFSET: f64 = 0.7;
/// On the same axis.
const BUMP_STD: f64 = 0.35;
const BUMP_AMPLITUDE: f64 = 2.0;
const NUISANCE_AMPLITUDE: f64 = 3.0;
/// The width and height of a digit after 2 x 2 average pooling.
const POOLED_SIZE: usize = IMAGE_SIZE / 2;
/// The width of one half of a pooled digit, in pixels.
pub const HALF_WIDTH: usize = POOLED_SIZE / 2;

/// Generates two signals from one latent variable: the position of a Gaussian bump in view A, and the frequency of a
/// sinusoid in view B. The bump's sign and the sinusoid's phase are random, so no linear feature correlates with the
/// latent. Each view also has a nuisance variable of larger amplitude: a slope in A, and an offset in B.
#[derive(Clone, Copy)]
pub struct SignalGenerator {
    /// The standard deviation of the Gaussian noise added to each sample.
    pub noise_std: f64,
    /// If true, the two nuisance variables are equal.
    pub has_crosstalk: bool,
}

impl SignalGenerator {
    /// Samples a latent or nuisance variable, uniformly from -1 to 1.
    pub fn sample_latent(rng: &mut Rng) -> f64 {
        rng.random_range(-1.0..1.0)
    }

    /// Returns the centre of the bump for `latent`, as a fractional sample index.
    pub fn compute_bump_position(latent: f64) -> f64 {
        0.5 * (MAX_BUMP_OFFSET * latent + 1.0) * (SIGNAL_LENGTHS[0] - 1) as f64
    }

    /// Returns both signals for `latent`, with nuisance variables and noise from `rng`.
    pub fn render_views(&self, latent: f64, rng: &mut Rng) -> [Vec<f64>; 2] {
        let [slope, offset, sign, phase] = std::array::from_fn(|_| Self::sample_latent(rng));
        let offset = if self.has_crosstalk { slope } else { offset };
        let positions: [f64; SIGNAL_LENGTHS[0]] =
            std::array::from_fn(|index| 2.0 * index as f64 / (SIGNAL_LENGTHS[0] - 1) as f64 - 1.0);
        let mut gaussian = positions.map(|x| -0.5 * ((x - MAX_BUMP_OFFSET * latent) / BUMP_STD).powi(2));
        apply_exp(&mut gaussian);
        let bump = gaussian
            .iter()
            .zip(positions)
            .map(|(height, x)| BUMP_AMPLITUDE * sign.signum() * height + NUISANCE_AMPLITUDE * slope * x);
        let frequency = 1.2 + 0.3 * latent;
        let sinusoid = generate_sines(TAU * phase, frequency)
            .take(SIGNAL_LENGTHS[1])
            .map(|sine| sine + NUISANCE_AMPLITUDE * offset);
        let mut views = [Vec::from_iter(bump), Vec::from_iter(sinusoid)];
        views.iter_mut().flatten().for_each(|sample| *sample += self.noise_std * sample_normal(rng));
        views
    }

    /// Samples `training_count` rows followed by `held_out_count` rows, labelled with their latent variables.
    pub fn sample_rows(&self, training_count: usize, held_out_count: usize, rng: &mut Rng) -> TwoViewRows {
        let row_count = training_count + held_out_count;
        let latents = Vec::from_iter((0..row_count).map(|_| Self::sample_latent(rng)));
        TwoViewRows {
            views: transpose_rows(latents.iter().map(|&latent| self.render_views(latent, rng))),
            ground_truth: latents,
            split: Split {
                training: pair_same_rows(0..training_count),
                held_out: pair_same_rows(training_count..row_count),
            },
        }
    }
}

/// Returns the left and right halves of all `digits`, labelled by class, with a random split.
pub fn build_digit_halves(digits: &MnistImages, rng: &mut Rng) -> TwoViewRows {
    let row_indices = 0..10 * IMAGES_PER_CLASS;
    let images = row_indices.clone().map(|index| digits.get_image(index / IMAGES_PER_CLASS, index % IMAGES_PER_CLASS));
    TwoViewRows {
        views: transpose_rows(images.map(split_digit)),
        ground_truth: row_indices.clone().map(|index| (index / IMAGES_PER_CLASS) as f64).collect(),
        split: Split::from_shuffled(pair_same_rows(row_indices), rng),
    }
}

/// Average-pools `image` by 2 x 2, and returns its row-major left and right halves, from 0 (background) to 1.
fn split_digit(image: &[u8]) -> [Vec<f64>; 2] {
    [0, HALF_WIDTH].map(|first_column| {
        let pool_block = |index: usize| {
            let origin = 2 * (index / HALF_WIDTH * IMAGE_SIZE + first_column + index % HALF_WIDTH);
            let offsets = [0, 1, IMAGE_SIZE, IMAGE_SIZE + 1];
            offsets.iter().map(|offset| f64::from(image[origin + offset])).sum::<f64>() / (4.0 * 255.0)
        };
        (0..POOLED_SIZE * HALF_WIDTH).map(pool_block).collect()
    })
}

/// Returns one example for each row, with both views taken from that row.
fn pair_same_rows(row_indices: Range<usize>) -> Vec<RowPair> {
    row_indices.map(|row_index| [row_index; 2]).collect()
}

/// Converts `[row][view][feature]` to `[view][feature][row]`.
fn transpose_rows(rows: impl Iterator<Item = [Vec<f64>; 2]>) -> [FeatureColumns; 2] {
    let mut views = [Vec::new(), Vec::new()];
    for row in rows {
        for (columns, values) in views.iter_mut().zip(row) {
            columns.resize_with(values.len(), Vec::new);
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        }
    }
    views
}
