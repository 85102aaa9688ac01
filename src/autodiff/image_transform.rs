//! The parameters from which a back end makes one augmented view of a stored image.

use bytemuck::{Pod, Zeroable};

/// The number of control points along each side of [`ImageTransform::warp`].
pub const WARP_GRID_SIZE: usize = 4;

/// One view of one image. Its fields are applied in order, and every coordinate is in pixels, with integers at their
/// centres. A feed holds it as raw bits.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ImageTransform {
    /// The index of the source image in the data.
    pub image_index: u32,
    /// Maps the view's `(column, row, 1)` to the source's `(column, row)`.
    pub affine: [[f32; 3]; 2],
    /// `[grid row, grid column, (column, row)]`: offsets of the source position, interpolated bilinearly. The corners of
    /// the grid are the corner pixels of the view. The position is then clamped to the source, which is interpolated
    /// bilinearly and divided by 255.
    pub warp: [[[f32; 2]; WARP_GRID_SIZE]; WARP_GRID_SIZE],
    /// Maps each value `v` to `v / (v + tone * (1 - v))`, which resembles a gamma curve and needs no logarithm.
    pub tone: f32,
    /// Row `c` maps `(red, green, blue, 1)` to channel `c`. A grey image uses only the first row, with green and blue 0.
    pub colour: [[f32; 4]; 3],
    /// Adds `noise_scale * hash_to_noise(noise_seed + i)` to value `i` of the view. The sum wraps.
    pub noise_scale: f32,
    pub noise_seed: u32,
    /// `[left, top, right, bottom]`: pixels with `left <= column < right` and `top <= row < bottom` become 0.
    pub mask: [f32; 4],
}

impl ImageTransform {
    /// The number of feed values that one transform occupies.
    pub const FEED_LENGTH: usize = size_of::<Self>() / size_of::<f32>();

    /// The transform that only divides image `image_index` by 255.
    pub fn new_identity(image_index: u32) -> Self {
        Self {
            image_index,
            affine: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
            tone: 1.0,
            colour: [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]],
            ..Self::zeroed()
        }
    }
}

/// A counter-based generator of uniform noise in [-0.5, 0.5). The hash is Chris Wellons's `lowbias32`.
#[inline(always)]
pub fn hash_to_noise(counter: u32) -> f32 {
    let mut bits = (counter ^ counter >> 16).wrapping_mul(0x7feb_352d);
    bits = (bits ^ bits >> 15).wrapping_mul(0x846c_a68b);
    ((bits ^ bits >> 16) >> 8) as f32 / (1 << 24) as f32 - 0.5
}
