//! Reconstructs the scene's points from their disparities.
//!
//! Photographs give neither the focal length nor the disparity of infinity, so typical values are assumed. The order of
//! depths is right and planes stay flat, but the scene may be stretched in depth.

use super::{AlignedPair, ConfidenceMap, DisparityMap};
use crate::math::statistics::compute_quantiles;

/// Pixels that are less likely to be correct give no point.
const MIN_CONFIDENCE: f32 = 0.5;
/// The assumed disparity of the background, relative to infinity, as a fraction of the focal length.
const BACKGROUND_DISPARITY: f32 = 0.05;
/// This fraction of the pixels is farther than the background, and is moved forward to it.
const BACKGROUND_QUANTILE: f32 = 0.005;

/// Coloured points, seen from a camera at the origin that looks along -z, with x to the right and y up.
pub struct PointCloud {
    /// `[x, y, z]`, in units of the distance to the background.
    pub positions: Vec<[f32; 3]>,
    /// `[red, green, blue]`.
    pub colours: Vec<[u8; 3]>,
}

impl PointCloud {
    /// Returns a point for each reliable pixel in every `stride`th row and column of the original left image of `pair`.
    /// The focal length is taken to be that image's longer side.
    pub fn reconstruct_scene(
        pair: &AlignedPair,
        map: &DisparityMap,
        confidence: &ConfidenceMap,
        stride: usize,
    ) -> Self {
        let image = &pair.original.colour_images[0];
        let (width, height) = (image.width, image.height());
        let pixels = (0..height).step_by(stride).flat_map(|y| (0..width).step_by(stride).map(move |x| [x, y]));
        let pixels = Vec::from_iter(pixels.filter(|&[x, y]| confidence.probabilities.row(y)[x] >= MIN_CONFIDENCE));
        let disparities = Vec::from_iter(
            pixels.iter().map(|&[x, y]| pair.correction.remove_tilt([x as f32, y as f32], map.disparities.row(y)[x])),
        );
        let [background] = compute_quantiles(disparities.iter().copied(), [BACKGROUND_QUANTILE]).unwrap_or_default();
        let focal_length = width.max(height) as f32;
        let to_position = |(&[x, y], disparity): (&[usize; 2], &f32)| {
            let depth = 1.0 / (1.0 + (disparity - background).max(0.0) / (BACKGROUND_DISPARITY * focal_length));
            let scale = depth / focal_length;
            [scale * (x as f32 - width as f32 / 2.0), scale * (height as f32 / 2.0 - y as f32), -depth]
        };
        Self {
            positions: pixels.iter().zip(&disparities).map(to_position).collect(),
            colours: pixels.iter().map(|&[x, y]| image.get_colour(x, y)).collect(),
        }
    }
}
