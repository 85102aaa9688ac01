//! A pair prepared for matching: in the right order, with corresponding points on the same row.

use super::{DisparityMap, Misalignment, PairGeometry, StereoPair};
use crate::math::vectors::RowMajorMatrix;

/// In standard errors. Weaker evidence leaves the images in the given order.
const MIN_ORDER_EVIDENCE: f32 = 2.0;
/// The given range is kept if it contains the scene's disparities, with this many pixels to spare for nearer ones.
const MIN_RANGE_SLACK: f32 = 3.0;

/// What may be adapted to a pair.
#[derive(Clone, Copy)]
pub struct AlignmentConfig {
    /// The `[min, max]` disparities to search, in pixels of the downscaled images.
    pub search_range: [isize; 2],
    /// Replaces `search_range` if it does not contain the scene's disparities.
    pub adapts_range: bool,
    /// Swaps the images if they are reversed.
    pub adapts_order: bool,
    /// Removes the vertical misalignment.
    pub adapts_rows: bool,
}

/// A [`StereoPair`] with what was measured of it, and the aligned images that result.
pub struct AlignedPair {
    /// The images before warping, in the order in which they are matched.
    pub original: StereoPair,
    /// True if that order is not the given one.
    pub is_swapped: bool,
    /// Of `original`. `None` if too few points match.
    pub geometry: Option<PairGeometry>,
    /// The misalignment that was removed.
    pub correction: Misalignment,
    /// The images to match. Both have the size of the left one.
    pub images: [RowMajorMatrix; 2],
    /// The `[min, max]` disparities to search.
    pub search_range: [isize; 2],
}

impl AlignedPair {
    /// Measures `pair`, and adapts to it as far as `config` allows.
    pub fn new(mut pair: StereoPair, config: AlignmentConfig) -> Self {
        let mut geometry = PairGeometry::measure_pair(&pair.images);
        let swapped_geometry = geometry.as_ref().and_then(|given| {
            let swapped = given.to_swapped(&pair.images[1]);
            // A fixed range that suits the given order better was chosen for that order.
            let [given_coverage, swapped_coverage] =
                [given, &swapped].map(|it| it.compute_coverage(config.search_range));
            let is_in_range = config.adapts_range || swapped_coverage >= 0.9 * given_coverage;
            (config.adapts_order && swapped.order_evidence >= MIN_ORDER_EVIDENCE && is_in_range).then_some(swapped)
        });
        let is_swapped = swapped_geometry.is_some();
        if is_swapped {
            pair.swap_images();
            geometry = swapped_geometry;
        }

        let [min, max] = config.search_range.map(|disparity| disparity as f32);
        let exceeds_range = |&&PairGeometry { disparity_bounds: [far, near], .. }: &&PairGeometry| {
            far < min || near > max - MIN_RANGE_SLACK
        };
        let search_range = (geometry.as_ref().filter(|_| config.adapts_range).filter(exceeds_range))
            .map_or(config.search_range, PairGeometry::compute_search_range);
        let correction = geometry.as_ref().filter(|_| config.adapts_rows).map(|geometry| geometry.misalignment);
        let correction = correction.unwrap_or_default();
        let images = correction.warp_images(&pair.images);
        Self { original: pair, is_swapped, geometry, correction, images, search_range }
    }

    /// Returns whether the image that is matched as the left one is so, or `None` if the evidence is weak.
    pub fn is_order_correct(&self) -> Option<bool> {
        let evidence = self.geometry.as_ref()?.order_evidence;
        (evidence.abs() >= MIN_ORDER_EVIDENCE).then_some(evidence > 0.0)
    }

    /// Returns true if the right image contains the point at `[x, y]` of the original left image, given its `disparity`.
    pub fn is_visible_in_right(&self, [x, y]: [usize; 2], disparity: f32) -> bool {
        let right_x = x as f32 - disparity;
        let right_y = self.correction.to_right_y(right_x, self.correction.to_aligned_y(x as f32, y as f32));
        let right = &self.original.images[1];
        let is_inside = |position: f32, length: usize| (-0.5..length as f32 - 0.5).contains(&position);
        is_inside(right_x, right.column_count) && is_inside(right_y, right.row_count())
    }

    /// Converts `map`, of the aligned left image, to the frame of the original one. A pixel above or below the rows
    /// that both images share takes the disparity of the nearest shared one, and is not confirmed.
    pub fn restore_left_frame(&self, map: DisparityMap) -> DisparityMap {
        let [height, right_height] = self.original.images.each_ref().map(RowMajorMatrix::row_count);
        if self.correction == Misalignment::default() && right_height >= height {
            return map;
        }
        let (width, correction) = (map.disparities.column_count, &self.correction);
        let middle_disparity = (self.search_range[0] + self.search_range[1]) as f32 / 2.0;
        let mut restored = map.clone();
        for x in 0..width {
            let is_shared = |&y: &usize| {
                let left_y = correction.to_left_y(x as f32, y as f32);
                let right_y = correction.to_right_y(x as f32 - middle_disparity, y as f32);
                (0.0..height as f32).contains(&left_y) && (0.0..right_height as f32).contains(&right_y)
            };
            let first_y = (0..height).find(is_shared).unwrap_or(0);
            let last_y = (0..height).rfind(is_shared).unwrap_or(height - 1);
            for y in 0..height {
                let aligned_y = correction.to_aligned_y(x as f32, y as f32).round();
                let source_y = (aligned_y as usize).clamp(first_y, last_y);
                let (target, source) = (y * width + x, source_y * width + x);
                restored.disparities.values[target] = map.disparities.values[source];
                restored.is_consistent[target] = map.is_consistent[source] && source_y as f32 == aligned_y;
                restored.is_confirmed[target] = map.is_confirmed[source] && source_y as f32 == aligned_y;
            }
        }
        restored
    }
}
