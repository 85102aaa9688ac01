//! 2-D random-dot stereograms: whole images, and rows of square patches cropped from them.

use rand::RngExt;
use rand_distr::Exp1;

use super::{
    SyntheticDataset,
    dot_strips::MAX_DISPARITY,
    gaussian_table::{CUTOFF_SIGMAS, DotPosition, GaussianLookupTable, add_scaled_vec4},
};
use crate::math::random::Rng;

/// Gaussian dots at the real-valued positions of a Poisson process on the plane.
#[derive(Clone, Copy, Debug)]
pub struct DotField {
    /// Mean number of dots per pixel.
    pub density: f64,
    /// Standard deviation of a dot, in pixels. Its height is 1.
    pub blur_std: f64,
}

impl DotField {
    /// Computes the expected value of a pixel.
    pub fn compute_mean_brightness(&self) -> f64 {
        self.density * self.blur_std * self.blur_std * std::f64::consts::TAU
    }

    /// Renders the row-major `[left, right]` images, each `width` by `height` pixels.
    ///
    /// `get_shift(x, y)` gives the displacement `[dx, dy]` in pixels of a dot in the right image relative to the left,
    /// and is also called for points just outside the image. Each eye gets half of it, so that neither image alone
    /// carries information about it. Dots are sampled from left to right, so a wider image from the same `rng` state
    /// starts with the same dots.
    pub fn render_stereo_pair(
        &self,
        [width, height]: [usize; 2],
        get_shift: impl Fn(f64, f64) -> [f64; 2],
        rng: &mut Rng,
    ) -> [Vec<f32>; 2] {
        let table = GaussianLookupTable::get_cached(self.blur_std);
        // Dots up to this far outside the image can contribute to it.
        let margin = CUTOFF_SIGMAS * self.blur_std + MAX_DISPARITY;
        let y_range = -margin..height as f64 + margin;
        let mean_x_spacing = 1.0 / (self.density * (y_range.end - y_range.start));

        // Sampling and rasterising in separate loops is much faster than doing both in one.
        let mut dots = Vec::with_capacity(width * height);
        let mut x = -margin;
        loop {
            x += mean_x_spacing * rng.sample::<f64, _>(Exp1);
            if x > width as f64 + margin {
                break;
            }
            let y = rng.random_range(y_range.clone());
            let [dx, dy] = get_shift(x, y);
            let locate_shifted_dot =
                |fraction: f64| [table.locate_dot(x + fraction * dx), table.locate_dot(y + fraction * dy)];
            dots.push([locate_shifted_dot(-0.5), locate_shifted_dot(0.5)]);
        }
        [0, 1].map(|eye_index| rasterise_dots(&table, &dots, eye_index, [width, height]))
    }
}

/// Sums the profiles of `dots`, `[dot, eye, axis]`, as eye `eye_index` sees them, into a row-major image.
///
/// An isotropic Gaussian is the outer product of its x and y profiles. The sum is accumulated in bands of four rows,
/// so that one vector holds a band's part of a column.
fn rasterise_dots(
    table: &GaussianLookupTable,
    dots: &[[[DotPosition; 2]; 2]],
    eye_index: usize,
    [width, height]: [usize; 2],
) -> Vec<f32> {
    let band_count = height.div_ceil(4);
    let x_block_count = table.support_width.div_ceil(4);
    let y_block_count = table.block_count.min(band_count);
    let padded_width = width + 4 * x_block_count;
    // `[band, column, row in the band]`.
    let mut bands = vec![[0.0; 4]; band_count * padded_width];
    for [x, y] in dots.iter().map(|positions| positions[eye_index]) {
        let first_column = x.clamp_first_pixel(width);
        let first_band = y.clamp_first_pixel(4 * (band_count - y_block_count)) / 4;
        let x_profile = table.get_profile(x, first_column, x_block_count);
        let y_profile = table.get_profile(y, 4 * first_band, y_block_count);
        for (band_index, &y_values) in (first_band..).zip(y_profile) {
            let columns = &mut bands[band_index * padded_width + first_column..][..4 * x_block_count];
            for (column_block, x_values) in columns.as_chunks_mut::<4>().0.iter_mut().zip(x_profile) {
                for (column, &x_value) in column_block.iter_mut().zip(x_values) {
                    add_scaled_vec4(column, x_value, y_values);
                }
            }
        }
    }
    let mut image = Vec::with_capacity(width * height);
    for y in 0..height {
        image.extend(bands[y / 4 * padded_width..][..width].iter().map(|column| column[y % 4]));
    }
    image
}

/// A row of square patches of a 2-D stereogram.
///
/// A module's inputs are `[eye, row, column]`, left eye first. Its two latent variables are the horizontal and the
/// vertical shift, each uniform within ±[`MAX_DISPARITY`] pixels.
#[derive(Clone, Debug)]
pub struct DotPatchDataset {
    /// The dot statistics.
    pub field: DotField,
    /// Width and height of a patch, in pixels.
    pub patch_size: usize,
    /// Pixels between adjacent patches; negative if they overlap.
    pub gap: isize,
    /// The modules of an example share their shifts.
    pub is_coherent: bool,
    /// The right image is all zeros.
    pub is_monocular: bool,
}

impl DotPatchDataset {
    /// Returns the distance between the starts of adjacent patches, in pixels (at least 1).
    pub fn get_stride(&self) -> usize {
        self.patch_size.saturating_add_signed(self.gap).max(1)
    }

    /// Returns the width in pixels of `patch_count` patches and the gaps between them.
    pub fn get_total_width(&self, patch_count: usize) -> usize {
        (patch_count - 1) * self.get_stride() + self.patch_size
    }

    /// Renders the row-major `[left, right]` images, `width` by `patch_size` pixels, including the gaps between
    /// patches. `shifts` is `[patch, axis]`, and a dot takes the shifts of the nearest patch.
    pub fn render_strips(&self, width: usize, shifts: &[f64], rng: &mut Rng) -> [Vec<f32>; 2] {
        let (patch_shifts, _) = shifts.as_chunks::<2>();
        let offset = 0.5 + 0.5 * self.gap as f64;
        let stride = self.get_stride() as f64;
        let last_patch_index = patch_shifts.len() - 1;
        let get_shift = |x: f64, _| patch_shifts[(((x + offset) / stride) as usize).min(last_patch_index)];
        let [left, mut right] = self.field.render_stereo_pair([width, self.patch_size], get_shift, rng);
        if self.is_monocular {
            right.fill(0.0);
        }
        [left, right]
    }
}

impl SyntheticDataset for DotPatchDataset {
    fn input_size(&self) -> usize {
        2 * self.patch_size * self.patch_size
    }

    fn latent_count(&self) -> usize {
        2
    }

    fn sample_latents(&self, rng: &mut Rng, shifts: &mut [f64]) {
        for index in 0..shifts.len() {
            shifts[index] = match self.is_coherent && index >= 2 {
                true => shifts[index - 2],
                false => rng.random_range(-MAX_DISPARITY..MAX_DISPARITY),
            };
        }
    }

    fn render_inputs(&self, shifts: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        let size = self.patch_size;
        let width = self.get_total_width(shifts.len() / 2);
        let strips = self.render_strips(width, shifts, rng);
        for (patch_index, patch) in inputs.chunks_exact_mut(size * size).enumerate() {
            let (module_index, eye_index) = (patch_index / 2, patch_index % 2);
            for (patch_row, strip_row) in patch.chunks_exact_mut(size).zip(strips[eye_index].chunks_exact(width)) {
                patch_row.copy_from_slice(&strip_row[module_index * self.get_stride()..][..size]);
            }
        }
    }
}
