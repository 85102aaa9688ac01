//! Patches of one image, each sampled twice with a small horizontal shift, as if the camera had moved.

use std::rc::Rc;

use rand::RngExt;

use super::{GroundTruth, LabelledBatch, SyntheticDataset};
use crate::{
    data::Inputs,
    math::{
        interpolation::compute_cubic_weights,
        random::{Rng, sample_index, sample_normal},
    },
    stereo::{PATCH_SIZE, PyramidLevel},
};

/// The largest absolute shift, in pixels.
pub const MAX_SHIFT: f64 = 1.5;
/// The distance between adjacent patches, in pixels. They do not overlap.
const STRIDE: usize = PATCH_SIZE + 2;
const NOISE_STD: f64 = 0.1;

/// A module's inputs are two row-major patches, with `first[x] = second[x - shift]`. Both come from the left image.
/// The latent variable is the shift, which all modules of an example share.
pub struct ShiftedPatchDataset {
    /// The image pyramid that patches are sampled from.
    pub levels: Rc<[PyramidLevel]>,
    /// If true, an example's patches lie side by side. Otherwise each has an independent position and pyramid level.
    pub has_adjacent_patches: bool,
}

impl ShiftedPatchDataset {
    /// Samples a batch, and returns with it each example's brightness, from 0 to 1, at the centre of its first patch.
    pub fn sample_with_brightness(
        &self,
        example_count: usize,
        module_count: usize,
        rng: &mut Rng,
    ) -> (LabelledBatch, Vec<f64>) {
        let mut inputs = Inputs::zeros((example_count, module_count, self.input_size()));
        let mut ground_truth = GroundTruth::zeros((module_count, 1, example_count));
        let mut brightness = Vec::with_capacity(example_count);
        let mut shifts = vec![0.0; module_count];
        for (example_index, example) in inputs.outer_iter_mut().enumerate() {
            self.sample_latents(rng, &mut shifts);
            brightness.push(self.extract_patches(&shifts, rng, example.into_slice().expect("`inputs` is contiguous")));
            for (module_index, &shift) in shifts.iter().enumerate() {
                ground_truth[[module_index, 0, example_index]] = shift;
            }
        }
        (LabelledBatch { inputs, ground_truth }, brightness)
    }

    /// Fills one example's `inputs`, and returns the brightness at the centre of its first patch.
    fn extract_patches(&self, shifts: &[f64], rng: &mut Rng, inputs: &mut [f32]) -> f64 {
        let mut level = &self.levels[0];
        let (mut top, mut left) = (0, 0.0);
        let mut brightness = 0.0;
        let patches = inputs.chunks_exact_mut(self.input_size());
        for (module_index, (shift, patch_pair)) in shifts.iter().zip(patches).enumerate() {
            if module_index > 0 && self.has_adjacent_patches {
                left += STRIDE as f64;
            } else {
                level = &self.levels[sample_index(rng, self.levels.len())];
                top = sample_index(rng, level.height().saturating_sub(PATCH_SIZE) + 1);
                left = rng.random::<f64>() * level.width().saturating_sub(PATCH_SIZE + STRIDE) as f64;
            }
            let to_image_y = |patch_y: usize| (top + patch_y).min(level.height() - 1);
            if module_index == 0 {
                let centre_x = (left as usize + PATCH_SIZE / 2).min(level.width() - 1);
                brightness = f64::from(level.left_image.row(to_image_y(PATCH_SIZE / 2))[centre_x]) / 255.0;
            }
            // Each patch takes half of the shift, so that the blur of interpolation does not reveal it.
            let start_positions = [left - shift / 2.0, left + shift / 2.0];
            for (patch, start_x) in
                patch_pair.as_chunks_mut::<{ PATCH_SIZE * PATCH_SIZE }>().0.iter_mut().zip(start_positions)
            {
                for (patch_y, pixels) in patch.as_chunks_mut::<PATCH_SIZE>().0.iter_mut().enumerate() {
                    resample_row(level.normalised_images[0].row(to_image_y(patch_y)), start_x, pixels);
                }
            }
            patch_pair.iter_mut().for_each(|pixel| *pixel += (NOISE_STD * sample_normal(rng)) as f32);
        }
        brightness.clamp(0.0, 1.0)
    }
}

impl SyntheticDataset for ShiftedPatchDataset {
    fn input_size(&self) -> usize {
        2 * PATCH_SIZE * PATCH_SIZE
    }

    fn sample_latents(&self, rng: &mut Rng, latents: &mut [f64]) {
        latents.fill(rng.random_range(-MAX_SHIFT..MAX_SHIFT));
    }

    fn render_inputs(&self, latents: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        self.extract_patches(latents, rng, inputs);
    }
}

/// Fills `pixels` with `row` interpolated at `start_x`, `start_x + 1` and so on, by cubic convolution.
/// Positions outside `row` take its edge values.
fn resample_row(row: &[f32], start_x: f64, pixels: &mut [f32]) {
    let taps = compute_cubic_weights((start_x - start_x.floor()) as f32);
    let last_x = row.len() as isize - 1;
    for (pixel, first_tap_x) in pixels.iter_mut().zip(start_x.floor() as isize - 1..) {
        *pixel = taps.iter().zip(first_tap_x..).map(|(tap, x)| tap * row[x.clamp(0, last_x) as usize]).sum();
    }
}
