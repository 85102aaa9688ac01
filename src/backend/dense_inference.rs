//! Dense inference: one module applied to the patch at every pixel of a stereo pair, like an unpadded convolution.

use async_trait::async_trait;

use super::cpu::BatchWorkspace;
use crate::{data::StandardScaler, error::Result, network::Architecture};

/// Dense inference on a GPU. The trait keeps the GPU's code out of the wasm modules that do not need it.
#[async_trait(?Send)]
pub trait DenseInferenceDevice {
    /// Computes the map that `request` describes.
    async fn compute_map(&mut self, request: &DenseInferenceRequest<'_>) -> Result<Vec<f32>>;
}

/// A request for a module's first output on every square patch that fits in both images.
///
/// The result is a row-major map that is `patch_size - 1` pixels smaller than the images in each dimension.
pub struct DenseInferenceRequest<'a> {
    /// A single module, whose input is the left patch followed by the right patch, both row-major.
    pub architecture: Architecture,
    /// The module's weight set.
    pub weights: &'a [f64],
    /// Applied to each patch before the module.
    pub scaler: &'a StandardScaler,
    /// The left and right images, row-major.
    pub stereo_images: [&'a [f32]; 2],
    /// The width of each image, in pixels.
    pub image_width: usize,
    /// If set, the result is `[row, column, disparity]`, where disparity `d` takes the right patch from `d` pixels
    /// further left, and the map loses its first `disparity_count - 1` columns. This needs the GPU, a multiple of 4,
    /// and a module with exactly one hidden layer, of ReLUs.
    pub disparity_count: Option<usize>,
}

impl<'a> DenseInferenceRequest<'a> {
    /// A request for one output per pixel from one module of `architecture`.
    pub fn new(
        architecture: &Architecture,
        weights: &'a [f64],
        scaler: &'a StandardScaler,
        stereo_images: [&'a [f32]; 2],
        image_width: usize,
    ) -> Self {
        let architecture = architecture.to_single_module();
        Self { architecture, weights, scaler, stereo_images, image_width, disparity_count: None }
    }

    /// The side of a patch, in pixels.
    pub fn patch_size(&self) -> usize {
        (self.architecture.input_size() / 2).isqrt()
    }

    /// Computes the map with the SIMD kernel.
    ///
    /// # Panics
    ///
    /// If `disparity_count` is set.
    pub fn run_on_cpu(&self) -> Vec<f32> {
        let Self { architecture, weights, scaler, stereo_images, image_width, disparity_count } = self;
        assert!(disparity_count.is_none(), "the CPU kernel does not support disparity_count");
        let patch_size = self.patch_size();

        // For each input, the image from the pixel that this input reads in the first patch.
        let shift_image = |input_index: usize| {
            let image = stereo_images[input_index / (patch_size * patch_size)];
            let row = input_index / patch_size % patch_size;
            let column = input_index % patch_size;
            &image[row * image_width + column..]
        };
        let shifted_images: Vec<_> = (0..architecture.input_size()).map(shift_image).collect();
        let write_inputs = |input_index: usize, first_patch_index: usize, values: &mut [f32]| {
            let (mean, scale) = (scaler.mean[input_index], scaler.scale[input_index]);
            let pixels = &shifted_images[input_index][first_patch_index..];
            values.iter_mut().zip(pixels).for_each(|(value, pixel)| *value = (pixel - mean) * scale);
        };

        // Patches that wrap around the end of a row are computed and then dropped, which keeps each input contiguous.
        let patch_count = stereo_images[0].len() - (patch_size - 1) * (image_width + 1);
        let outputs = BatchWorkspace::compute_streamed_outputs(architecture, weights, patch_count, &write_inputs);
        Vec::from_iter(outputs.chunks(*image_width).map(|row| &row[..image_width + 1 - patch_size])).concat()
    }
}
