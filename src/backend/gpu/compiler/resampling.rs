//! Makes augmented views of the stored images, with one thread for each pixel.

use std::mem::offset_of;

use super::{Compiler, StageSize, shader::ShaderBuilder};
use crate::autodiff::{ImageTransform, WARP_GRID_SIZE, schedule::Operand};

impl Compiler {
    /// `image_shape` is `[height, width, channels]` of a stored image.
    pub(super) fn add_resampling(&mut self, feed_offset: usize, image_shape: [usize; 3], output: &Operand) {
        let [view_count, height, width] = [0, 1, 2].map(|axis| output.shape[axis]);
        self.require_feed_length(feed_offset + view_count * ImageTransform::FEED_LENGTH);
        let constants = [
            ("VIEW_HEIGHT", height),
            ("VIEW_WIDTH", width),
            ("IMAGE_HEIGHT", image_shape[0]),
            ("IMAGE_WIDTH", image_shape[1]),
            ("CHANNEL_COUNT", image_shape[2]),
            ("WARP_GRID_SIZE", WARP_GRID_SIZE),
            ("TRANSFORM_LENGTH", ImageTransform::FEED_LENGTH),
            ("IMAGE_INDEX_OFFSET", offset_of!(ImageTransform, image_index) / 4),
            ("AFFINE_OFFSET", offset_of!(ImageTransform, affine) / 4),
            ("WARP_OFFSET", offset_of!(ImageTransform, warp) / 4),
            ("TONE_OFFSET", offset_of!(ImageTransform, tone) / 4),
            ("COLOUR_OFFSET", offset_of!(ImageTransform, colour) / 4),
            ("NOISE_SCALE_OFFSET", offset_of!(ImageTransform, noise_scale) / 4),
            ("NOISE_SEED_OFFSET", offset_of!(ImageTransform, noise_seed) / 4),
            ("MASK_OFFSET", offset_of!(ImageTransform, mask) / 4),
        ];
        let mut shader = ShaderBuilder::default();
        shader.add_declarations(include_str!("../shaders/resampling.wgsl"), &constants);
        let size = StageSize { thread_count: view_count * height * width, accesses_per_thread: 50 };
        self.add_unfused_stage(shader, size, |shader| {
            let [transforms, result] = [feed_offset, output.offset].map(|offset| shader.add_parameter(offset));
            format!("resample_pixel(index, {transforms}, {result});")
        });
    }
}
