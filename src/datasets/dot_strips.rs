//! 1-D random-dot stereograms: Gaussian dots at the real-valued positions of a Poisson process.

use rand::RngExt;
use rand_distr::Exp1;

use super::{
    SyntheticDataset, fill_latents,
    gaussian_table::{CUTOFF_SIGMAS, DotPosition, GaussianLookupTable, add_scaled_vec4},
};
use crate::math::random::Rng;

/// The maximum absolute disparity, in pixels.
pub const MAX_DISPARITY: f64 = 1.0;

/// Adjacent patches of a stereogram that is one pixel high.
///
/// A module's inputs are its left-eye patch and then its right-eye patch. Its latent variable is the disparity, uniform
/// within ±[`MAX_DISPARITY`]; a positive one displaces the right image to the right.
#[derive(Clone, Debug)]
pub struct DotStripDataset {
    /// Pixels per eye in one module's patch.
    pub patch_width: usize,
    /// Pixels between adjacent patches; negative if they overlap.
    pub gap: isize,
    /// Mean number of dots per pixel.
    pub density: f64,
    /// Standard deviation of a dot, in pixels. Its height is 1.
    pub blur_std: f64,
    /// The modules of an example share one disparity.
    pub is_coherent: bool,
    /// The right image is all zeros.
    pub is_monocular: bool,
    /// The right image's contrast is inverted about the mean brightness.
    pub is_anticorrelated: bool,
}

impl DotStripDataset {
    /// Returns the distance between the starts of adjacent patches, in pixels (at least 1).
    pub fn get_stride(&self) -> usize {
        self.patch_width.saturating_add_signed(self.gap).max(1)
    }

    /// Computes the expected value of a pixel.
    pub fn compute_mean_brightness(&self) -> f64 {
        self.density * self.blur_std * std::f64::consts::TAU.sqrt()
    }

    /// Renders the `[left, right]` images of one patch per entry of `disparities`, including the gaps between patches.
    ///
    /// A dot takes the disparity of the nearest patch. Each eye gets half of the displacement, so that neither image
    /// alone carries information about it.
    pub fn render_strips(&self, disparities: &[f64], rng: &mut Rng) -> [Vec<f32>; 2] {
        let last_patch_index = disparities.len() - 1;
        let width = last_patch_index * self.get_stride() + self.patch_width;
        let stride = self.get_stride() as f64;
        let table = GaussianLookupTable::get_cached(self.blur_std);
        // Dots up to this far outside the strip can contribute to it.
        let margin = CUTOFF_SIGMAS * self.blur_std + 2.0 * MAX_DISPARITY;
        let mean_spacing = self.density.recip();

        let mut dots = Vec::with_capacity(2 * width);
        let mut position = -margin;
        loop {
            position += mean_spacing * rng.sample::<f64, _>(Exp1);
            if position > width as f64 + margin {
                break;
            }
            let patch_index = ((position + 0.5 + 0.5 * self.gap as f64) / stride) as usize;
            let half_disparity = 0.5 * disparities[patch_index.min(last_patch_index)];
            dots.push([table.locate_dot(position - half_disparity), table.locate_dot(position + half_disparity)]);
        }

        let left = rasterise_dots(&table, &dots, 0, width);
        let mut right = rasterise_dots(&table, if self.is_monocular { &[] } else { &dots }, 1, width);
        if self.is_anticorrelated && !self.is_monocular {
            let twice_mean = 2.0 * self.compute_mean_brightness() as f32;
            right.iter_mut().for_each(|pixel| *pixel = twice_mean - *pixel);
        }
        [left, right]
    }
}

/// Sums the profiles of `dots`, `[dot, eye]`, as eye `eye_index` sees them, into `width` pixels.
fn rasterise_dots(table: &GaussianLookupTable, dots: &[[DotPosition; 2]], eye_index: usize, width: usize) -> Vec<f32> {
    let mut pixels = vec![0.0; width + 4 * table.block_count];
    let (blocks, _) = pixels.as_chunks_mut::<4>();
    for dot in dots.iter().map(|positions| positions[eye_index]) {
        let first_block = dot.clamp_first_pixel(width) / 4;
        let profile = table.get_profile(dot, 4 * first_block, table.block_count);
        for (block, values) in blocks[first_block..].iter_mut().zip(profile) {
            add_scaled_vec4(block, 1.0, *values);
        }
    }
    pixels.truncate(width);
    pixels
}

impl SyntheticDataset for DotStripDataset {
    fn input_size(&self) -> usize {
        2 * self.patch_width
    }

    fn sample_latents(&self, rng: &mut Rng, disparities: &mut [f64]) {
        fill_latents(self.is_coherent, disparities, || rng.random_range(-MAX_DISPARITY..MAX_DISPARITY));
    }

    fn render_inputs(&self, disparities: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        let strips = self.render_strips(disparities, rng);
        for (patch_index, patch) in inputs.chunks_exact_mut(self.patch_width).enumerate() {
            let (module_index, eye_index) = (patch_index / 2, patch_index % 2);
            patch.copy_from_slice(&strips[eye_index][module_index * self.get_stride()..][..self.patch_width]);
        }
    }
}
